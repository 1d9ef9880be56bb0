"""Format 2 holds a state's meaning, and what earlier versions saved or pickled still opens."""

import copy
import pickle
import subprocess
import sys
from dataclasses import fields, is_dataclass
from importlib import import_module
from operator import attrgetter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import cases, feed
from trees import DATA

import bocpd
from bocpd.plumbing.moved import MOVED
from bocpd.workbench.validation.cases import Case
from bocpd.workbench.validation.tolerances import TOLERANCES, WORKLOAD


def from_meaning(thing, **changes):
    """A twin that has lost the engine's own vector, as a later engine would."""
    saved = thing.__getstate__()
    meaning = {key: value for key, value in saved["state"].items() if not key.startswith("cache.")}
    twin = object.__new__(type(thing))
    twin.__setstate__(saved | changes | {"state": meaning})
    return twin


def numbers(results):
    """Of change probabilities, or of alarms."""
    if isinstance(results, np.ndarray):
        return results
    parts = [
        (a.index, a.detected_at, a.interval, a.probability, *a.estimates_before.values(), a.after)
        for a in results
    ]
    return np.hstack([0, *(np.hstack(each) for each in parts)])


@pytest.mark.parametrize("cut", [0, 1, 50])
def test_either_backend_resumes_from_the_meaning_alone(pair, backend, cut):
    for case in list(cases(pair, 70, 2))[1:]:  # with a hazard table, and with every input
        f = bocpd.BOCPD(case.model, case.hazard, max_hypotheses=32, backend=backend)
        for thing in bocpd.OnlineChangeDetector(f, 0.7), f:
            feed(thing, case, slice(cut))
            twins = [from_meaning(thing, backend=other) for other in ("c", "reference")]
            expected = numbers(feed(thing, case, slice(cut, None)))
            for twin in twins:
                found = numbers(feed(twin, case, slice(cut, None)))
                assert_allclose(found, expected, rtol=1e-8, atol=1e-9)
        assert_allclose([twin.log_evidence for twin in twins], f.log_evidence, rtol=1e-10)


def test_both_backends_save_the_same_meaning(pair):
    *_, case = cases(pair, 30, 1)
    states = []
    for backend in "c", "reference":
        detector = bocpd.OnlineChangeDetector(bocpd.BOCPD(case.model, case.hazard, backend=backend))
        feed(detector, case)
        states.append(detector.__getstate__()["state"])
    found, true = states
    assert found.keys() - true.keys() == {"cache.1"}
    for key, values in true.items():
        assert_allclose(
            found[key].clip(-1e290), values.clip(-1e290), rtol=1e-9, atol=1e-9, err_msg=key
        )


@pytest.mark.parametrize("key", ["t", "runs.start", "runs.log_weight", "stats.mu", "pending"])
@pytest.mark.parametrize("damage", [lambda v: v + np.inf, lambda v: np.ones((5000, 3))])
def test_a_damaged_meaning_is_refused(key, damage, backend):
    f = bocpd.BOCPD(bocpd.GaussianNIG(0, 1, 1, 1), bocpd.ConstantHazard(9), backend=backend)
    detector = bocpd.OnlineChangeDetector(f)
    detector.batch_update([1, 2, 3])
    saved = detector.__getstate__()
    saved["state"].pop("cache.1", None)
    saved["state"][key] = damage(saved["state"][key])
    with pytest.raises(ValueError, match="saved state"):
        detector.__setstate__(saved)


@pytest.mark.parametrize("path", sorted(DATA.glob("v2/*.bocpd")), ids=lambda path: path.stem)
def test_version_2_files_continue_like_an_unbroken_run(path):
    series = np.load(DATA / "v2/series.npz")
    inputs = {k.partition(".")[2]: series[k] for k in series if k.partition(".")[0] == path.stem}
    case, old = Case(path.stem, None, None, inputs.pop("data"), inputs), bocpd.load(path)
    unbroken, rest = copy.copy(old), slice(30, None)
    unbroken.reset()
    feed(unbroken, case, slice(30))
    expected = numbers(feed(unbroken, case, rest))
    assert old.steps == 30
    for twin in from_meaning(old), old:
        assert_allclose(numbers(feed(twin, case, rest)), expected, rtol=1e-8, atol=1e-9)


def test_a_version_2_detector_with_no_filter_keeps_its_cycle_and_its_settings():
    """The defaults may improve, so this holds it to what it knew and not to its exact alarms."""
    old, series = bocpd.load(DATA / "v2/no_filter.state"), np.load(DATA / "v2/no_filter.npz")
    assert (old.steps, repr(old)) == (400, repr(bocpd.OnlineChangeDetector(min_size="2%")))
    assert [cycle["period"] for cycle in old.__getstate__()["state"]["habits"][0]["cycles"]] == [24]
    (alarm,) = old.batch_update(series["data"][400:], times=series["times"][400:])
    assert 550 == alarm.index <= alarm.detected_at < 560
    assert (alarm.before, alarm.after) == pytest.approx((110, 120), abs=2)


def test_the_fixture_script_leaves_a_folder_that_exists(tmp_path):
    done = subprocess.run([sys.executable, DATA / "make.py", tmp_path], capture_output=True)
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert b"never written again" in done.stderr


@pytest.fixture(scope="module")
def released():
    return pickle.loads((DATA / "pickles/0.1.0.pickle").read_bytes())


def test_pickled_filters_and_detectors_of_version_0_1(released):
    """That version went on to merge other runs than this one would, so these go on exactly."""
    for pickled, data, expected in released[0]:
        old = pickle.loads(pickled)
        old.__setstate__(old.__getstate__() | {"max_hypotheses": None})
        found = old.batch_update(data)
        if isinstance(found, list):
            assert [a.detected_at for a in found] == [a.detected_at for a in expected]
            found, expected = ([a.probability for a in alarms] for alarms in (found, expected))
        else:  # at first the merges have hardly told
            assert_allclose(found[:2], expected[:2], rtol=0, atol=1e-6)
        assert_allclose(found, expected, rtol=0, atol=TOLERANCES[WORKLOAD]["change probability"])


def test_pickled_forecasts_and_results_of_version_0_1(released):
    for pickled, (logpdf, quantile), changes in released[1]:
        forecast, result = pickle.loads(pickled)
        assert forecast.logpdf(result.data[-1]) == pytest.approx(logpdf, rel=1e-10)
        assert_allclose(forecast.quantile(0.9), quantile, rtol=1e-8)
        assert result.changes["index"].tolist() == changes["index"]
        assert_allclose(result.changes["after"], changes["after"], rtol=1e-8)


def test_a_pickled_self_calibrating_detector_of_version_0_1(released):
    pickled, data = released[2]
    detector = pickle.loads(pickled)
    assert detector.steps == 150
    assert [alarm.index for alarm in detector.batch_update(data)] == [200, 300]


RESULTS = pickle.loads((DATA / "pickles/0.1.0-results.pickle").read_bytes())
QUESTIONS = {
    "Comparison": lambda old: old.best.name in old.to_markdown(),
    "Report": lambda old: old.findings and not old.breaches,
    "Segmentation": lambda old: len(old.segments) == len(old.changes) + 1,
    "SeriesError": lambda old: isinstance(old.errors[0], TypeError | ValueError),
    "Study": lambda old: "gaussian" in old.table("f1").to_markdown(),
    "Table": lambda old: "gaussian" in old.to_markdown(),
}


@pytest.mark.parametrize("name", sorted(RESULTS))
def test_every_other_result_of_version_0_1_opens_whole(name):
    if b"pandas" in RESULTS[name]:
        pytest.importorskip("pandas", "3", reason="pandas 2 cannot read what pandas 3 wrote")
    old = pickle.loads(RESULTS[name])
    assert type(old).__name__ == {"Report": "Validation"}.get(name, name)
    assert QUESTIONS.get(name, repr)(old)
    if is_dataclass(old):
        assert [field.name for field in fields(old) if not hasattr(old, field.name)] == []


def test_a_pickled_function_of_version_0_1_is_the_one_of_that_name():
    """As in a saved `partial(regimes.outliers, share=0.05)`."""
    functions = pickle.loads((DATA / "pickles/0.1.0-functions.pickle").read_bytes())
    assert "bocpd.regimes.outliers" in functions
    for path, pickled in functions.items():
        assert pickle.loads(pickled) is attrgetter(path.removeprefix("bocpd."))(bocpd)


def test_only_modules_that_version_0_1_named_keep_their_names():
    pickled = b"".join(path.read_bytes() for path in DATA.glob("pickles/*.pickle"))
    in_its_manual = {"bocpd.models.base"}
    assert {name for name in MOVED if name.encode() not in pickled} == in_its_manual
    assert import_module("bocpd.offline.detect").detect is bocpd.detect
    with pytest.raises(ModuleNotFoundError):
        import_module("bocpd.offline.estimates")


def test_an_old_pickle_opens_before_bocpd_is_imported():
    code = (
        "import pickle, sys; old = pickle.load(sys.stdin.buffer);"
        "print(type(pickle.loads(old[0][0][0]).model).__module__)"
    )
    pickled = (DATA / "pickles/0.1.0.pickle").read_bytes()
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickled)
    assert printed.startswith(b"bocpd.engine.models.")


def test_saved_files_name_no_module():
    assert [path for path in DATA.glob("v*/*") if b"bocpd." in path.read_bytes()] == []
