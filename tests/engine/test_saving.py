"""Saved files and copies."""

import copy
import errno
import hashlib
import json
import os
import pickle
from contextlib import suppress

import numpy as np
import pytest
from bocpd_kernels import LEVELS, forced
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from support import fed, feed, plain_case, vector
from trees import DATA

import bocpd
from bocpd.engine.backends.vector import CACHE
from bocpd.engine.saving import container
from bocpd.models import PAIRS
from bocpd.workbench.validation.cases import Case, common_inputs, own_inputs

CONSTANT = bocpd.ConstantHazard(60)
GAUSSIAN = bocpd.GaussianNIG(0, 1, 1, 1)
BACKENDS = ["c", "reference"]
STEPS = np.random.default_rng(0).normal(size=400) + np.repeat([0, 9] * 4, 50)


def case_of(pair, steps=160, inputs=False):
    """A model, and four segments from its prior with a few steps missing."""
    rng = np.random.default_rng(3)
    model = PAIRS[pair](rng)
    given = own_inputs(model, rng, steps, every=inputs)
    data = np.concatenate(
        [
            model.draw_segment(
                rng, len(part), np.empty(0), **{k: v[part] for k, v in given.items()}
            )
            for part in np.split(np.arange(steps), 4)
        ]
    )
    data[rng.random(steps) < 0.05] = np.nan
    given |= common_inputs(model, rng, steps) if inputs else {}
    return Case(pair, model, CONSTANT, data, given)


def begun(thing, case, steps):
    feed(thing, case, slice(steps))
    return thing


def rest(thing, case):
    return feed(thing, case, slice(thing.steps, None))


def through_file(thing, folder):
    thing.save(folder / "state")
    return bocpd.load(folder / "state")


@pytest.fixture
def saved(tmp_path):
    fed(bocpd.BOCPD(GAUSSIAN, CONSTANT), STEPS[:3]).save(tmp_path / "state")
    return tmp_path / "state"


@pytest.mark.parametrize("inputs", [False, True])
def test_every_way_of_copying_continues_bit_for_bit(pair, backend, inputs, tmp_path):
    case = case_of(pair, 100, inputs)
    f = bocpd.BOCPD(case.model, CONSTANT, max_hypotheses=32, backend=backend)
    detector = begun(bocpd.OnlineChangeDetector(f, 0.6), case, 61)
    for original in begun(f, case, 61), detector:
        twins = [through_file(original, tmp_path), pickle.loads(pickle.dumps(original))]
        twins += [copy.copy(original), copy.deepcopy(original)]
        expected = list(rest(original, case))
        for twin in twins:
            assert list(rest(twin, case)) == expected
            assert_array_equal(*(flat_state(thing) for thing in (twin, original)))


def flat_state(thing):
    return np.concatenate([np.ravel(v) for v in thing.__getstate__()["state"].values()])


@pytest.mark.parametrize("cut", [0, 1, 20, 170, 330])
def test_a_self_calibrating_detector_resumes_at_any_stage(cut, tmp_path):
    detector = fed(bocpd.OnlineChangeDetector(), STEPS[:cut])
    twin = through_file(detector, tmp_path)
    expected = detector.batch_update(STEPS[cut:])
    assert expected
    assert twin.batch_update(STEPS[cut:]) == expected


@pytest.mark.parametrize("pair", PAIRS)
def test_another_simd_level_continues_within_rounding(pair, tmp_path):
    case = case_of(pair)
    f = begun(bocpd.BOCPD(case.model, CONSTANT, max_hypotheses=32), case, 90)
    f.save(tmp_path / "state")
    expected = rest(f, case)
    for level in LEVELS:
        with forced(level):
            found = rest(bocpd.load(tmp_path / "state"), case)
        assert_allclose(found, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    "distribution",
    [
        stats.nbinom(np.int64(5), 0.1),
        stats.poisson(mu=40, loc=2),
        stats.rv_discrete(values=([30, 50, 70], [0.2, 0.5, 0.3])),
        stats.rv_discrete(values=([30, 50], [0.4, 0.6]))(loc=5),
    ],
)
def test_duration_hazards(distribution, backend, tmp_path):
    hazard = bocpd.DurationHazard(distribution)
    f = fed(bocpd.BOCPD(GAUSSIAN, hazard, max_hypotheses=None, backend=backend), STEPS[:60])
    twin = through_file(f, tmp_path)
    assert_array_equal(twin.batch_update(STEPS[60:120]), f.batch_update(STEPS[60:120]))


def test_code_of_the_users_own_is_sent_to_pickle(tmp_path):
    class Coin(bocpd.CustomPair):
        def prior_stats(self):
            return {"n": 1.0}

        def update_stats(self, stats, x):
            return stats

        def predictive_logpdf(self, stats, x):
            return 0 * stats["n"]

    class Imitation(type(stats.poisson)): ...

    class Tweaked(bocpd.GaussianNIG): ...

    class Logged(bocpd.BOCPD): ...

    for name, f in {
        "Coin": bocpd.BOCPD(Coin(), CONSTANT),
        "Imitation": bocpd.BOCPD(GAUSSIAN, bocpd.DurationHazard(Imitation(name="poisson")(9))),
        "Tweaked": bocpd.BOCPD(Tweaked(0, 1, 1, 1), CONSTANT),
        "Logged": Logged(GAUSSIAN, CONSTANT),
    }.items():
        with pytest.raises(TypeError, match=f"{name} .* use pickle"):
            f.save(tmp_path / "state")
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_old_file_and_no_other(saved, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*state"):
        bocpd.BOCPD(GAUSSIAN, CONSTANT).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_saving_keeps_links_and_permissions_and_spares_what_is_no_file(saved, tmp_path):
    fresh, link, pipe = bocpd.BOCPD(GAUSSIAN, CONSTANT), tmp_path / "link", tmp_path / "pipe"
    saved.chmod(0o600)
    link.symlink_to(saved)
    fresh.save(str(link))
    assert link.is_symlink()
    assert (bocpd.load(saved).steps, saved.stat().st_mode & 0o777) == (0, 0o600)
    os.mkfifo(pipe)
    for target in pipe, tmp_path:
        with pytest.raises(ValueError, match="folder or a device"):
            fresh.save(target)


def test_every_truncation_and_every_flipped_byte_is_refused(saved):
    whole = saved.read_bytes()
    for i in range(len(whole)):
        saved.unlink()  # far quicker than truncating it
        saved.write_bytes(whole[:i])
        with pytest.raises(ValueError, match="truncated"):
            bocpd.load(saved)
        saved.unlink()
        saved.write_bytes(whole[:i] + bytes([whole[i] ^ 1 << i % 8]) + whole[i + 1 :])
        with pytest.raises(ValueError, match=r"damaged|truncated|not a saved"):
            bocpd.load(saved)


def sealed(text, version=container.VERSION, count=0):
    body = container.PREFIX.pack(container.MAGIC, version, len(text), count) + text
    return body + hashlib.sha256(body).digest()


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (pickle.dumps(GAUSSIAN), "not a saved filter"),
        (sealed(b"{}", version=3), "version 3.*upgrade"),
        (sealed(b"{}", count=2**60), "limit"),
        (sealed(b"{}") + b"\0", "67 bytes in place of 66"),
        (sealed(b"[" * 10**5), "no valid state"),
        (sealed(b'{"kind":"filter","state":{"eval":{}}}'), "'eval' is missing or unknown"),
        (
            sealed(b'{"state":{"DurationHazard":{"family":"test","args":[],"kwds":{"dict":{}}}}}'),
            "no discrete",
        ),
    ],
    ids=range(7),
)
def test_other_files_get_a_clear_error(contents, message, saved):
    saved.write_bytes(contents)
    with pytest.raises(ValueError, match=message):
        bocpd.load(saved)


def test_numbers_that_the_header_leaves_out_are_refused(saved):
    text, numbers = container.read(saved)
    container.write(saved, json.loads(text), [numbers, np.zeros(1)])
    with pytest.raises(ValueError, match=f"describes {len(numbers)} of {len(numbers) + 1}"):
        bocpd.load(saved)


def test_starts_out_of_order_are_refused():
    f = fed(bocpd.BOCPD(GAUSSIAN, CONSTANT), STEPS[:3])
    held = f.__getstate__()
    starts = vector(held)[17:20]
    assert_array_equal(starts, [0, 1, 2])
    starts[:2] = 1, 0
    with pytest.raises(ValueError, match="damaged"):
        f.__setstate__(held)


def test_more_pending_observations_than_fit_are_refused():
    detector = fed(bocpd.OnlineChangeDetector(bocpd.BOCPD(GAUSSIAN, CONSTANT)), np.zeros(4097))
    held = detector.__getstate__()
    held["state"][CACHE] = np.append(vector(held), np.zeros(4097 - int(vector(held)[6])))
    vector(held)[6] = 4097  # their count
    with pytest.raises(ValueError, match="damaged"):
        detector.__setstate__(held)


ODD_NUMBERS = [0, -1, 0.5, 1, 2, 33, 5000, 1e-310, 1e15, 2.0**52, 1e300, -1e300, np.inf, np.nan]
ODD_MEMBERS = [*ODD_NUMBERS, 10**400, None, True, "c", [], [[1]], {}, {"array": [10**9] * 3}]


def alter(tree, rng):
    """Replace or remove one member, at a random depth."""
    key = rng.choice(list(tree)) if isinstance(tree, dict) else rng.integers(len(tree))
    if isinstance(tree[key], dict | list) and tree[key] and rng.random() < 0.9:
        alter(tree[key], rng)
    elif rng.random() < 0.1:
        del tree[key]
    else:
        tree[key] = ODD_MEMBERS[rng.integers(len(ODD_MEMBERS))]


def fuzz(thing, case, path, rounds, seed=0):
    """Altered files with right checksums either are refused, or load and go on without a crash."""
    rng, loaded = np.random.default_rng(seed), 0
    thing.save(path)
    state = thing.__getstate__()["state"]
    text, original = container.read(path)
    for _ in range(rounds):
        header, numbers = json.loads(text), original.copy()
        if rng.random() < 0.3:
            alter(header, rng)
        else:
            # The engine's vector comes last, and its header matters most.
            cached = len(state.get(CACHE, numbers))
            first = rng.integers(min(cached, rng.choice([12, 10**9]))) + len(numbers) - cached
            numbers[first : first + rng.choice([1, 1, 8])] = rng.choice(ODD_NUMBERS)
        encoded = json.dumps(header).encode()
        body = container.PREFIX.pack(container.MAGIC, container.VERSION, len(encoded), len(numbers))
        body += encoded + numbers.tobytes()
        path.unlink()
        path.write_bytes(body + hashlib.sha256(body).digest())
        with suppress(ValueError), np.errstate(all="ignore"):
            twin = bocpd.load(path)
            loaded += 1
            with suppress(ArithmeticError, TypeError):  # such as the root of a negative variance
                feed(twin, case, slice(thing.steps, None))
            held = twin.__getstate__()
            if CACHE in held.get("state", ()):  # its second number counts the runs
                assert vector(held)[1] <= (held.get("max_hypotheses") or np.inf)
    return loaded


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize(("backend", "rounds"), [("c", 100), ("reference", 10)])
def test_altered_states_never_crash(pair, backend, rounds, tmp_path):
    case = case_of(pair, 60, inputs=len(pair) % 2)
    f = bocpd.BOCPD(case.model, CONSTANT, max_hypotheses=16, backend=backend)
    detector = begun(bocpd.OnlineChangeDetector(f, 0.6), case, 30)
    assert 0 < fuzz(detector, case, tmp_path / "state", rounds) < rounds


@pytest.mark.parametrize("backend", BACKENDS)
def test_altered_states_with_a_hazard_table_never_crash(backend, tmp_path):
    hazard = bocpd.DurationHazard(stats.nbinom(5, 0.1))
    f = fed(bocpd.BOCPD(GAUSSIAN, hazard, max_hypotheses=8, backend=backend), STEPS[:30])
    assert 0 < fuzz(f, plain_case(GAUSSIAN, hazard, STEPS[:45]), tmp_path / "state", 40) < 40


@pytest.mark.parametrize("cut", [5, 230])
def test_altered_self_calibrating_states_never_crash(cut, tmp_path, monkeypatch):
    monkeypatch.setattr("bocpd.answers.defaults.stream._seal", lambda state: 0)  # it refuses all
    detector = fed(bocpd.OnlineChangeDetector(), STEPS[:cut])
    assert 0 < fuzz(detector, plain_case(GAUSSIAN, CONSTANT, STEPS), tmp_path / "state", 100) < 100


CUT = 90


@pytest.mark.parametrize("pair", [p.stem for p in sorted(DATA.glob("v1/[!d]*.bocpd"))])
def test_version_1_filters_continue_like_an_unbroken_run(pair):
    old, data = bocpd.load(DATA / f"v1/{pair}.bocpd"), np.load(DATA / "v1/series.npz")[pair]
    unbroken = bocpd.BOCPD(old.model, old.hazard, max_hypotheses=None)
    assert (old.model.kernel().name, old.steps) == (pair, CUT)
    expected = unbroken.batch_update(data)[CUT:]
    assert_allclose(old.batch_update(data[CUT:]), expected, rtol=0, atol=1e-9)
    assert_allclose(old.log_evidence, unbroken.log_evidence, rtol=1e-9)


def test_a_version_1_detector_with_no_filter_repeats_no_alarm_and_misses_none():
    old = bocpd.load(DATA / "v1/detector_calibrating.bocpd")
    assert old.steps == 2 * CUT
    found = old.batch_update(np.load(DATA / "v1/series.npz")["detector"][2 * CUT :])
    assert [a.index for a in found] == [200, 250, 300, 350]
    assert max(a.detected_at - a.index for a in found) <= 2
    assert_allclose([a.before for a in found], [9, 0, 9, 0], atol=0.5)


@pytest.mark.parametrize("name", ["c", "reference"])
def test_version_1_detectors_continue_like_an_unbroken_run(name):
    old = bocpd.load(DATA / f"v1/detector_{name}.bocpd")
    data, unbroken = np.load(DATA / "v1/series.npz")["detector"], copy.copy(old)
    unbroken.reset()
    expected = fed(unbroken, data[: 2 * CUT]).batch_update(data[2 * CUT :])
    found = old.batch_update(data[2 * CUT :])
    assert [a.index for a in found] == [a.index for a in expected] == [200, 250, 300, 350]
    for value in "probability", "before", "after":
        pair = ([getattr(a, value) for a in alarms] for alarms in (found, expected))
        assert_allclose(*pair, rtol=0, atol=1e-2)


def test_forged_weights_cannot_stop_the_merging():
    """With every cost infinite, the runs would outgrow their arrays."""
    f = fed(bocpd.BOCPD(GAUSSIAN, CONSTANT, max_hypotheses=16), STEPS[:16])
    held = f.__getstate__()
    vector(held)[8:].reshape(-1, 16)[2] = 1e300
    f.__setstate__(held)
    f.update(0)
    assert len(f.posterior()[0]) <= 16
