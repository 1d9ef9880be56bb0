import csv
import io
import json
import os
import select
import signal
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import bocpd
from bocpd.cli import run
from bocpd.cli.models import parse_model
from bocpd.models import PAIRS
from bocpd.reading import ReadingWarning
from bocpd.reading.options import Options
from bocpd.reading.stream import StreamReader
from bocpd.text import as_json

VALUES = (np.random.default_rng(0).normal(size=450) + np.repeat([10, 22, 13], 150)).round(2)
FLOW = pd.Series(VALUES, pd.date_range("2024-01-01", periods=450, name="date"), name="flow")
LINES = [f"{value}\n" for value in VALUES]
PRIOR = "gaussian(mu0=10, kappa0=0.01, alpha0=2, beta0=2)"


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)

    def alarms(self):
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    FLOW.to_csv("flow.csv")

    def call(command, *more, stdin=""):
        (tmp_path / "stdin").write_bytes(stdin if isinstance(stdin, bytes) else stdin.encode())
        with open("stdin") as file:
            monkeypatch.setattr(sys, "stdin", file)
            return Outcome(run([*command.split(), *more]), *capsys.readouterr())

    return call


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
        ("detect flow.csv --model binomial", "", "needs trials"),
        ("detect flow.csv --model gaussian(nu=1)", "", "no nu"),
        ("detect flow.csv --model gaussian(mu0=print(1))", "", "cannot read --model"),
        ("detect flow.csv --model gaussian(mu0=[1])", "", "mu0 must be a number"),
        ("detect flow.csv --model poisson", "", "10.13"),
        ("detect flow.csv --plot absent/a.png", "", "no folder"),
        ("detect flow.csv --plot flow.csv", "", ".png"),
        ("compare flow.csv --model poisson", "", "no model can explain"),
        ("watch absent", "", "absent"),
        ("watch --threshold 1", "", "threshold"),
        ("watch --column a --column b", "", "--model multivariate"),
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
        ("watch", "5,7\n", "--column"),
        pytest.param("watch", "1" * 2**18, "over 131,072", id="long line"),
        ("bench --steps 0", "", "steps"),
    ],
)
def test_a_mistake_gives_one_line(cli, command, stdin, message):
    outcome = cli(command, stdin=stdin)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert outcome.err.startswith("bocpd: error: ")
    assert message in outcome.err


def test_watch_gives_the_librarys_alarms_with_labels(cli):
    expected = bocpd.OnlineChangeDetector().batch_update(VALUES)
    found = cli("watch flow.csv").alarms()
    assert [a["index"] for a in found] == [150, 300]
    assert [(a["detected_at"], a["probability"], a["after"]) for a in found] == [
        (a.detected_at, a.probability, a.after) for a in expected
    ]
    assert found[0]["label"] == "2024-05-30"
    assert found[1]["detected_label"] == f"{FLOW.index[expected[1].detected_at]:%Y-%m-%d}"


def test_watch_reports_a_waiting_change_at_the_end_unless_it_will_resume(cli):
    text = FLOW[142:158].to_csv()
    (alarm,) = cli("watch", stdin=text).alarms()
    assert (alarm["label"], alarm["detected_label"]) == ("2024-05-30", "2024-06-06")
    assert cli("watch --state s", stdin=text).out == ""


def test_watch_warns_of_a_header_with_no_rows(cli):
    assert "no data rows" in cli("watch", stdin="flow\n").err


def test_watch_takes_a_named_models_prior_from_the_first_steps(cli):
    f = bocpd.BOCPD(bocpd.GaussianNIG.from_data(VALUES[:50]), bocpd.ConstantHazard(90))
    expected = bocpd.OnlineChangeDetector(f, 0.9).batch_update(VALUES)
    found = cli("watch flow.csv --model gaussian --lambda 90 --threshold 0.9").alarms()
    assert [a["probability"] for a in found] == [a.probability for a in expected] != []
    short = cli("watch --model gaussian", stdin="".join(LINES[130:170]))
    assert [a["index"] for a in short.alarms()] == [20]


@pytest.mark.parametrize("bad", ["oops\n", "1e200\n"])
def test_watch_resumes_where_a_bad_line_stopped_it(cli, bad):
    first = cli("watch --state s", stdin="".join([*LINES[:200], bad, *LINES[200:]]))
    assert (first.status, bocpd.load("s").steps) == (2, 200)
    assert "line 201" in first.err
    second = cli("watch --state s", stdin="".join(LINES[200:]))
    assert first.out + second.out == cli("watch", stdin="".join(LINES)).out


def read_stream(data, size, columns=()):
    source = io.BytesIO(data.encode())
    reader = StreamReader(columns, None, Options(*[None] * 8))
    batches = list(reader.batches(lambda n: source.read(size)))
    return np.concatenate([b.values for b in batches]), [x for b in batches for x in b.labels]


@pytest.mark.parametrize("size", [1, 5, 1000])
@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("1.5\nNA\n-2", [None] * 3),
        ('\ufeffDébit\r\n"1.5"\r\n""\r\n-2\r\n', [None] * 3),
        ("v\n1,5\nNA\n-2\n", [None] * 3),
        ("Price, USD\n1.5\nNA\n-2\n", [None] * 3),
        ("time;v\né;1,5\n\nb;\nc;-2\n", ["é", "b", "c"]),
        ("t v\n7  1.5\n8 nan\n9 -2\n", ["7", "8", "9"]),
        ("t,v,\n7,1.5,\n8,,\n9,-2,\n", ["7", "8", "9"]),
        ("time,v\na_1,1.5\n b ,nan\nc,-2\n", ["a_1", "b", "c"]),
        ('"a,b",1.5\nb,\nc,-2\n', ["a,b", "b", "c"]),
    ],
)
def test_a_stream_reads_alike_however_it_is_cut(text, labels, size):
    values, found = read_stream(text, size)
    assert_array_equal(values, [1.5, np.nan, -2])
    assert found == labels


@pytest.mark.parametrize("bad", ["inf", "1_0", "x"])
def test_a_bad_line_late_in_a_stream_is_found(bad):
    with pytest.raises(ValueError, match=f"line 41: '{bad}'"):
        read_stream("1.5\n" * 40 + bad + "\n2\n", 16)


def test_uneven_rows_that_add_up_are_found():
    with pytest.raises(ValueError, match=r"line 3 .* has 3 cells"):
        read_stream("t,v\n1,5\n2,5,3\n5\n", 8)


@pytest.mark.parametrize("size", [8, 99])
def test_a_stream_of_vectors_and_a_blank_line(size):
    assert_array_equal(read_stream("a,b\n1,2\n3,4\n", size, ["b", "a"])[0], [[2, 1], [4, 3]])
    with pytest.warns(ReadingWarning, match="from line 2"):
        assert_array_equal(read_stream("1\n\n2\n", 99)[0], [1, np.nan, 2])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, "closed pipe"])
def test_watch_alarms_while_the_pipe_is_open_and_saves_when_stopped(ending, tmp_path):
    command = [sys.executable, "-m", "bocpd", "watch", "--model", PRIOR, "--state", tmp_path / "s"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with subprocess.Popen(command, bufsize=0, env=buffered, **pipes) as process:
        process.stdin.write("".join(LINES[:160]).encode())
        assert select.select([process.stdout], [], [], 120)[0]
        assert json.loads(process.stdout.readline())["index"] == 150
        if ending == "closed pipe":
            process.stdout.close()
            process.stdin.write("".join(LINES[160:]).encode())
        else:
            process.send_signal(ending)
        assert process.wait(120) == (1 if ending == "closed pipe" else 128 + ending)
        assert process.stderr.read() == b""
    assert bocpd.load(tmp_path / "s").steps == (450 if ending == "closed pipe" else 160)
