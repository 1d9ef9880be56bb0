"""Against Fast-BOCPD, through its public API."""

from dataclasses import asdict

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bocpd
from bocpd.models import PAIRS
from bocpd.workbench.bench import CASES, TABLE
from bocpd.workbench.validation.cases import generator

peer = pytest.importorskip("fast_bocpd")


def _assert_parity(ours, theirs, lambda_, data):
    found = bocpd.BOCPD(ours, bocpd.ConstantHazard(lambda_), max_hypotheses=None)
    true = peer.BOCPD(theirs, peer.ConstantHazard(lambda_), max_run_length=len(data) + 1)
    assert_allclose(found.batch_update(data)[1:], true.batch_update(data)[1:], rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", TABLE)
def test_workloads(name):
    case = CASES[name]
    _assert_parity(case.model(), case.model(peer), 150, case.series(400).data)


@pytest.mark.parametrize("pair", [CASES[name].model().kernel().name for name in TABLE])
@pytest.mark.parametrize("seed", range(4))
def test_random_hyperparameters(pair, seed):
    rng = generator(pair, seed)
    model, lambda_ = PAIRS[pair](rng), rng.uniform(10, 100)
    arguments = {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(model).items()}
    if "shape" in arguments:
        arguments["strict"] = False  # it refuses a shape below 1 otherwise
    data = bocpd.regimes.from_prior(model, bocpd.ConstantHazard(lambda_), 120, seed).data
    _assert_parity(model, getattr(peer, type(model).__name__)(**arguments), lambda_, np.array(data))
