"""`bocpd.track` on made-up suites, whose true changes are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.signal import lfilter

import bocpd
from bocpd.tracking.readers import read_history

T = np.arange(120)[:, None]


def noise(columns, sd=0.01, seed=0, rows=120):
    return np.random.default_rng(seed).normal(0, sd, (rows, columns))


def table(logs):
    rows, columns = (range(n) for n in logs.shape)
    return pd.DataFrame(np.exp(logs), [f"c{i}" for i in rows], [f"b{j}" for j in columns])


def first(count, of):
    return np.arange(of) < count


def places(report):
    return sorted(zip(report.changes["benchmark"], report.changes["index"], strict=True))


def test_a_regression_and_an_improvement_come_worst_first():
    logs = noise(3) + np.log([1, 0.8, 1.1]) * (np.array([0, 40, 80]) <= T)
    report = bocpd.track(table(logs))
    worst, best = report.changes.to_dict("records")
    assert (worst["benchmark"], worst["commit"], worst["verdict"]) == ("b2", "c80", "regression")
    assert (worst["earliest"], worst["latest"], worst["good"], worst["bad"]) == (
        80,
        80,
        "c79",
        "c80",
    )
    assert (best["benchmark"], best["index"], best["verdict"]) == ("b1", 40, "improvement")
    assert [worst["percent"], best["percent"]] == pytest.approx([10, -20], abs=0.6)
    assert report.commits[["commit", "regressions", "improvements"]].to_numpy().tolist() == [
        ["c80", 1, 0],
        ["c40", 0, 1],
    ]
    assert places(bocpd.track(table(logs), "15%")) == [("b1", 40)]
    assert places(bocpd.track(table(logs), since="c41")) == [("b2", 80)]
    flipped = bocpd.track(table(logs), higher_is_better="b*")
    assert list(flipped.standing["benchmark"]) == ["b1"]


NOISES = {
    "normal": lambda r, size: r.normal(0, 0.02, size),
    "heavy": lambda r, size: 0.01 * r.standard_t(2, size),
    "spikes": lambda r, size: r.normal(0, 0.01, size) + 0.5 * (r.random(size) < 0.05),
    "two modes": lambda r, size: r.normal(0, 0.01, size) + 0.15 * (r.random(size) < 0.4),
    "hops": lambda r, size: r.normal(0, 0.01, size) + 0.1 * ((r.random(size) < 0.3).cumsum(0) % 2),
    "memory": lambda r, size: lfilter([0.015], [1, -0.6], r.normal(size=size), axis=0),
    "rounded": lambda r, size: np.log(r.normal(30, 0.4, size).round()),
    "gaps": lambda r, size: np.where(r.random(size) < 0.3, np.nan, r.normal(0, 0.02, size)),
}


@pytest.mark.parametrize("kind", NOISES)
def test_noise_of_any_shape_is_no_change_and_hides_none(kind):
    logs = NOISES[kind](np.random.default_rng(0), (120, 60)) + 0.3 * (T >= 70) * first(5, 60)
    changes = bocpd.track(table(logs)).changes
    true = changes["earliest"].le(70) & changes["latest"].ge(70) & (changes["percent"] > 20)
    assert sorted(changes["benchmark"][true]) == ["b0", "b1", "b2", "b3", "b4"]
    assert (~true).sum() <= 2


def bursts(rng, size):
    return rng.normal(0, 0.02, size) + 0.2 * (
        lfilter(np.ones(4), 1, rng.random(size) < 0.03, axis=0) > 0
    )


def slow_hops(rng, size):
    return rng.normal(0, 0.01, size) + 0.12 * ((rng.random(size) < 0.2).cumsum(0) % 2)


def families(rng, size):
    return rng.normal(0, 0.008, size) + rng.normal(0, 0.02, (size[0], size[1] // 20)).repeat(20, 1)


def widening(rng, size):
    return rng.normal(0, 0.01, size) * np.where(T[: size[0]] > size[0] // 2, 6, 1)


@pytest.mark.parametrize(
    ("make", "size", "seeds", "most"),
    [
        (slow_hops, (30, 40), 3, 0.1),
        (slow_hops, (150, 4), 8, 0.1),
        (bursts, (30, 40), 3, 0.25),
        (bursts, (150, 4), 8, 0.25),
        (widening, (30, 40), 5, 0.07),
    ],
)
def test_awkward_noise_is_seldom_a_change_in_a_short_or_small_suite(make, size, seeds, most):
    false = found = 0
    for seed in range(seeds):
        logs = make(np.random.default_rng([seed, *size]), size)
        logs[size[0] // 3 :, 0] += 0.5
        changes = places(bocpd.track(table(logs)))
        found += ("b0", size[0] // 3) in changes
        false += sum(name != "b0" for name, _ in changes)
    assert found == seeds
    assert false <= most * seeds * size[1]


def test_a_family_does_not_vouch_for_its_own_shared_noise():
    step = 0.5 * (T[:30] >= 10) * first(1, 40)
    suites = [families(np.random.default_rng(seed), (30, 40)) + step for seed in range(30)]
    names = pd.concat([bocpd.track(table(logs)).changes["benchmark"] for logs in suites])
    assert (names != "b0").sum() <= 0.012 * 30 * 40


def test_a_visit_that_recurs_is_noise_unless_other_benchmarks_make_it_too():
    visits = [0.2 * ((at <= T) & (at + 4 > T)) for at in (30, 80)]
    assert places(bocpd.track(table(noise(1) + visits[0]))) == [("b0", 30), ("b0", 34)]
    assert places(bocpd.track(table(noise(1) + sum(visits)))) == []
    shared = bocpd.track(table(noise(30) + sum(visits) * first(10, 30)))
    assert places(shared) == sorted((f"b{j}", at) for j in range(10) for at in (30, 34, 80, 84))


def test_bursts_elsewhere_do_not_delay_a_far_larger_regression():
    logs = bursts(np.random.default_rng(0), (120, 40))
    logs[:, :1] = noise(1) + 0.8 * (T >= 117)
    assert ("b0", 117) in places(bocpd.track(table(logs)))


@pytest.mark.parametrize(("rows", "columns"), [(13, 1), (13, 4), (100, 1)])
def test_three_slow_runs_with_no_sign_of_hops_fail_the_job(rows, columns):
    logs = noise(columns, rows=rows) + 0.4 * (T[:rows] >= rows - 3) * first(1, columns)
    assert list(bocpd.track(table(logs)).standing["index"]) == [rows - 3]


def test_a_lasting_move_to_the_level_of_the_bursts_is_a_change():
    logs = noise(1) + 0.2 * ((T % 25 >= 21) | (T >= 85))
    assert places(bocpd.track(table(logs))) == [("b0", 85)]


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([1000, 1008, 1016, 1024], [(5, 15, 1000, 1024, "standing")]),
        ([1000, 990, 1005, 1012], [(10, 15, 990, 1012, "standing")]),
        ([1000, 1015, 1030, 1000], [(5, 10, 1000, 1030, "recovered"), (15, 15, 1030, 1000, "")]),
        ([1000, 1015, 1000, 1015], []),
    ],
)
def test_small_steps_add_up_to_a_change(levels, expected):
    changes = bocpd.track(pd.DataFrame({"x": np.repeat(levels, 5)})).changes
    shown = changes[["earliest", "latest", "before", "after", "status"]]
    assert [*shown.itertuples(index=False, name=None)] == expected


def test_a_faint_change_is_found_exactly_when_others_share_it():
    logs = noise(60, 0.02) + 0.03 * (T >= 108) * first(20, 60)
    together = places(bocpd.track(table(logs), "1%"))
    assert sum((f"b{j}", 108) in together for j in range(20)) >= 19
    assert len(together) <= 23
    apart = [places(bocpd.track(table(logs[:, [j]]), "1%")) for j in range(10)]
    assert apart.count([("b0", 108)]) <= 7


@pytest.mark.parametrize(("columns", "slowed", "gaps"), [(4, 1, 0), (40, 3, 0.2), (40, 14, 0)])
def test_a_small_regression_shows_through_a_noisy_runner(columns, slowed, gaps):
    rng = np.random.default_rng(1)
    logs = noise(columns) + noise(1, 0.08, seed=2) * rng.uniform(0.6, 1.2, columns)
    logs[rng.random(logs.shape) < gaps] = np.nan
    changes = bocpd.track(table(logs + 0.04 * (T >= 80) * first(slowed, columns))).changes
    assert set(changes["benchmark"]) == {f"b{j}" for j in range(slowed)}
    assert (changes["earliest"].le(80) & changes["latest"].ge(80)).all()
    assert changes["percent"].mean() == pytest.approx(4, abs=0.8)


def test_of_two_benchmarks_the_right_one_is_blamed_or_the_doubt_is_shown():
    def worst(size, seed):
        logs = noise(2, 0.02, seed) + noise(1, 0.08, seed + 100) + size * (T >= 70) * first(1, 2)
        return bocpd.track(table(logs)).changes.iloc[0]

    assert [worst(0.12, seed)["benchmark"] for seed in range(12)] == ["b0"] * 12
    faint = pd.DataFrame([worst(0.04, seed) for seed in range(20)])
    wrong = faint["benchmark"] == "b1"
    assert faint["probability"][wrong].mean() < 0.85 < faint["probability"][~wrong].mean()


@pytest.mark.parametrize("runner", [0, 0.05])
def test_most_benchmarks_can_regress_together(runner):
    logs = noise(30) + noise(1, runner, seed=3) + 0.1 * (T >= 60) * first(22, 30)
    report = bocpd.track(table(logs))
    assert places(report) == sorted((f"b{j}", 60) for j in range(22))
    assert len(report.standing) == 22


@pytest.mark.parametrize(
    ("own", "runner", "size"), [(0.01, 0, 0.1), (0.01, 0.04, 0.2), (0.1, 0, 0.04)]
)
def test_a_shift_in_everything_is_reported_once(own, runner, size):
    logs = noise(50, own) + noise(1, runner, seed=3) + size * (T >= 60)
    (shift,) = bocpd.track(table(logs)).changes.to_dict("records")
    assert (shift["benchmark"], shift["kind"]) == ("(everything)", "everything")
    assert (shift["index"], shift["status"]) == (60, "standing")
    assert np.log(shift["after"]) == pytest.approx(size, abs=0.015)


def test_a_shift_in_everything_hides_no_benchmark_and_can_end():
    logs = noise(30) + 0.1 * ((T >= 40) & (T < 80)) + 0.3 * (T >= 40) * first(1, 30)
    report = bocpd.track(table(logs))
    assert places(report) == [("(everything)", 40), ("(everything)", 80), ("b0", 40)]
    assert list(report.standing["benchmark"]) == ["b0"]


@pytest.mark.parametrize("sd", [0.02, 0.002, 0])
def test_a_slow_slide_is_one_change_and_blames_no_commit(sd):
    report = bocpd.track(table(noise(1, sd) + 0.15 * T / 120))
    (slide,) = report.changes.to_dict("records")
    assert (slide["kind"], slide["status"]) == ("drift", "standing")
    assert slide["to_bisect"] > 60
    assert slide["percent"] == pytest.approx(100 * np.expm1(0.15), abs=4)
    assert report.benchmarks["creep"][0] == pytest.approx(100 * np.expm1(0.15), abs=4)


def test_plain_steps_in_a_row_are_no_slide():
    changes = bocpd.track(table(noise(6, rows=25) + 0.1 * (T[:25] // 5))).changes
    assert sorted(changes["index"]) == sorted([5, 10, 15, 20] * 6)


def test_probabilities_and_ranges_are_calibrated():
    rng, rows, columns = np.random.default_rng(0), 60, 1500
    at = np.where(rng.random(columns) < 0.4, rng.integers(3, rows - 2, columns), -1)
    logs = noise(columns, rows=rows) + rng.normal(0, 0.015, columns) * (T[:rows] >= at)
    found = bocpd.track(table(logs), None).found
    true, sure = at[found["column"]], found["probability"]
    doubtful = sure < 0.95
    assert doubtful.sum() > 40
    assert (true >= 0)[doubtful].mean() == pytest.approx(sure[doubtful].mean(), abs=0.12)
    assert (true >= 0)[~doubtful].mean() > 0.97
    assert ((found["earliest"] <= true) & (true <= found["latest"]))[true >= 0].mean() > 0.9


def test_recovery_and_creep():
    steps = [[0.2, -0.2, 0.1], [0.4, -0.3, 0.0]]  # the second is only partly put right
    logs = noise(2, 0.003) + (np.array([30, 60, 90]) <= T) @ np.transpose(steps)
    report = bocpd.track(table(logs))
    regressions = report.changes.query("verdict == 'regression'")
    assert regressions[["benchmark", "index", "status", "recovered_at"]].to_numpy().tolist() == [
        ["b1", 30, "standing", ""],
        ["b0", 30, "recovered", "c60"],
        ["b0", 90, "standing", ""],
    ]
    assert list(report.benchmarks["creep"]) == pytest.approx([10.5, 10.5], abs=0.5)


def test_the_range_holds_the_commits_that_were_not_measured():
    frame = table(noise(2) + 0.2 * (T >= 50) * first(1, 2))
    frame.iloc[48:51, 0] = np.nan
    between = tuple(("x", "y") if row == 49 else () for row in range(120))
    report = bocpd.track(
        replace(read_history(frame), unmeasured=between), accepted=["y b0 # known"]
    )
    (change,) = report.changes.to_dict("records")
    assert (change["good"], change["bad"], change["to_bisect"]) == ("c47", "c51", 6)
    names = report.to_bisect(change["earliest"], change["latest"])
    assert names == ["c48", "x", "y", "c49", "c50", "c51"]
    assert change["status"] == "accepted"


def test_a_doubtful_regression_is_listed_and_fails_nothing():
    reports = [bocpd.track(table(noise(200, 0.05, seed, 100))) for seed in range(12)]
    worse = pd.concat(report.changes for report in reports).query("verdict == 'regression'")
    assert set(worse["status"]) == {"unconfirmed"}
    assert not any(len(report.standing) for report in reports)


def test_a_benchmark_that_is_gone_or_edited_fails_nothing():
    frame = table(noise(3) + 0.2 * (T >= 50))
    frame.iloc[90:, 0] = np.nan
    report = bocpd.track(replace(read_history(frame), superseded=np.array([False, True, False])))
    assert list(report.changes.sort_values("benchmark")["status"]) == [
        "retired",
        "retired",
        "standing",
    ]


def test_values_that_their_samples_put_in_doubt_count_for_less():
    history = read_history(table(noise(1) + 0.1 * (T >= 117)))
    assert places(bocpd.track(history)) == [("b0", 117)]
    doubted = bocpd.track(replace(history, errors=np.where(T >= 117, 0.2, 0.005)))
    assert (places(doubted), doubted.suspect) == ([], False)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([100], []),
        ([100, 100, 102], [(2, 100, 102)]),
        ([100, 150, 150], [(1, 100, 150)]),
        ([1.0, 1.01, 0.99], []),
        ([0, 0, 0, 0], []),
        ([0, 0, 0, 3, 3], [(3, 0, 3)]),
        ([5, 5, 5, 5, 9, 5, 5], [(4, 5, 9), (5, 9, 5)]),
        ([1e9, 1e9 + 20, 1e9 - 20, 1.05e9], [(3, 1e9, 1.05e9)]),
        ([-4, -4, -4, -2], [(3, -4, -2)]),
        ([1.0, 1.01, 0.99, 2.0, 2.02, 1.98], [(3, 1, 2)]),
    ],
)
def test_counts_zeros_and_short_histories(values, expected):
    changes = bocpd.track(pd.DataFrame({"x": values})).changes
    assert [*changes[["index", "before", "after"]].itertuples(index=False, name=None)] == expected


def test_the_newest_run_is_judged_with_its_speed_taken_out():
    logs = noise(20) + noise(1, 0.08, seed=2)
    history, usual = table(logs), np.exp(noise(20, seed=5)[0] + 0.1)
    assert not bocpd.track(history).suspect

    def judged(values):
        return bocpd.track(history, candidate=pd.DataFrame([values], ["pr"], history.columns))

    assert not judged(usual).suspect
    slowed = judged(usual * np.where(first(1, 20), 1.08, 1))
    assert (slowed.suspect, slowed.judged, list(slowed.suspects["benchmark"])) == (
        True,
        "pr",
        ["b0"],
    )
    assert slowed.changes.empty
    assert len(judged(2 * usual).suspects) == 20


def test_one_bad_newest_value_is_a_suspect_and_no_regression():
    report = bocpd.track(table(noise(2) + 0.1 * (T == 119) * first(1, 2)))
    assert (list(report.suspects["benchmark"]), report.suspect) == (["b0"], True)
    assert report.changes.empty


def test_a_rate_of_nothing_is_suspect():
    assert bocpd.track(table(noise(1)), candidate={"b0": 0}, higher_is_better="b0").suspect


def test_a_large_suite_with_its_usual_spikes_is_not_suspect():
    report = bocpd.track(table(NOISES["heavy"](np.random.default_rng(0), (60, 600))))
    assert len(report.suspects) > 0
    assert not report.suspect


VALUES = st.sampled_from([np.nan, 0, 1, 1, 1.01, 2, -1, 1e-300, 1e300]) | st.floats(0.5, 2)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=VALUES))
def test_any_table_gives_a_sound_report(values):
    if np.isnan(values).all():
        with pytest.raises(ValueError, match=r"measurement|no number|empty"):
            bocpd.track(pd.DataFrame(values))
        return
    report = bocpd.track(pd.DataFrame(values))
    assert report.changes.eval("0 < earliest <= index <= latest and 0.5 <= probability <= 1").all()
    assert all((repr(report), report.to_json(), report.to_markdown(), report.to_html()))


def test_an_accepted_regression_stays_so_when_its_name_is_spelt_anew():
    history = pd.DataFrame({"Parse_JSON": [1.0] * 20 + [2.0] * 20}, [f"c{k}" for k in range(40)])
    assert bocpd.track(history, accepted=["c20 parse json"]).changes["status"].tolist() == [
        "accepted"
    ]
