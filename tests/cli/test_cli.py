import csv
import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from commands import FLOW, LINES, VALUES

import bocpd
from bocpd.answers.choice import parse_model
from bocpd.models import PAIRS
from bocpd.plumbing.text import as_json


def test_version_and_help(cli):
    assert bocpd.simd_level() in cli("--version").out
    assert "watch" in cli("").out


def test_detect_prints_the_same_changes_in_every_format(cli):
    expected = bocpd.detect(FLOW).changes
    found = cli("detect flow.csv --format json").json()["changepoints"]
    assert [(c["index"], c["label"], c["direction"]) for c in found] == [
        (150, "2024-05-30", "up"),
        (300, "2024-10-27", "down"),
    ]
    assert [c["size"] for c in found] == list(expected["size"])
    rows = list(csv.DictReader(io.StringIO(cli("detect flow.csv --format csv").out)))
    assert rows == [{name: str(value) for name, value in change.items()} for change in found]
    table = cli("detect flow.csv")
    assert table.out.splitlines()[1].split()[:2] == ["150", "2024-05-30"]
    assert (table.status, table.err) == (0, "")


def test_no_changes(cli):
    flat = "".join(LINES[:150])
    assert cli("detect", stdin=flat).out.startswith("No changepoints in 150 steps")
    assert cli("detect - --format json", stdin=flat).json()["changepoints"] == []
    assert cli("detect --format csv", stdin=FLOW[:150].to_csv()).out.count("\n") == 1


def test_reader_options_and_warnings(cli):
    table = pd.DataFrame({"Débit": FLOW, "rain": VALUES[::-1]})
    text = "Gauge 7\n" + table.to_csv(sep=";", decimal=",", date_format="%d/%m/%Y %H:%M")
    warned = cli("detect --column débit --format json", stdin=text)
    assert warned.err.startswith("bocpd: warning: left out line 1")
    assert warned.err.count("\n") == 1
    settled = cli(
        "detect --column 2 --time date --delimiter ; --decimal , --header --day-first --encoding "
        "cp1252 --blank-rows skip --skip-rows 1 --skip-footer 0 --format json",
        stdin=text.encode("cp1252"),
    )
    assert (settled.out, settled.err) == (warned.out, "")
    both = cli("detect --column 2 --column 3 --skip-rows 1 --format json", stdin=text).json()
    assert [c["index"] for c in both["changepoints"]] == [150, 300]


def test_an_explicit_model_and_hazard_are_used_and_can_be_pasted_back(cli):
    found = cli("detect flow.csv --format json --lambda 80 --model student-t(nu=5)").json()
    model = bocpd.StudentTNG.from_data(VALUES, nu=5)
    expected = bocpd.detect(VALUES, model=model, hazard=bocpd.ConstantHazard(80))
    assert (found["log_evidence"], found["lambda"]) == (expected.log_evidence, 80)
    assert parse_model(found["model"])(None) == model


@pytest.mark.parametrize("pair", PAIRS)
def test_every_model_can_be_written_out(pair):
    model = PAIRS[pair](np.random.default_rng(0))
    assert parse_model(repr(model))(None) == model


def test_labels_stay_text(cli, tmp_path):
    labels = [f"=1+[red]\x1b[2J$\\bad{i}$" for i in range(450)]
    text = pd.Series(VALUES, pd.Index(labels, name="label"), name="$\\oops$").to_csv()
    assert ",'=1+[red] [2J$\\bad150$," in cli("detect --format csv", stdin=text).out
    assert cli("detect --format json", stdin=text).json()["changepoints"][0]["label"] == labels[150]
    shown = cli("detect --plot out.png", stdin=text)
    assert "=1+[red] [2J$\\bad150$" in shown.out
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_json_is_strict():
    assert as_json({"a": [np.nan, (np.float64("inf"), 1.5)]}) == '{"a": [null, [null, 1.5]]}'


def test_compare(cli):
    found = cli("compare flow.csv --model poisson --model gaussian --format json").json()
    assert found["best"] == "gaussian"
    assert found["models"][1]["log_evidence"] is None
    expected = bocpd.compare(VALUES, [bocpd.GaussianNIG]).best.log_evidence
    assert found["models"][0]["log_evidence"] == expected
    for style, mark in {"table": "  ", "csv": ",", "markdown": "|", "latex": "&"}.items():
        lines = cli(f"compare flow.csv --format {style}").out.splitlines()
        assert any("GaussianNIG" in line and mark in line for line in lines)


@pytest.mark.parametrize(
    ("command", "stdin", "message"),
    [
        ("detcet", "", "detcet"),
        ("detect flow.csv --colum x", "", "--column"),
        ("detect flow.csv --format xml", "", "json"),
        ("detect absent.csv", "", "absent.csv"),
        ("detect .", "", "directory"),
        ("detect", "", "no data rows"),
        ("detect", "a,b\n5,1\n2,7\n3,3\n", "--column: 1 'a', 2 'b'"),
        ("detect flow.csv --lambda 0.01", "", "mean segment length"),
        ("detect flow.csv --sensitivity 0", "", "sensitivity"),
        ("detect flow.csv --sensitivity 2 --lambda 9", "", "only one"),
        ("detect flow.csv --model ga", "", "GammaGamma, GaussianNIG"),
        ("detect flow.csv --model binomial", "", "binomial(n_trials=...)"),
        ("detect flow.csv --model gaussian(nu=1)", "", "no nu"),
        ("detect flow.csv --model gaussian(mu0=print(1))", "", "cannot read --model"),
        ("detect flow.csv --model gaussian(mu0=[1])", "", "mu0 must be a number"),
        ("detect flow.csv --model poisson", "", "10.13"),
        ("detect flow.csv --plot absent/a.png", "", "no folder"),
        ("detect flow.csv --plot flow.csv", "", ".png"),
        ("compare flow.csv --model poisson", "", "no model can explain"),
        ("watch absent", "", "absent"),
        ("watch --threshold 1", "", "threshold"),
        ("watch --lambda 9", "", "needs --model"),
        ("watch --state flow.csv", "", "not a saved"),
        ("watch --encoding hex", "1\n", "--encoding"),
        ("watch", "v\n1\noops\n", "line 3: 'oops'"),
        ("watch", "1\ninf\n", "line 2: 'inf'"),
        ("watch", "1\n1_0\n", "line 2: '1_0'"),
        ("watch", "1.2.3\n1\n", "line 1: '1.2.3'"),
        ("watch", "1\n1e200\n", "line 2: "),
        ("watch", "t;v\n1;1,234\n", "--decimal"),
        ("watch", "t,v\n1,2\n3\n", "line 3 ('3') has 1 cell"),
        ("watch", "5,7\n", "--delimiter"),
        ("watch", "5;7\n", "--column"),
        ("watch", "64 bytes from host: time=100 ms\n" * 20, "no numbers from line 1"),
        ("watch", "64 bytes from host: time=100 ms\n", "no numbers from line 1"),
        ("watch", "t;v\n1;801\n2;1.189\n", "line 3: '1.189'"),
        pytest.param("watch", "1" * 2**18, "over 131,072", id="long line"),
        ("bench --steps 0", "", "steps"),
    ],
)
def test_a_mistake_gives_one_line(cli, command, stdin, message):
    outcome = cli(command, stdin=stdin)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert outcome.err.startswith("bocpd: error: ")
    assert message in outcome.err


def test_a_control_character_in_a_name_leaves_the_svg_well_formed(cli):
    named = FLOW.rename("fl\x01ow\x1b").rename_axis("da\x02te").to_frame().assign(**{"b\x08": 1.0})
    for options in ("--column 2", "--each"):
        assert cli(f"detect --plot a.svg {options}", stdin=named.to_csv()).status == 0
        assert ElementTree.parse("a.svg").getroot().tag.endswith("svg")


def test_rows_given_newest_first_report_a_rise_as_up(cli):
    assert cli("detect", stdin=FLOW[::-1].to_csv()).out == cli("detect flow.csv").out
