"""`--trials`, `--exposure`, `--covariate`, the time column and categories, in each command."""

import numpy as np
import pandas as pd
import pytest

import bocpd

_RNG, _T = np.random.default_rng(0), np.arange(300)
_VISITS, _RATE = np.where(_T < 100, 200, 5000), np.where(_T < 200, 0.05, 0.065)
_DAYS, _X = np.r_[:100, 160:360], _RNG.normal(size=(2, 300)) * np.where(_T < 100, 1, 2)
TABLE = pd.DataFrame(
    {
        "visits": _VISITS,
        "sales": _RNG.binomial(_VISITS, _RATE),
        "load": _X[0],
        "heat": _X[1],
        "power": _X[0] * np.where(_T < 200, 2, 5) - _X[1] + _RNG.normal(size=300) / 2,
        "wear": _DAYS / 2 + 30 * (_T >= 200) + _RNG.normal(size=300),
        "state": np.where(_T < 200, _RNG.choice(["ok", "slow"], 300), "down"),
    },
    pd.Index(pd.Timestamp("2024") + pd.to_timedelta(_DAYS, "D"), name="date"),
)
CASES = {
    "--model binomial --column sales --trials visits": "mean",
    "--model poisson --column sales --exposure visits": "mean",
    "--model regression --column power --covariate load --covariate heat": "coef_load",
    "--column sales --trials visits": "mean",
    "--column sales --exposure visits": "mean",
    "--column power --covariate load --covariate heat": "coef_load",
    "--model trend --column wear": "mean",
    "--model categorical": "p_down",
}
TIMES = {
    "dates": TABLE.index,
    "zoned dates": TABLE.index.tz_localize("Asia/Tokyo"),
    "numbers": pd.Index(10 * _DAYS, name="time"),
}


@pytest.mark.parametrize("times", TIMES)
@pytest.mark.parametrize("options", CASES)
def test_each_command_finds_the_one_change(cli, options, times):
    table = TABLE.set_axis(TIMES[times])
    (change,) = cli(f"detect --format json {options}", stdin=table[::-1].to_csv()).json()[
        "changepoints"
    ]
    assert abs(change["index"] - 200) <= 1
    assert change["quantity"] == CASES[options]
    ranking = cli(f"compare --format json {options}", stdin=table.to_csv()).json()
    assert ranking["models"][0]["changes"] == 1

    whole = cli(f"watch {options}", stdin=table.to_csv())
    assert [abs(alarm["index"] - 200) <= 1 for alarm in whole.alarms()] == [True], whole.err
    runs = [cli(f"watch {options} --state s", stdin=table[:n].to_csv()) for n in (20, 99, 300)]
    assert "".join(run.out for run in runs) == whole.out


def test_the_result_is_the_librarys(cli):
    command = "detect --format json --model regression --column power --covariate heat"
    found, x = cli(command, stdin=TABLE.to_csv()).json(), TABLE[["heat"]]
    model = bocpd.RegressionNIG.from_data(TABLE["power"], covariates=x)
    true = bocpd.detect(TABLE["power"], model, covariates=x)
    assert found["log_evidence"] == pytest.approx(true.log_evidence, rel=1e-12)
    assert "names=('heat',)" in found["model"]


def test_the_other_column_is_the_values_and_the_inputs_choose_what_to_compare(cli):
    text = TABLE[["visits", "sales"]].to_csv()
    assert cli("compare --format json --trials visits", stdin=text).json()["best"] == "BinomialBeta"


def test_numbers_that_start_again_do_not_reorder_the_rows(cli):
    text = TABLE["wear"][100:].set_axis(pd.Index(_T[:200] % 12 + 1, name="month")).to_csv()
    found = cli("detect --format json --model trend --time month", stdin=text).json()
    assert [change["index"] for change in found["changepoints"]] == [100]


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize(
    "words", [TABLE["state"], TABLE["state"].map({"ok": 200, "slow": 429, "down": 500})]
)
def test_a_bare_column_of_categories(cli, words, header):
    text, last = words.to_csv(index=False, header=header), f"p_{words.iloc[-1]}"
    (change,) = cli("detect --format json --model categorical", stdin=text).json()["changepoints"]
    assert (change["index"], change["quantity"]) == (200, last)
    (alarm,) = cli("watch --model categorical", stdin=text).alarms()
    assert (alarm["index"], alarm["estimates_before"][last] < 0.01) == (200, True)


def test_a_chain_of_categories(cli):
    text = "a\nb\n" * 50 + "a\na\na\na\nb\nb\nb\nb\n" * 20
    found = cli("detect --format json --model categorical(order=1)", stdin=text).json()
    alarms = cli("watch --model categorical(order=1)", stdin=text).alarms()
    assert [change["index"] for change in found["changepoints"] + alarms] == [101, 101]


def test_each_group_has_its_own_inputs_and_categories(cli):
    other = TABLE.assign(state=TABLE["state"].str.upper(), visits=2 * _VISITS)
    text = pd.concat({"a": TABLE, "b": other}, names=["site"]).to_csv()
    found = cli("detect --format json --by site --model categorical", stdin=text).json()
    assert [c["quantity"] for c in found["changepoints"]] == ["p_down", "p_DOWN"]
    found = cli(f"detect --format json --by site {next(iter(CASES))}", stdin=text).json()
    assert [c["before"] for c in found["changepoints"]] == pytest.approx([0.05, 0.025], rel=0.03)


@pytest.mark.parametrize("command", ["detect", "compare", "watch"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model binomial --column visits --trials sales", "check that the two are not swapped"),
        ("--model poisson --column sales --exposure load", "exposure cannot take -0.1"),
        ("--model gaussian --column sales --trials visits", "does not take --trials"),
        ("--model regression --column power", "give --covariate"),
        ("--model binomial --column sales", "give --trials, or"),
        ("--column sales --trials views", "--trials 'views' is no column"),
        ("--column sales --exposure sales", "chosen twice: check --column and --exposure"),
        ("--model regression --column power --covariate state", "line 2: '"),
    ],
)
def test_a_mistake_gives_one_line(cli, command, options, message):
    done = cli(f"{command} {options}", stdin=TABLE.assign(load=-0.1).to_csv())
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err


def test_a_first_word_that_may_be_a_header(cli):
    assert "--no-header" in cli("detect --model categorical", stdin="a\nb\nb\n").err
    found = cli("detect --model categorical --no-header --format json", stdin="a\nb\nb\n").json()
    assert found["steps"] == 3
