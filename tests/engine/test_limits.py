"""Huge counters, work that cannot fit, failed allocations, Ctrl-C and threads."""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from support import feed, vector

import bocpd
from bocpd.workbench.validation.cases import random_cases

MODEL, HAZARD = bocpd.GaussianNIG(0, 1, 1, 1), bocpd.ConstantHazard(100)


def _later(original, steps):
    """A copy whose whole past happened `steps` later."""
    saved = original.__getstate__()
    held, model = vector(saved), saved["model"]
    count, first = int(held[1]), 7 + (model.lags + 1) * int(np.prod(model.observation_shape))
    columns = held[first : first + 6 * count].reshape(6, count)
    columns[[3, 5]] += steps  # the starts, mean and likeliest
    held[[0, 5] if "threshold" in saved else 0] += steps  # the step count and the last alarm
    moved = object.__new__(type(original))
    moved.__setstate__(saved)
    return moved


@pytest.mark.parametrize("boundary", [2**31, 2**32, 2**40])
def test_counters_pass_32_bits(pair, boundary):
    shift = boundary - 256  # a whole number of merging periods
    for case in random_cases(pair, 600, 2, seed=4):
        f = bocpd.BOCPD(case.model, case.hazard, max_hypotheses=64)
        detector = bocpd.OnlineChangeDetector(f, 0.8)
        for each in f, detector:
            feed(each, case, slice(128))
        old_filter, old_detector, rest = _later(f, shift), _later(detector, shift), slice(128, None)
        # A merged start has fewer digits after the point, which can tip a merge.
        assert_allclose(feed(old_filter, case, rest), feed(f, case, rest), rtol=0, atol=0.01)
        assert old_filter.steps == f.steps + shift
        assert old_filter.map_run_length == f.map_run_length
        assert np.dot(*old_filter.posterior()) == pytest.approx(np.dot(*f.posterior()), rel=0.01)
        found, true = feed(old_detector, case, rest), feed(detector, case, rest)
        assert [a.detected_at - shift for a in found] == [a.detected_at for a in true]
        assert_allclose([a.index - shift for a in found], [a.index for a in true], rtol=0, atol=3)


def test_a_run_length_passes_32_bits():
    f = bocpd.BOCPD(MODEL, bocpd.ConstantHazard(1e30))
    f.batch_update(np.random.default_rng(0).normal(size=300))
    saved = f.__getstate__()
    vector(saved)[0] = 2**32 - 10
    f.__setstate__(saved)
    f.batch_update(np.random.default_rng(1).normal(size=300))
    assert f.map_run_length == f.posterior()[0][-1] == 2**32 + 289


def test_exact_mode_refuses_ten_million_points(backend):
    f, data = bocpd.BOCPD(MODEL, HAZARD, max_hypotheses=None, backend=backend), np.zeros(10**7)
    for call in f.batch_update, bocpd.OnlineChangeDetector(f).batch_update:
        with pytest.raises(ValueError, match="limit of 1,000,000: set max_hypotheses"):
            call(data)
    with pytest.raises(ValueError, match="limit of 1,000,000: set max_hypotheses"):
        bocpd.detect(data, model=MODEL, hazard=HAZARD, max_hypotheses=None, backend=backend)
    assert f.steps == 0


WIDE = bocpd.MultivariateNIW([0] * 64, 1, 64, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bocpd.BOCPD(MODEL, HAZARD, max_hypotheses=10**12), "from 2 to 1,000,000"),
        (lambda: bocpd.BOCPD(WIDE, HAZARD, max_hypotheses=10**6), "GiB.*use fewer"),
        (lambda: bocpd.StudentTNG(0, 1, 1, 1, range(1, 10**12)), "limit of 256: thin"),
        (lambda: bocpd.AutoregressiveNIG(0, 1, 1, 1, 10**9), "from 1 to 64"),
        (lambda: bocpd.MultivariateNIW(np.zeros(10**4), 1, 10**4, 1), "1 to 64 columns"),
        (lambda: bocpd.MultivariateNIW.from_data(np.zeros((3, 10**5))), "time is axis 0"),
        (
            lambda: bocpd.detect(np.zeros(10**6), model=MODEL, hazard=HAZARD, max_hypotheses=None),
            "GiB.*use fewer",
        ),
    ],
)
def test_work_that_cannot_fit_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


_OUT_OF_MEMORY = """
import resource
import numpy as np
import bocpd

hazard = bocpd.ConstantHazard(100)
wide = bocpd.MultivariateNIW([0] * 64, 1, 64, 1)
growing = bocpd.BOCPD(wide, hazard, max_hypotheses=None)
growing.batch_update(np.ones((3, 64)))
gaps, noise = np.full((9000, 64), np.nan), np.random.default_rng(0).normal(size=20_000)
model, detect = bocpd.GaussianNIG(0, 1, 1, 1), bocpd.detect
detect(noise[:10], model=model, hazard=hazard)

with open("/proc/self/statm") as sizes:
    used = int(sizes.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**25, resource.getrlimit(resource.RLIMIT_AS)[1]))
for call in (
    lambda: bocpd.BOCPD(wide, hazard, max_hypotheses=100_000).batch_update(gaps),
    lambda: growing.batch_update(gaps),
    lambda: detect(noise, model=model, hazard=hazard, max_hypotheses=None),
):
    try:
        call()
    except MemoryError:
        print("MemoryError")
print(growing.steps, 0 < growing.update(np.ones(64)) < 1)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")
@pytest.mark.skipif("asan" in os.getenv("LD_PRELOAD", ""), reason="ASan has its own allocator")
def test_a_failed_allocation_is_a_memory_error():
    done = subprocess.run([sys.executable, "-c", _OUT_OF_MEMORY], capture_output=True, text=True)
    assert done.stdout.split() == ["MemoryError"] * 3 + ["3", "True"], done.stderr


class Interrupter(threading.Thread):
    """Waits until `target` is inside a batch, tries to use it, and then presses Ctrl-C."""

    def __init__(self, target):
        super().__init__(daemon=True)
        self.target, self.first, self.refusal = target, target.steps, None
        self.over = threading.Event()

    def run(self):
        while self.target.steps == self.first:
            if self.over.wait(0.001):
                return
        try:
            self.target.update(0.0)
        except RuntimeError as error:
            self.refusal = str(error)
        signal.raise_signal(signal.SIGINT)


@pytest.fixture
def ctrl_c():
    """A test runner that was started in the background ignores SIGINT."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize("alarms", [False, True])
def test_ctrl_c_undoes_a_long_batch_and_other_threads_are_kept_out(alarms, backend):
    f = bocpd.BOCPD(MODEL, HAZARD, max_hypotheses=None, backend=backend)
    f = bocpd.OnlineChangeDetector(f) if alarms else f
    f.batch_update([1, 2, 3])
    before, other = f.__getstate__()["state"], Interrupter(f)
    other.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            f.batch_update(np.zeros(100_000))  # five billion run lengths, if it were not stopped
    finally:
        other.over.set()
        other.join()
    assert "another thread" in other.refusal
    assert_equal(f.__getstate__()["state"], before)
    f.update(4)
    assert f.steps == 4


def test_a_batch_releases_the_gil():
    """With forced switches off, this thread can run during the batch only if C lets go."""
    f, data = bocpd.BOCPD(MODEL, HAZARD, max_hypotheses=None), np.zeros(8000)
    worker, seen = threading.Thread(target=f.batch_update, args=[data]), set()
    previous = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker.start()
        while worker.is_alive():
            seen.add(f.steps)
    finally:
        sys.setswitchinterval(previous)
    assert seen - {0, len(data)}
