import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import KnownNoise, detected, drawn

import bocpd
from bocpd.answers.offline.intervals import locate
from bocpd.engine.backends import open_backend, replay
from bocpd.models import PAIRS
from bocpd.regimes import from_prior

HAZARD = bocpd.ConstantHazard(100)
HAZARDS = {"constant": HAZARD, "duration": bocpd.DurationHazard(stats.nbinom(3, 0.05))}
GAUSSIAN = bocpd.GaussianNIG(0, 0.1, 1, 1)


def with_gaps(name, hazard, n, seed=0):
    rng = np.random.default_rng(seed)
    case = drawn(PAIRS[name](rng), hazard, n, seed)
    case.data[rng.random(n) < 0.03] = case.data[n // 2 : n // 2 + 5] = np.nan
    return case


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def steps():
    return noise(300) + np.repeat([0, 8, -8], 100)


def assert_backends_agree(case, hazard):
    c, reference = (
        detected(case, hazard=hazard, max_hypotheses=None, backend=b) for b in ("c", "reference")
    )
    np.testing.assert_allclose(c.probability, reference.probability, rtol=0, atol=1e-9)
    assert c.log_evidence == pytest.approx(reference.log_evidence, rel=1e-9)
    assert c.any_change == pytest.approx(reference.any_change, abs=1e-9)
    np.testing.assert_array_equal(c.changepoints, reference.changepoints)


@pytest.mark.parametrize("hazard", HAZARDS)
@pytest.mark.parametrize("name", PAIRS)
def test_exact_smoothing_matches_the_reference(name, hazard):
    case = with_gaps(name, bocpd.ConstantHazard(30), 130)
    assert_backends_agree(case, HAZARDS[hazard])


@pytest.mark.parametrize(
    ("name", "hazard", "n"),
    [
        ("gaussian_nig", "constant", 2100),
        ("bernoulli_beta", "duration", 1025),
        ("gamma_gamma", "constant", 1024),
        ("autoregressive_nig", "duration", 1100),
    ],
)
def test_checkpointed_chunks_match_the_reference(name, hazard, n, monkeypatch):
    monkeypatch.setattr(replay, "KEPT_BYTES", 0)
    case = with_gaps(name, HAZARDS[hazard], n)
    assert_backends_agree(case, HAZARDS[hazard])


@pytest.mark.parametrize("changes", ["frequent", "none"])
@pytest.mark.parametrize("hazard", HAZARDS)
@pytest.mark.parametrize("name", PAIRS)
def test_default_window_sums_are_close_to_exact(name, hazard, changes):
    lengths = HAZARDS[hazard] if changes == "frequent" else bocpd.ConstantHazard(1e9)
    case = with_gaps(name, lengths, 2500)
    default, exact = (
        detected(case, hazard=HAZARDS[hazard], max_hypotheses=k) for k in ("auto", None)
    )
    error = np.convolve(default.probability - exact.probability, np.ones(11))
    assert np.abs(error).max() < 0.05


@pytest.mark.parametrize("name", PAIRS)
def test_tables_for_every_model(name):
    case = with_gaps(name, HAZARD, 600)
    result = detected(case)
    changes, segments = result.changes, result.segments
    assert changes["index"].tolist() == changes["label"].tolist() == segments["start"][1:].tolist()
    assert (changes["earliest"] <= changes["index"]).all()
    assert (changes["index"] <= changes["latest"]).all()
    assert (result.intervals[1:, 0] > result.intervals[:-1, 1]).all()
    assert changes["probability"].between(result.probability[result.changepoints], 1).all()
    assert segments["length"].sum() == 600
    assert np.isfinite(segments.to_numpy()).all()

    first, inputs = case.part(slice(1))
    lone = bocpd.detect(first, model=case.model, hazard=HAZARD, **inputs)
    assert lone.intervals.shape == (0, 2)
    assert lone.changes.shape == (0, len(changes.columns))


@pytest.mark.parametrize("backend", ["c", "reference"])
def test_level_shifts_with_dates(backend):
    series = pd.Series(steps(), pd.date_range("2024-03-01", periods=300, tz="Europe/Paris"))
    result = bocpd.detect(series, model=GAUSSIAN, hazard=HAZARD, backend=backend)
    changes, segments = result.changes, result.segments
    assert result.intervals.tolist() == [[100, 100], [200, 200]]
    assert changes["label"].tolist() == series.index[[100, 200]].tolist()
    assert changes["direction"].tolist() == ["up", "down"]
    np.testing.assert_allclose(changes["size"], [8, -16], rtol=0, atol=0.3)
    assert segments["end"].tolist() == [100, 200, 300]
    assert segments["end_label"].tolist() == series.index[[99, 199, 299]].tolist()
    assert segments["mean"][1] == pytest.approx(GAUSSIAN.posterior(series.iloc[100:200]).mean)
    assert "2 changepoints in 300 steps: [100, 200]" in repr(result)


def test_a_multi_index_gives_tuples():
    series = pd.Series(steps(), pd.MultiIndex.from_product([list("abc"), range(100)]))
    changes = bocpd.detect(series, model=GAUSSIAN, hazard=HAZARD).changes
    assert changes["label"].tolist() == [("b", 0), ("c", 0)]


TIME = np.arange(400)
LATE = TIME >= 200


@pytest.mark.parametrize(
    ("kind", "data", "quantity", "size"),
    [
        (bocpd.GaussianNIG, noise(400) * (1 + 3 * LATE), "sd", 3),
        (bocpd.LinearTrendNIG, noise(400) + 0.5 * TIME - 10 * LATE, "mean", -10),
        (bocpd.LinearTrendNIG, noise(400) - 0.2 * np.abs(TIME - 200), "slope", -0.4),
        (
            bocpd.AutoregressiveNIG,
            np.where(LATE, noise(401)[1:] - noise(401)[:-1], noise(401)[1:] + noise(401)[:-1]),
            "phi1",
            -1,
        ),
    ],
)
def test_the_quantity_that_changed_is_named(kind, data, quantity, size):
    changes = bocpd.detect(data, model=kind.from_data(data), hazard=HAZARD).changes
    assert changes["quantity"].tolist() == [quantity]
    assert changes["size"][0] == pytest.approx(size, rel=0.15)


def test_the_column_that_changed_is_named_whatever_its_units():
    frame = pd.DataFrame(noise(400, 2) * [1000, 1], columns=["big", "small"])
    frame["small"] += 4 * LATE
    model = bocpd.MultivariateNIW.from_data(frame)
    result = bocpd.detect(frame, model=model, hazard=HAZARD)
    assert result.changes[["column", "direction"]].to_numpy().tolist() == [["small", "up"]]
    assert result.segments["mean_small"][1] == pytest.approx(4, abs=0.2)


def test_intervals_ignore_diffuse_mass_and_neighbours():
    probability = np.full(2000, 2e-4)
    probability[[500, 1200, 1204]] = 0.6, 0.7, 1
    located = locate(probability, np.array([500, 1200, 1204]))
    assert located.intervals.tolist() == [[500, 500], [1200, 1200], [1204, 1204]]
    np.testing.assert_allclose(located.mass, [0.6, 0.7, 1], rtol=0, atol=0.01)


@pytest.mark.parametrize("model", [bocpd.GaussianNIG(0, 1, 3, 3), bocpd.PoissonGamma(3, 1)])
def test_intervals_cover_and_probabilities_rank_on_data_from_the_model(model):
    regime = from_prior(model, HAZARD, 150_000, seed=1)
    changes, true = (
        bocpd.detect(regime.data, model=model, hazard=HAZARD).changes,
        regime.changepoints,
    )
    hit = np.searchsorted(true, changes["latest"] + 1) > np.searchsorted(true, changes["earliest"])
    assert 0.93 < hit.mean() < 0.985
    doubtful = changes["probability"] < 0.95
    assert doubtful.sum() > 20
    assert hit[doubtful].mean() == pytest.approx(changes["probability"][doubtful].mean(), abs=0.15)


def test_a_minimal_custom_pair_gets_tables():
    data = steps() / 4
    data[7] = np.nan
    result = bocpd.detect(data, model=KnownNoise(0.01), hazard=HAZARD)
    assert result.changes["direction"].tolist() == ["up", "down"]
    assert result.segments["mean"][0] == pytest.approx(np.nanmean(data[: result.changepoints[0]]))
    assert result.segments["count"].sum() == pytest.approx(299.03)


@pytest.mark.parametrize("hazard", [HAZARD, bocpd.DurationHazard(stats.geom(0.01))])
def test_a_change_in_a_gap_is_reported_at_the_next_observed_step(hazard, backend):
    data = np.repeat([0, np.nan, 9], 10)
    found = bocpd.detect(data, model=GAUSSIAN, hazard=hazard, backend=backend)
    assert found.changepoints.tolist() == [20]


def test_a_change_does_not_leave_a_gap_for_a_step_that_rules_it_out():
    data, prior = np.repeat([0, np.nan, 9], 10), np.where(np.arange(30) == 20, 0, np.nan)
    (found,) = bocpd.detect(data, model=GAUSSIAN, hazard=HAZARD, change_prior=prior).changepoints
    assert 10 <= found < 20


@pytest.mark.parametrize("model", [None, GAUSSIAN])
@pytest.mark.parametrize("seed", range(6))
def test_that_holds_once_runs_merge(seed, model):
    data = np.random.default_rng(seed).normal(size=600) + 5 * (np.arange(600) >= 150)
    data[145:155] = np.nan
    found = bocpd.detect(data, model=model)
    assert found.changepoints.tolist() == [155]
    assert found.intervals[0, 0] <= 146
    assert found.changes["probability"][0] > 0.9


def test_the_best_segmentation_holds_when_it_is_very_improbable(backend):
    """Every step is a change with probability 0.6, so the best path has 2^-368 of the mass."""
    data, hazard = np.full(500, np.nan), bocpd.ConstantHazard(1 / 0.6)
    found = open_backend(GAUSSIAN, hazard, None, backend).smooth(data)
    assert found.changepoints.tolist() == list(range(1, 500))
