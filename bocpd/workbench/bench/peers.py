"""Other libraries, set to the same model, prior and hazard through their public calls."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from ...plumbing.checks import Floats
from .cases import EXACT_STEPS, MEAN_LENGTH, BenchCase, each

AGREEMENT = 1e-8

Feed = Callable[[Floats], Any]


def _fast_filter(case: BenchCase) -> Any:
    return case.filter(import_module("fast_bocpd"), max_run_length=EXACT_STEPS)


def _fast_batch(case: BenchCase) -> Feed:
    return _fast_filter(case).batch_update


def _fast_online(case: BenchCase) -> Feed:
    detector = import_module("fast_bocpd").OnlineChangeDetector(_fast_filter(case))
    return partial(each, detector.update)


def _doctor_batch(case: BenchCase) -> Feed:
    # It takes no prior. `Peer.disagreement` checks that its own is the table's.
    return import_module("cpd").Bocpd("gaussian_nig", 1 / MEAN_LENGTH, EXACT_STEPS).update_many


@dataclass(frozen=True)
class Peer:
    """A library on PyPI.

    Attributes:
        name: Its distribution.
        module: Its import.
        batch: Opens a filter, and returns its call for many observations.
        online: The same for a Python loop, if it is compared.
        probabilities: The change probabilities in what `batch` returns.
    """

    name: str
    module: str
    batch: Callable[[BenchCase], Feed]
    online: Callable[[BenchCase], Feed] | None = None
    probabilities: Callable[[Any], Any] = np.asarray

    def disagreement(self, case: BenchCase, data: Floats) -> float:
        """The largest gap to our exact filter below the cap. Refuses a peer on another job."""
        data = data[:EXACT_STEPS]
        ours = case.filter(max_hypotheses=None).batch_update(data)
        # Conventions differ at step 0.
        gap = float(np.abs(self.probabilities(self.batch(case)(data)) - ours)[1:].max())
        if not gap <= AGREEMENT:
            raise ValueError(
                f"{self.name} is {gap:.1e} from the exact filter for {case.label}, so its speed is "
                "not comparable: install the version in constraints.txt"
            )
        return gap


FAST = Peer("fast-bocpd", "fast_bocpd", _fast_batch, _fast_online)
DOCTOR = Peer("changepoint-doctor", "cpd", _doctor_batch, None, lambda r: [s.p_change for s in r])
PEERS = {
    FAST.name: FAST.module,
    DOCTOR.name: DOCTOR.module,
    "ruptures": "ruptures",
    "river": "river",
}
"""The import of each distribution that `--peers` needs."""


def require_peers() -> None:
    """Refuse to compare unless every peer is installed."""
    if missing := [name for name, module in PEERS.items() if not find_spec(module)]:
        raise ValueError(f"a peer is not installed: run `pip install {' '.join(missing)}`")
