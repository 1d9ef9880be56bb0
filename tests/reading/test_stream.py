"""A stream is read by the rules of a file, however its bytes are grouped."""

import io

import numpy as np
import pytest
from commands import FLOW, LONG, VALUES
from numpy.testing import assert_array_equal

from bocpd.reading import ReadingWarning
from bocpd.reading.options import Options
from bocpd.reading.stream import StreamReader


def parts_of(data, size, **options):
    source = io.BytesIO(data.encode())
    for batch in StreamReader(Options(**options), {}).batches(iter(lambda: source.read(size), b"")):
        yield from batch


def read_stream(data, size, columns=()):
    parts = list(parts_of(data, size, columns=columns))
    labels = [
        [None] * len(s.lines) if s.labels is None else map(str.strip, s.labels) for s in parts
    ]
    return np.concatenate([s.values for s in parts]), [label for part in labels for label in part]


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


CLEAN = "date,v\n2024-01-12,1.5\n2024-01-13,\n2024-01-14,-2\n"


@pytest.mark.filterwarnings("ignore::bocpd.reading.ReadingWarning")
@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize(
    "text",
    [
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("v\n", "v\n,m3/s\n"),
        CLEAN.replace("\n", ",\n").replace("v,", "v,note"),
        CLEAN.replace(",", ",,").replace(",,v", ",note,v"),
        CLEAN.replace("2024-01-14", "date,v\n2024-01-14"),
        "River flow\n\n# gauge 7\n" + CLEAN,
        CLEAN.replace("date,v", ",a\n,v\ndate,"),
        CLEAN + "Total,-0.5\n\nSource: a gauge\n",
        CLEAN.replace("1.5", "1.5 s").replace("-2", "-2000 ms"),
        CLEAN.replace("2024-01-12", "12/01/2024").replace("2024-01-13", "13/01/2024"),
        '{"d": "2024-01-12", "v": 1.5}\n{"d": "2024-01-13"}\n\n{"v": -2, "d": "2024-01-14"}',
    ],
)
def test_what_a_file_may_hold_a_stream_may(text, size):
    parts = list(parts_of(text, size, day_first=True))
    assert_array_equal(np.concatenate([s.values for s in parts]), [1.5, np.nan, -2])
    assert_array_equal(np.concatenate([s.times for s in parts]), FLOW.index[11:14])


@pytest.mark.parametrize("size", [1, 60])
@pytest.mark.parametrize(
    ("text", "message", "before"),
    [
        ("t;v\n1;801\n2;1.189\n", "line 3: '1.189'.*--decimal", [801]),
        ("v\n801\n1.189\n", "line 3: '1.189'.*--decimal", [801]),
        ("v\n1.189\n801\n", "line 3: '801'.*'1.189'.*--decimal", [1.189]),
        ("t;v\n1;1,5\n2;2.5\n", "line 3: '2.5'.*--decimal", [1.5]),
        ("v\n5 ms\n6 ms\n7\n", "line 4: '7'.*one unit", [5, 6]),
        ("v\n5\n6\n7 ms\n", "line 4: '7 ms'.*one unit", [5, 6]),
        (CLEAN + "Total,3\n2024-01-15,4\n", "line 5: 'Total'", [1.5, np.nan, -2]),
        pytest.param('{"v": 1}\n' * 11 + '{"v" 3}\n', "line 12", [1] * 11, id="json"),
        ("64 bytes from host: time=100 ms\n" * 12, "no numbers", []),
    ],
)
def test_a_doubt_stops_a_stream_after_the_steps_before_it(text, message, before, size):
    values = []
    with pytest.raises(ValueError, match=message):
        values.extend(x for steps in parts_of(text, size) for x in steps.values)
    assert_array_equal(values, before)


@pytest.mark.parametrize("size", [20, 10**5])
def test_a_long_stream_is_parted_or_refused(size):
    text = LONG.assign(n=np.arange(900))[:60].to_csv(index=False)
    parts = [s for s in parts_of(text, size, by="host", beside={"n": ["n"]}) if s.group == "web"]
    assert_array_equal(np.concatenate([s.values for s in parts]), VALUES[:30])
    assert_array_equal(np.concatenate([s.beside["n"] for s in parts]), np.arange(0, 60, 2))
    with pytest.raises(ValueError, match="--by 'host'"):
        list(parts_of(text, size, columns="value"))


@pytest.mark.parametrize("names", ["when,time", "when,v", ",v"])
@pytest.mark.parametrize("first", ["nan", "3"])
def test_a_slow_stream_does_not_take_its_years_for_its_values(names, first):
    values, _ = read_stream(f"{names}\n1990,{first}\n1991,5\n1992,1\n1993,2\n", 1)
    assert_array_equal(values, [float(first), 5, 1, 2])


def test_a_row_is_given_as_soon_as_it_has_come():
    lines = iter([b"date,v\n", b"2024-01-01,5\n", b"2024-01-02,6\n"])
    (steps,) = next(StreamReader(Options(), {}).batches(lines))
    assert (list(steps.values), next(lines)) == ([5], b"2024-01-02,6\n")


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize("text", ['[{"v": 1}, {"v": 2}]', '[\n {\n  "v": 1\n }\n]\n', "[1.5, -2]"])
def test_a_json_list_is_refused_and_not_taken_for_a_header(text, size):
    with pytest.raises(ValueError, match="put a step on each line"):
        read_stream(text, size)
