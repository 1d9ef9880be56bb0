import io

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import dates, pyplot
from matplotlib.figure import Figure
from support import drawn

import bocpd
from bocpd import plots
from bocpd.answers.plots.run_lengths import binned
from bocpd.answers.plots.thinning import SLIVERS, thin_line
from bocpd.models import PAIRS

mpl.use("agg")
MODEL, HAZARD = bocpd.GaussianNIG(0, 0.1, 1, 1), bocpd.ConstantHazard(100)
DATA = np.random.default_rng(0).normal(size=200) + np.repeat([0, 8], 100)


@pytest.fixture
def ax():
    return Figure(figsize=(5, 2)).subplots()


def detected(index=None):
    return bocpd.detect(
        DATA if index is None else pd.Series(DATA, index), model=MODEL, hazard=HAZARD
    )


def labelled(ax, label):
    return next(artist for artist in ax.get_children() if artist.get_label() == label)


def render(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)


def test_a_result_draws_on_a_new_figure():
    result = detected()
    figure = result.plot()
    pyplot.close(figure)
    top, bottom = figure.axes
    np.testing.assert_array_equal(top.lines[0].get_ydata(), DATA)
    means = labelled(top, "segment mean").get_ydata()
    np.testing.assert_array_equal(means, result.segments["mean"].repeat(100))
    assert {*labelled(top, "95% interval").get_paths()[0].vertices[:, 0]} == {99.5, 100.5}
    np.testing.assert_array_equal(bottom.lines[0].get_ydata(), result.probability)
    assert bottom.get_xlim() == (0, 199)


@pytest.mark.parametrize("n", [1, 150])
@pytest.mark.parametrize("name", PAIRS)
def test_every_model_draws_on_given_axes(name, n):
    model = PAIRS[name](np.random.default_rng(0))
    case = drawn(model, HAZARD, n)
    result = bocpd.detect(case.data, model, HAZARD, **case.inputs)
    figure = Figure()
    axes = figure.subplots(3)
    assert result.plot(axes[:2]) is figure
    assert plots.plot_run_lengths(result, ax=axes[2]) is axes[2]
    assert len(axes[0].lines) == 2 * result.data[0].size
    assert not pyplot.get_fignums()


@pytest.mark.parametrize(
    ("index", "x"),
    [
        (pd.date_range("2024-01-01", periods=200, tz="Asia/Tokyo"), "2024-04-09T15"),
        (pd.period_range("2000", periods=200, freq="M"), "2008-05-01"),
        (np.arange(200) / 4 + 1900, 1925),
        (np.arange(200)[::-1], 100),
        (pd.DatetimeIndex([None, *pd.date_range("2024", periods=199)]), 100),
        (pd.MultiIndex.from_product([["a", "b"], range(100)]), 100),
    ],
)
def test_the_index_places_the_changepoint(ax, index, x):
    plots.plot_segments(detected(index), ax)
    render(ax.figure)
    expected = dates.date2num(np.datetime64(x)) if isinstance(x, str) else x
    assert labelled(ax, "changepoint").get_segments()[0][0, 0] == expected


def test_user_text_is_not_mathtext(ax):
    index = pd.Index([rf"$\bad{i}$" for i in range(200)], name="$^$")
    frame = pd.DataFrame({"$_$": DATA, r"\$\bad$": DATA[::-1]}, index)
    result = bocpd.detect(frame, model=bocpd.MultivariateNIW.from_data(frame), hazard=HAZARD)
    plots.plot_segments(result, ax)
    render(ax.figure)
    assert r"\$\bad100\$" in [label.get_text() for label in ax.get_xticklabels()]
    assert ax.get_yticklabels()[0].get_text() == r"\$_\$"


def test_long_lines_keep_spikes_and_gaps_and_regain_detail_on_zoom(ax):
    y = np.random.default_rng(0).random(10**6)
    y[[123_456, 654_321]], y[300_000:310_000], y[::7] = (9, -9), np.nan, np.nan
    thin_line(ax, np.arange(len(y), dtype=float), y)
    shown_x, shown = ax.lines[0].get_data()
    assert len(shown) <= 2 * SLIVERS + 2
    assert (np.nanmin(shown), np.nanmax(shown)) == (-9, 9)
    assert np.isnan(shown[np.searchsorted(shown_x, 305_000)])
    ax.set_xlim(500, 600)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), y[499:601])


def test_crowded_changepoints_become_ticks(ax):
    plots.plot_segments(bocpd.detect(np.tile(DATA, 60), model=MODEL, hazard=HAZARD), ax)
    ticks = np.array(labelled(ax, "changepoint").get_segments())
    assert len(ticks) >= 119
    assert ticks[:, :, 1].min() > 0.9


def test_outliers_set_aside_are_marked(ax):
    x = np.random.default_rng(0).normal(np.repeat([0, 9], 100))
    x[[5, 70]] = 11, -1e9
    plots.plot_segments(bocpd.detect(x), ax)
    assert labelled(ax, "outlier set aside").get_xydata().tolist() == [[5, 11]]
    assert [line.get_xdata().tolist() for line in ax.lines if line.get_marker() == "v"] == [[70]]
    assert ax.get_ylim()[0] > -30


@pytest.mark.parametrize("model", [None, bocpd.MultivariateNIW([0, 0], 1, 4, [1, 1])])
def test_an_outlying_row_is_marked_in_each_strip(ax, model):
    x = np.random.default_rng(0).normal(size=(200, 2))
    x[70, 1] = 50
    plots.plot_segments(bocpd.detect(x, model), ax)
    marks = {m.get_marker(): m.get_ydata().round().tolist() for m in ax.lines[4:]}
    assert marks == ({} if model else {"x": [0], "^": [-1]})


@pytest.mark.parametrize("columns", [1, 2])
def test_a_fitted_cycle_is_drawn(ax, columns):
    true = 5 * np.sin(np.arange(600) * 2 * np.pi / 30) + np.repeat([0, 8], 300)
    x = np.random.default_rng(0).normal(true[:, None], size=(600, columns))
    plots.plot_segments(bocpd.detect(x), ax)
    assert np.corrcoef(labelled(ax, "mean with cycle").get_ydata(), true)[0, 1] > 0.995


@pytest.mark.parametrize("columns", [1, 2])
def test_a_turn_has_its_own_mark_and_no_interval_or_probability(columns):
    x = np.random.default_rng(0).normal(size=(800, columns)).cumsum(axis=0)
    x[500:, 0] += 30
    result, (top, bottom) = bocpd.detect(x), Figure().subplots(2)
    render(result.plot([top, bottom]))
    changes, turns = (
        [line[0, 0] for line in labelled(top, name).get_segments()]
        for name in ("changepoint", "turn")
    )
    assert changes == labelled(bottom, "near here").get_xdata().tolist() == [500]
    assert sorted(changes + turns) == result.changepoints.tolist()
    assert len(labelled(top, "95% interval").get_paths()) == 1


def test_the_heat_map_is_the_posterior(ax):
    image = plots.plot_run_lengths(DATA, MODEL, HAZARD, ax).collections[0].get_array()
    f = bocpd.BOCPD(MODEL, HAZARD)
    f.batch_update(DATA[:60])
    np.testing.assert_allclose(image[:60, 59].filled(0), f.posterior()[1], rtol=0, atol=1e-4)
    assert image[:, 150].argmax() == 50


def test_the_heat_map_of_the_defaults_leaves_out_the_cycle(ax):
    x = np.exp(DATA / 20 + np.sin(np.arange(200) * 2 * np.pi / 10))
    image = plots.plot_run_lengths(bocpd.detect(x), ax=ax).collections[0].get_array()
    assert image[:, [90, 150]].argmax(axis=0).tolist() == [90, 50]


def test_a_merged_entry_fills_its_range():
    rows = binned(np.array([0, 1, 4, 7]), np.array([0.1, 0.2, 0.6, 0.1]), np.arange(10))
    np.testing.assert_allclose(rows, [0.1, 0.1, 0.1, 0.2, 0.2, 0.2, 0.05, 0.05, 0], atol=1e-12)


def test_online_probabilities_plot(ax):
    probability = bocpd.BOCPD(MODEL, HAZARD).batch_update(DATA)
    assert plots.plot_probability(probability, ax).lines[0].get_ydata().argmax() == 100


def test_bad_arguments(ax):
    with pytest.raises(TypeError, match="give a Segmentation"):
        plots.plot_segments(DATA, ax)
    with pytest.raises(TypeError, match="needs a model and a hazard"):
        plots.plot_run_lengths(DATA, ax=ax)
    with pytest.raises(ValueError, match="position 1"):
        plots.plot_probability([0.5, 2], ax)
    with pytest.raises(ValueError, match="give two"):
        detected().plot(ax)


def test_the_posterior_is_drawn_as_it_is_reported():
    rng = np.random.default_rng(0)
    series = pd.Series(rng.normal(np.repeat([0, 1.5], 100)), np.arange(200) * 10)
    result = bocpd.detect(series)
    curve, ax = result.curve(0.8), bocpd.plots.plot_curve(result, level=0.8)
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), curve["mean"])
    (band,) = ax.collections
    assert band.get_label() == "80% band"
    outline = band.get_paths()[0].vertices[:400, 1]
    np.testing.assert_array_equal(outline, np.r_[curve["low"], curve["high"].iloc[::-1]])

    (ticks,) = bocpd.plots.plot_samples(result, n=5, seed=3).collections
    at = [tick[0, 0] for tick in ticks.get_segments()]
    assert at == (10 * np.concatenate(result.sample(5, seed=3))).tolist()

    bars = bocpd.plots.plot_change_counts(result).patches
    heights = {round(bar.get_center()[0]): bar.get_height() for bar in bars}
    assert heights[1] == result.change_counts[1] > 0.9
