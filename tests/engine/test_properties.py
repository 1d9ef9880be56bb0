"""Random sequences of calls, at the stated limits: a finite posterior or a clear error."""

import copy
import math
import pickle
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from numpy.testing import assert_equal
from scipy import stats
from support import feed

import bocpd
from bocpd.engine.models.base import PSEUDOCOUNT, VARIANCE
from bocpd.engine.observations import LARGEST_COUNT
from bocpd.models import PAIRS
from bocpd.workbench.validation.cases import Case

SETTINGS = settings(
    max_examples=15,
    stateful_step_count=10,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
HAZARDS = [
    *map(bocpd.ConstantHazard, (1 + 1e-15, 2, 100, 1e200)),
    *map(bocpd.DurationHazard, (stats.randint(3, 5), stats.poisson(900), stats.yulesimon(0.5))),
]
SEEDS = st.integers(0, 2**32)


def extreme(rng, low, high):
    """An end of the range, an ordinary number, or one of any magnitude."""
    sign = rng.choice([-1, 1]) if low < 0 else 1
    anything = sign * 10 ** rng.uniform(math.log10(low) if low > 0 else -300, 200)
    ordinary = sign * rng.lognormal()
    return float(np.clip(rng.choice([low, high, 0, anything, ordinary, ordinary]), low, high))


def extreme_model(pair, rng):
    model = PAIRS[pair](rng)
    changes = {name: extreme(rng, *ends) for name, ends in model.limits.items()}
    others = {
        "nu": lambda: np.reshape(
            [extreme(rng, *PSEUDOCOUNT) for _ in np.ravel(model.nu)], np.shape(model.nu)
        ).tolist(),
        "n_trials": lambda: round(extreme(rng, 1, LARGEST_COUNT)),
        "phi_precision0": lambda: extreme(rng, *VARIANCE),
        "coef_precision0": lambda: extreme(rng, *VARIANCE),
        "psi0": lambda: extreme(rng, *VARIANCE),
        "nu0": lambda: len(model.mu0) - 1 + extreme(rng, 1e-15, 1e29),
    }
    changes |= {name: draw() for name, draw in others.items() if hasattr(model, name)}
    return replace(model, **{k: v for k, v in changes.items() if rng.random() < 0.7})


def extreme_data(model, rng, n):
    """A few distinct values in the support, repeated at random, with gaps."""
    support = model.support
    pool = np.array([np.nan, *(extreme(rng, support.lower, support.upper) for _ in range(5))])
    return rng.choice(pool.round() if support.integral else pool, (n, *model.observation_shape))


def extreme_inputs(model, rng, data):
    """Half of the time, every input at its extremes; or else just those that the model needs."""
    n, inputs, every = len(data), {}, rng.random() < 0.5
    for name, each in model.layout().taken.items():
        if every or each.default is None:
            support = each.support
            pool = [np.nan, *(extreme(rng, support.lower, support.upper) for _ in range(5))]
            values = rng.choice(pool, (n, each.width))
            if each.ceiling:
                values = np.fmax(values, data[:, None] / each.ceiling * (1 + (each.ceiling > 1)))
            inputs[name] = np.ceil(values) if support.integral else values
    return inputs


def joined(model, batches):
    """As one batch. An input that only some of them bring has its default in the others."""
    taken = model.layout().taken
    inputs = {
        name: np.concatenate(
            [
                given.get(name, np.full((len(data), 1), taken[name].default))
                for data, given in batches
            ]
        )
        for name in {name for data, given in batches if len(data) for name in given}
    }
    return [x for data, _ in batches for x in data], inputs


class Calls(RuleBasedStateMachine):
    """Whatever the calls, the result has the bits of one batch of the accepted data."""

    def __init__(self, pair, backend, longest):
        super().__init__()
        self.pair, self.backend, self.longest = pair, backend, longest

    @initialize(
        seed=SEEDS,
        hazard=st.sampled_from(HAZARDS),
        budget=st.sampled_from([2, 3, 16, 256, None]),
        threshold=st.sampled_from([1e-300, 0.5, 0.99, 1 - 1e-15]),
    )
    def begin(self, seed, hazard, budget, threshold):
        self.model = extreme_model(self.pair, np.random.default_rng(seed))
        f = bocpd.BOCPD(self.model, hazard, max_hypotheses=budget, backend=self.backend)
        self.both = [f, bocpd.OnlineChangeDetector(f, threshold)]
        self.fresh, self.seen = copy.deepcopy(self.both), []

    def _take(self, data, inputs, probabilities, alarms):
        self.seen.append((data, inputs))
        assert all(0 <= p <= 1 for p in probabilities)
        for alarm in filter(None, alarms):
            assert 0 < alarm.interval[0] <= alarm.index <= alarm.interval[1] <= alarm.detected_at
            assert self.both[1].threshold <= alarm.probability <= 1 + 1e-12
            assert not np.isnan([alarm.before, alarm.after]).any()

    @rule(seed=SEEDS)
    def update(self, seed):
        data = extreme_data(self.model, rng := np.random.default_rng(seed), 3)
        inputs = extreme_inputs(self.model, rng, data)
        case = Case("", self.model, None, data, inputs)
        self._take(data, inputs, *([feed(each, case, t) for t in range(3)] for each in self.both))

    @rule(seed=SEEDS)
    def batch(self, seed):
        rng = np.random.default_rng(seed)
        data = extreme_data(self.model, rng, rng.integers(self.longest))
        inputs = extreme_inputs(self.model, rng, data)
        self._take(data, inputs, *(each.batch_update(data, **inputs) for each in self.both))

    @rule(seed=SEEDS, side=st.sampled_from([-np.inf, np.inf]))
    def refused_batch(self, seed, side):
        data, support = extreme_data(self.model, np.random.default_rng(seed), 4), self.model.support
        data[2] = np.nextafter(support.lower if side < 0 else support.upper, side)
        for each in self.both:
            with pytest.raises(ValueError, match="position 2"):
                each.batch_update(data, **dict.fromkeys(self.model.layout().required, np.nan))

    @rule()
    def reset(self):
        self.teardown()
        self.seen = []
        for each in self.both:
            each.reset()

    @rule(
        clone=st.sampled_from([copy.copy, copy.deepcopy, lambda f: pickle.loads(pickle.dumps(f))])
    )
    def clone(self, clone):
        originals, self.both = self.both, [clone(each) for each in self.both]
        for each in originals:
            each.update(None)

    @rule()
    def save(self):
        with tempfile.TemporaryDirectory() as folder:
            for k, each in enumerate(self.both):
                each.save(Path(folder, "state"))
                self.both[k] = bocpd.load(Path(folder, "state"))

    @invariant()
    def is_a_distribution(self):
        f = self.both[0]
        lengths, probabilities = f.posterior()
        assert f.steps == self.both[1].steps == sum(len(data) for data, _ in self.seen)
        assert math.isfinite(f.log_evidence)
        assert abs(probabilities.sum() - bool(f.steps)) < 1e-9
        assert (np.diff(lengths, prepend=-1, append=f.steps) > 0).all()
        assert 0 <= f.map_run_length <= max(f.steps - 1, 0)

    def teardown(self):
        data, inputs = joined(self.model, self.seen)
        for each, twin in zip(self.both, copy.deepcopy(self.fresh), strict=True):
            twin.batch_update(data, **inputs)
            assert_equal(each.__getstate__()["state"], twin.__getstate__()["state"])


def test_c(pair):
    run_state_machine_as_test(lambda: Calls(pair, "c", 400), settings=SETTINGS)


@pytest.mark.reference
def test_the_reference(pair):
    fewer = settings(SETTINGS, max_examples=6)
    run_state_machine_as_test(lambda: Calls(pair, "reference", 15), settings=fewer)


def test_detect_gives_probabilities(pair, level):
    rng = np.random.default_rng(0)
    for hazard, budget in product(HAZARDS, (2, 3, 16, 256)):
        model = extreme_model(pair, rng)
        data = extreme_data(model, rng, 300)
        inputs = extreme_inputs(model, rng, data)
        found = bocpd.detect(data, model=model, hazard=hazard, max_hypotheses=budget, **inputs)
        assert ((found.probability >= 0) & (found.probability <= 1)).all(), (model, hazard, budget)
        assert 0 <= found.any_change <= 1
        assert math.isfinite(found.log_evidence)
        assert (np.diff(found.changepoints, prepend=0, append=len(data)) > 0).all()


def test_merges_at_the_limits_leave_a_sound_state(backend):
    """Matching the moments of runs this far apart gives an alpha below any prior's."""
    model, hazard = bocpd.GaussianNIG(0, 1e-30, 1e-30, 1), bocpd.ConstantHazard(1e200)
    f = bocpd.BOCPD(model, hazard, max_hypotheses=2, backend=backend)
    f.batch_update([1e100, 1e100, -1, None, 1e100, None, 2e30])
    assert copy.copy(f).update(1) == f.update(1)
