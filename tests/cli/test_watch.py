"""`bocpd watch`: its alarms, and that no way to stop and restart it loses or invents one."""

import errno
import gzip
import json
import os
import resource
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import FLOW, LINES, LONG, PRIOR, VALUES, WIDE
from trees import DATA

import bocpd
from bocpd.answers.watching import state, watcher
from bocpd.answers.watching.watched import Recipe, Watched
from bocpd.cli import pipes
from bocpd.engine.saving import container
from bocpd.reading.options import Options
from bocpd.reading.stream import StreamReader

MANY = (np.random.default_rng(2).normal(size=12_000) + np.arange(12_000) // 40 % 2 * 12).round(2)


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


SERIES = {
    "dates": FLOW,
    "offsets": FLOW.tz_localize("Europe/Berlin"),
    "steps": pd.Series(VALUES, name="v").rename_axis("step"),
    "seconds": pd.Series(VALUES, pd.Index(np.arange(450) / 8, name="time"), name="v"),
    "ties": pd.Series(VALUES, FLOW.index[np.arange(450) // 7], name="v"),
    "names": pd.Series(
        VALUES, pd.Index([f"c{i * 7919:x}" for i in range(450)], name="commit"), name="v"
    ),
}


@pytest.mark.parametrize("overlap", [0, 10, 450])
@pytest.mark.parametrize("kind", SERIES)
def test_runs_that_overlap_give_the_alarms_of_one_run(cli, kind, overlap):
    series, found, start = SERIES[kind], "", 0
    for end in (30, 151, 152, 301, 450):  # onsets fall in earlier runs than their alarms
        outcome = cli("watch --state s", stdin=series.iloc[max(start - overlap, 0) : end].to_csv())
        assert (
            outcome.err.count("already seen") == outcome.err.count("\n") == bool(start and overlap)
        )
        found, start = found + outcome.out, end
    assert found == cli("watch", stdin=series.to_csv()).out
    assert [(a["index"], bool(a["label"])) for a in map(json.loads, found.splitlines())] == [
        (150, True),
        (300, True),
    ]
    assert bocpd.load("s").steps == 450


@pytest.mark.parametrize("chunk", [64, pipes.CHUNK])
@pytest.mark.parametrize("kind", SERIES)
def test_a_replay_may_span_batches_or_hold_nothing_new(cli, monkeypatch, kind, chunk):
    monkeypatch.setattr(pipes, "CHUNK", chunk)
    runs = [cli("watch --state s", stdin=SERIES[kind][:end].to_csv()) for end in (151, 151, 9, 450)]
    assert [run.status for run in runs] == [0] * 4
    assert "".join(run.out for run in runs) == cli("watch", stdin=SERIES[kind].to_csv()).out
    assert bocpd.load("s").steps == 450


def test_a_replay_of_names_may_be_longer_than_the_labels_kept(cli, monkeypatch):
    monkeypatch.setattr(watcher, "KEPT_LABELS", 256)
    for end in (400, 450):
        cli("watch --state s", stdin=SERIES["names"][:end].to_csv())
    assert bocpd.load("s").steps == 450


def test_with_no_time_an_input_is_known_only_by_a_telling_start(cli):
    runs = [cli("watch --state s", stdin="".join(LINES[:end])) for end in (200, 200, 450)]
    assert "".join(run.out for run in runs) == cli("watch", stdin="".join(LINES)).out
    assert "the first 200" in runs[1].err
    for text in ("5\n", "0\n1\n" * 50):
        for _ in range(2):
            assert cli(f"watch --state {len(text)}", stdin=text).err == ""
        assert bocpd.load(str(len(text))).steps == 2 * text.count("\n")


def test_an_empty_time_takes_every_row_as_new(cli):
    for text in (FLOW[:5].to_csv(), FLOW[:5][::-1].to_csv()):
        assert cli("watch --state s --time", "", stdin=text).status == 0
    assert bocpd.load("s").steps == 10


def test_the_rows_that_a_prior_waits_for_are_saved_but_not_a_bad_one(cli):
    counts = [f"{round(value)}\n" for value in VALUES]
    command = "watch --model poisson --lambda 90"
    first = cli(f"{command} --state s", stdin="".join([*counts[:20], "1.5\n", *counts[20:]]))
    assert (first.status, "line 21" in first.err) == (2, True)
    with pytest.raises(ValueError, match="no detector yet"):
        bocpd.load("s")
    rest = cli("watch --state s", stdin="".join(counts[20:]))
    assert rest.out == cli(command, stdin="".join(counts)).out != ""
    assert cli(f"{command} --state s").err == ""
    assert "saved settings" in cli("watch --model gaussian --state s").err


def test_the_unit_and_the_decimal_mark_outlast_a_run(cli):
    cli("watch --state s", stdin="".join(f"{value} ms\n" for value in VALUES[:100]))
    later = cli("watch --state s", stdin="".join(f"{v / 1000:.5f} s\n" for v in VALUES[100:]))
    expected = [a.after for a in bocpd.OnlineChangeDetector().batch_update(VALUES)]
    assert [a["after"] for a in later.alarms()] == pytest.approx(expected, rel=1e-12)
    cli("watch --state t", stdin="801\n")
    assert "--decimal" in cli("watch --state t", stdin="1.189\n").err


@pytest.mark.parametrize("name", ["c", "calibrating", "reference"])
def test_a_released_state_resumes(cli, name):
    shutil.copy(DATA / f"v1/detector_{name}.bocpd", "s")
    detector = bocpd.load("s")
    expected = [alarm.index for alarm in detector.batch_update(VALUES)]
    assert [a["index"] for a in cli("watch flow.csv --state s").alarms()] == expected != []
    assert bocpd.load("s").steps == detector.steps


@pytest.mark.parametrize("model", ["", "--model gaussian"])
@pytest.mark.parametrize(("option", "table"), [("--by host", LONG), ("--each", WIDE.reset_index())])
def test_each_series_has_its_own_detector_in_one_state(cli, option, table, model):
    command = f"watch {option} {model} --state s"
    runs = [cli(command, stdin=table[:end].to_csv(index=False)) for end in (1, 41, 303, 900)]
    alone = [
        {"group": name} | alarm
        for name, series in WIDE.items()
        for alarm in cli(f"watch {model}", stdin=series.to_csv()).alarms()
    ]
    assert [a for run in runs for a in run.alarms()] == sorted(alone, key=lambda a: a["index"])
    assert (len(alone), runs[-1].err.count("\n")) == (3, 1)
    assert {name: d.steps for name, d in bocpd.load("s").items()} == {"web": 450, "db": 450}
    assert "saved with --by" in cli("watch flow.csv --state s").err


def test_the_most_series_fit_in_one_state(cli):
    table = pd.DataFrame(MANY[:6000].reshape(4, -1).T, columns=[*"abcd"])
    assert cli("watch --each --state s", stdin=table.to_csv(index=False)).alarms()
    header, numbers = container.read("s")
    assert len(header) / 4 * watcher.MOST_GROUPS < container.MOST_HEADER_BYTES
    assert len(numbers) / 4 * watcher.MOST_GROUPS < container.MOST_NUMBERS


def test_a_bad_row_or_one_series_too_many_stops_them_all_there(cli, monkeypatch):
    text = LONG[:100].to_csv(index=False)
    cli("watch --by host --state s", stdin=text[:-1] + "x\n")
    monkeypatch.setattr(watcher, "MOST_GROUPS", 2)
    more = text + "2024-06-01,dns,5\n2024-06-01,web,5\n"
    assert "line 102: there are over 2 series" in cli("watch --by host --state s", stdin=more).err
    assert {name: d.steps for name, d in bocpd.load("s").items()} == {"web": 50, "db": 50}


@pytest.mark.parametrize("index", [FLOW.index, pd.period_range("1900", periods=450, freq="Q")])
def test_a_file_that_is_newest_first_is_sorted(cli, index):
    series = FLOW.set_axis(index)
    runs = [cli("watch --state s", stdin=series[:end][::-1].to_csv()).out for end in (200, 450)]
    assert "".join(runs) == cli("watch", stdin=series.to_csv()).out != ""


def test_a_mistaken_command_leaves_no_trace_but_a_users_detector_stays(cli):
    text = LONG.to_csv(index=False)
    assert "--by 'host'" in cli("watch --state s", stdin=text).err
    assert cli("watch --state s --by host --threshold 0.9", stdin=text).err == ""
    assert bocpd.load("s")["db"].threshold == 0.9
    bocpd.OnlineChangeDetector(threshold=0.8).save("t")
    for _ in range(2):
        assert "saved settings" in cli("watch --state t --threshold 0.9").err
    assert bocpd.load("t").threshold == 0.8


@pytest.mark.parametrize(("rows", "steps"), [([4, 3, 2, 1], 0), ([1, 2, 4, 3, 5], 3)])
def test_time_that_runs_backward_in_a_pipe_is_refused(cli, rows, steps):
    reader, writer = os.pipe()
    os.write(writer, FLOW.iloc[rows].to_csv().encode())
    os.close(writer)
    assert "time runs backward" in cli(f"watch /dev/fd/{reader} --state s").err
    os.close(reader)
    assert bocpd.load("s").steps == steps


def test_alarms_that_can_be_neither_written_nor_saved_go_to_standard_error(cli, monkeypatch):
    def full(*arguments):
        monkeypatch.setattr(container, "write", full)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pipes.Pipes, "write", full)
    outcome = cli("watch flow.csv --state s")
    assert (outcome.status, outcome.err.count('undelivered: {"index"')) == (2, 2)


@contextmanager
def running(*options, **streams):
    """A process of its own, with the state `s`."""
    command = [sys.executable, "-m", "bocpd", "watch", "--model", PRIOR, "--state", "s", *options]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with subprocess.Popen(command, bufsize=0, env=buffered, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def await_steps(steps):
    for _ in range(2400):
        with suppress(FileNotFoundError):
            if bocpd.load("s").steps >= steps:
                return
        time.sleep(0.05)
    pytest.fail(f"{steps} steps were never saved")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, "closed pipe"])
def test_it_alarms_while_the_pipe_is_open_and_saves_when_stopped(cli, ending):
    closed = ending == "closed pipe"
    with running() as process:
        process.stdin.write("".join(LINES[:160]).encode())
        assert select.select([process.stdout], [], [], 120)[0]
        assert json.loads(process.stdout.readline())["index"] == 150
        if closed:
            process.stdout.close()
            process.stdin.write("".join(LINES[160:]).encode())
        else:
            process.send_signal(ending)
        assert process.wait(120) == (1 if closed else 128 + ending)
        assert process.stderr.read() == b""
    assert bocpd.load("s").steps == (450 if closed else 160)
    assert [a["index"] for a in cli("watch --state s").alarms()] == [300] * closed


def test_an_idle_pipe_saves_and_a_second_watcher_is_refused_until_the_first_is_dead(cli):
    os.symlink("s", "link")
    with running("--save-every", "0.2") as process:
        process.stdin.write("".join(LINES[:100]).encode())
        await_steps(100)
        for path in ("s", "link"):
            second = cli(f"watch flow.csv --state {path}")
            assert (second.status, second.out, "another watcher" in second.err) == (2, "", True)
    assert len(cli("watch --state s", stdin="".join(LINES[100:])).alarms()) == 2
    assert not list(Path().glob(".*"))


@pytest.fixture
def every_alarm(cli):
    np.savetxt("many.txt", MANY, "%.2f")
    lines = cli("watch many.txt --model", PRIOR).out.splitlines()
    assert len("".join(lines)) > 2**16  # more than a pipe holds
    return lines


def test_a_full_disk_loses_no_alarm_and_leaves_no_half_line(cli, every_alarm):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    Path("out").write_text("\n" * (2**20 - 5000))
    with open("out", "a") as out, running("many.txt", stdout=out, preexec_fn=limit) as process:
        assert process.wait(120) == 2
    written = Path("out").read_text().strip().splitlines()
    assert written + cli("watch --state s").out.splitlines() == every_alarm != written


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_no_alarm_is_lost_behind_a_reader_that_is_stuck(cli, every_alarm, ending):
    with running("many.txt") as process:
        await_steps(len(MANY))
        process.send_signal(ending)
        process.wait(120)
        written = process.stdout.read().decode().splitlines()
    assert written + cli("watch --state s").out.splitlines() == every_alarm != written


def local_rows(start, zone):
    """Naive local times, with a step at row 450."""
    times = pd.date_range(start, periods=600, freq="5min", tz=zone).tz_localize(None)
    values = np.random.default_rng(0).normal(size=600) + 9 * (np.arange(600) >= 450)
    return [f"{time},{value:.3f}\n" for time, value in zip(times, values, strict=True)]


@pytest.mark.parametrize(
    ("start", "zone"),
    [
        ("2024-10-26", "Europe/Berlin"),
        ("2024-11-02", "America/Chicago"),
        ("2024-04-06", "Australia/Sydney"),
        ("2024-04-06", "Pacific/Easter"),  # the earliest in the evening
    ],
)
def test_local_times_pass_the_autumn_clock_change(cli, start, zone):
    rows = local_rows(start, zone)
    whole = cli("watch", stdin="".join(rows))
    assert [(a["index"], a["label"]) for a in whole.alarms()] == [(450, rows[450][:19])]
    assert "the clocks seem to go back" in whole.err
    again = next(i for i in range(1, 600) if rows[i] < rows[i - 1])
    for end in again - 3, again + 4, again + 9:  # a restart reads the log from its top
        assert cli("watch --state s", stdin="".join(rows[:end])).alarms() == []
    assert cli("watch --state s", stdin="".join(rows)).alarms() == whole.alarms()


def steps_taken(monkeypatch, runs, singly=False):
    """The labels and values that a detector gets from runs that share a state."""
    taken, take = [], Watched.take

    def spy(self, steps, kept):
        taken.extend(zip(steps.labels, steps.values, strict=True))
        return take(self, steps, kept)

    monkeypatch.setattr(Watched, "take", spy)
    Path("s").unlink(missing_ok=True)
    for rows in runs:
        one = state.resume(Path("s"), Recipe(PRIOR), False, print)
        lines = ["time,x\n", *rows]
        chunks = lines if singly else ["".join(lines)]
        for batch in StreamReader(Options(), {}).batches(map(str.encode, chunks)):
            one.feed(batch)
        state.save(one, Path("s"))
    monkeypatch.setattr(Watched, "take", take)
    return [f"{label},{value:.3f}\n" for label, value in taken]


AUTUMN = local_rows("2024-10-27 01:30", "Europe/Berlin")[:36]  # the hour is rows 6 to 17, and on
FLAT = [row[:20] + "0.000\n" for row in AUTUMN]


@pytest.mark.parametrize("singly", [True, False])
@pytest.mark.parametrize("overlap", [0, 1, 5, 14, 36, -3, -9])  # under 0, rows pass unread
def test_a_restart_in_the_repeated_hour_takes_each_row_once(cli, monkeypatch, overlap, singly):
    monkeypatch.setattr(watcher.Watcher, "_kept", 15)  # fewer than the hour has
    for end in range(6, 27, 2):
        runs = AUTUMN[:end], AUTUMN[max(end - overlap, 0) :]
        expected = AUTUMN[:end] + AUTUMN[max(end - overlap, end) :]
        assert steps_taken(monkeypatch, runs, singly) == expected


def test_equal_values_in_the_repeated_hour_are_told_apart_by_their_order(cli, monkeypatch):
    for end in range(19, 30):
        for start in 0, 8, end - 1, end:
            assert steps_taken(monkeypatch, [FLAT[:end], FLAT[start:]]) == FLAT
    assert steps_taken(monkeypatch, [FLAT[:19], *([row] for row in FLAT[19:29])]) == FLAT[:29]


def test_a_rare_count_that_comes_at_the_same_time_in_both_passes_is_new(cli, monkeypatch):
    rows = [row.replace(",0", ",5") if "02:10" in row else row for row in FLAT]
    assert steps_taken(monkeypatch, [rows[:20], rows[20:]], singly=True) == rows


def test_a_few_counts_that_match_the_first_pass_by_chance_are_new(cli, monkeypatch):
    counts = "426153" + "325441524032" + "325450133333"
    rows = [f"{row[:20]}{count}.000\n" for row, count in zip(AUTUMN, counts, strict=False)]
    assert steps_taken(monkeypatch, [rows[:18], rows[18:22], rows[22:]]) == rows


def test_a_file_that_is_sorted_whole_loses_no_row_of_the_repeated_hour(cli):
    for end in 10, 14, 21, 27, 36:
        cli("watch --state s", stdin=gzip.compress("".join(AUTUMN[:end]).encode()))
        assert bocpd.load("s").steps == end


@pytest.mark.parametrize(
    "times",
    [
        ("2024-10-22 02:55", "2024-10-22 02:00"),  # no zone changes on that day
        ("2024-10-27 04:30", "2024-10-27 02:00"),
        ("2024-10-27 02:55Z", "2024-10-27 02:00Z"),
    ],
)
def test_any_other_step_back_is_still_refused(cli, times):
    text = "time,x\n" + "".join(f"{time},1\n" for time in times)
    *_, batch = filter(None, StreamReader(Options(), {}).batches([text.encode()]))
    with pytest.raises(ValueError, match="time runs backward"):
        watcher.Watcher(Recipe(), print).feed(batch)
