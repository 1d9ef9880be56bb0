import io
import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from bocpd.reading import ReadingWarning, read_series, source

pytestmark = pytest.mark.filterwarnings("error")

NAN = np.nan
CLEAN = "date,Débit\n2024-01-12,1.5\n2024-01-13,\n2024-01-14,-1250.25\n"
EXPECTED = pd.Series([1.5, NAN, -1250.25], pd.date_range("2024-01-12", periods=3), name="Débit")


def read(data, **options):
    return read_series(io.BytesIO(data.encode() if isinstance(data, str) else data), **options)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def assert_clean(series):
    assert_array_equal(series.to_numpy(), EXPECTED.to_numpy(), strict=True)
    assert list(series.index) == list(EXPECTED.index)
    assert series.name == EXPECTED.name


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.rstrip(),
        *(CLEAN.encode(codec) for codec in ("utf-8-sig", "utf-16", "utf-32", "cp1252")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\n\n", "\n,\n", ",\n")),
        *(CLEAN.replace(",", mark) for mark in ("\t", ";", "|", ", ")),
        *(CLEAN.replace(",\n", f",{word}\n") for word in ("NA", "NaN", "Null", "#N/A", " - ")),
        CLEAN.replace(",\n", "\n"),
        CLEAN.replace(",\n", ",NA\n").replace(",", "   "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
        "".join(f"|{x}|\n" for x in CLEAN.replace("\n", "\n---,--:\n", 1).split()).replace(
            ",", "|"
        ),
        "sep=;\n" + CLEAN.replace(",", ";"),
        *(CLEAN.replace("-1250.25", v) for v in ('"-1,250.25"', "(1250.25)", "\u22121 250.25")),
        CLEAN.replace("1.5", "$1.5").replace("-1250", "-$1250"),
    ],
)
def test_other_spellings_give_the_clean_answer(data):
    assert_clean(read(data))


@pytest.mark.parametrize(
    "spelling",
    ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%Y%m%d", "%d-%b-%y", '"%B %d, %Y"'],
)
def test_date_spellings(spelling):
    text = CLEAN
    for day in EXPECTED.index:
        text = text.replace(f"{day:%Y-%m-%d}", f"{day:{spelling}}")
    assert_clean(read(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("River flow\n" + CLEAN, r"line 1 \('River flow'\) above"),
        ("Flow, daily\nStation,17\n\n" + CLEAN, "line 1 .* to line 2 above"),
        (CLEAN.replace("t\n", "t\n,m3/s\n"), "line 2 .* units"),
        (CLEAN + "Total,-1248.75\n", "line 5 .* total"),
        (CLEAN + "\nSource: a gauge, 2024\n", "line 6 .* footnote"),
    ],
)
def test_lines_around_the_table_are_reported(text, message):
    with pytest.warns(ReadingWarning, match=message):
        assert_clean(read(text))


def test_lines_skipped_on_request_are_not_reported():
    assert_clean(read("a,b\n1,2\n" + CLEAN + "x,3\n", skip_rows=2, skip_footer=1))


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ("1\n", {}, [1]),
        ("3\n1\n2\n", {}, [3, 1, 2]),
        ("NA\n1\n2\n", {}, [NAN, 1, 2]),
        ('v\n""\n1\n""\n\n', {}, [NAN, 1, NAN]),
        ("2019\n1\n2\n", {"header": True}, [1, 2]),
        ("v\n1,5\n7,25\n", {}, [1.5, 7.25]),
        ("1,5\n7\n", {}, [1.5, 7]),
        ("1,5\n7,25\n", {"decimal": ","}, [1.5, 7.25]),
        ("1,5\n7,25\n", {"delimiter": ",", "columns": [2]}, [5, 25]),
        ("v\n1,234\n987\n", {"decimal": "."}, [1234, 987]),
        ("v\n1.234\n987\n", {"decimal": ","}, [1234, 987]),
        ("v\n1.234\n2.345\n", {}, [1.234, 2.345]),
        ("Price, USD\n1.5\n2.5\n", {}, [1.5, 2.5]),
        ("v\ntrue\nFALSE\nNA\n", {}, [1, 0, NAN]),
        ("v\n1\n\n2\n", {"blank_rows": "skip"}, [1, 2]),
        ("v\n1\n\n2\n", {"blank_rows": "missing"}, [1, NAN, 2]),
        (",0\n0,1.5\n1,2.5\n", {}, [1.5, 2.5]),
        ("No,v\n1,7\n2,5\n", {}, [7, 5]),
        ("name,v\nfoo,\nbar,1\nbaz,\n", {}, [NAN, 1, NAN]),
        ("lot a;x;y;61,51\nlot b;x;y;65,2\n", {}, [61.51, 65.2]),
        ("Jan 3, 2024;1,5\nJan 4, 2024;2,5\n", {}, [1.5, 2.5]),
        ("Jan 3, 2024\t1,500.5\nJan 4, 2024\t2,500.5\n", {}, [1500.5, 2500.5]),
        ('"t","v"\n"1","7"\n"2",""\n"3","4"', {}, [7, NAN, 4]),
        ('t,"a ""v"""\n1,7\n2,4\n', {"columns": 'a "v"'}, [7, 4]),
        ('t,2" by 4"\n1,7\n2,4\n', {"columns": '2" by 4"'}, [7, 4]),
        ("2024-01-01,1,a;b\n2024-01-02,2,c;d\n", {}, [1, 2]),
        ("1,5\n7,25\n", {"decimal": ".", "columns": 2}, [5, 25]),
        ("1,500\n7,250\n", {"decimal": "."}, [1500, 7250]),
        ("100.38 ms\n99 ms\nNA\n-2ms\n", {}, [100.38, 99, NAN, -2]),
        ("time\n100,38 ms\n1 099,5 ms\n", {}, [100.38, 1099.5]),
        ("id,v\n1,5 kg\n2,6 kg\n3,7 kg\n", {}, [5, 6, 7]),
        ("d;v\n2024-01-01;20,5 °C\n2024-01-02;21°C\n", {}, [20.5, 21]),
        ("2024-01-01 5 req/s\n2024-01-02 6 req/s\n", {}, [5, 6]),
        ("date,size,price\n2024-01-01,500 ml,3\n2024-01-02,1 l,5\n", {}, [3, 5]),
        ("date,7 days\n2024-01-01,3\n2024-01-02,5\n", {"columns": "7 days"}, [3, 5]),
        ("2024-01-01 10:00 1,5 ms\n2024-01-01 11:00 2,5 ms\n", {}, [1.5, 2.5]),
        ("-0,5\tok\n1,25\tok\n", {}, [-0.5, 1.25]),
        ("commit,time\nab,0\ncd,4\nef,2\n", {}, [0, 4, 2]),
        ("name,v\na,1\nb,-\nc,\nd,2\n", {}, [1, NAN, NAN, 2]),
        ("0\n1\n0\n2\n", {"header": True}, [1, 0, 2]),
        ("t,v\n1,5\nt,v\n2,4\n", {}, [5, 4]),
        ("Week 1\nWeek 2\n", {}, [1, 2]),
        ("# t v\n1 2.5\n2 3.5\n3 1\n", {"columns": "v"}, [2.5, 3.5, 1]),
        ('d,note,v\n2024-01-01,"a,\n\nb",1\n2024-01-02,,2\n', {}, [1, 2]),
        ("Дата;Цена\n1;2\n2;3\n3;1\n".encode("cp1251"), {}, [2, 3, 1]),
        ("t;Цена\n1;2\n2;3\n".encode("cp1251"), {"encoding": "cp1251", "columns": "цена"}, [2, 3]),
    ],
)
def test_values(text, options, values):
    assert_array_equal(read(text, **options), values)


@pytest.mark.parametrize(
    ("text", "message", "values"),
    [
        ("v\n1\n\n2\n", "line 3.*--blank-rows", [1, NAN, 2]),
        ("v\n1\n\n2\n\n3\n\n4\n", "after every value", [1, 2, 3, 4]),
        ("v\n1\n2\n3\n4\n10\n", "line 6.*--skip-footer", [1, 2, 3, 4, 10]),
        ("d,v\n2024-01-01,1\n2024-01-01,5\n", "line 3.*does not advance", [1, 5]),
        ("d,v\n2024-01-01,1\n,5\n2024-01-03,2\n", "line 3.*no time label", [1, 5, 2]),
        ("v\n900 ms\n1.25 s\n500 µs\n", "line 3.*converted to ms", [900, 1250, 0.5]),
        ("1 KiB\n512 B\n", "line 2.*converted to KiB", [1, 0.5]),
        ("2024-01-01 900 ms\n2024-01-02 1.5 s\n", "converted to ms", [900, 1500]),
        ("t,v,unit\n1,2,s\n2,500,ms\n", "converted to s", [2, 0.5]),
        ("d,v\n2024-01-01 10:00 EST,1\n2024-01-02 10:00 EST,2\n", "as written", [1, 2]),
        ("d,v\n2024-01-01 10:00,1\n2024-01-02 10:00+01:00,2\n", "as written", [1, 2]),
        ("d,v\n13/2/20,1\n2/13/20,2\n", "line 3.*as written", [1, 2]),
    ],
)
def test_doubts_are_reported(text, message, values):
    with pytest.warns(ReadingWarning, match=message):
        assert_array_equal(read(text), values)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no data rows"),
        ("date,v\n", {}, "no data rows after line 1"),
        ("sha,v\n" + "abc1234,9 ± 1\n" * 5, {}, "no numbers in rows such as line 6"),
        ("5,3,8,1,9,2,7,4,6,0\n", {}, "one row has all 10 values"),
        ("v\n5 mW\n6 MW\n", {}, "line 3.*one unit"),
        (b"PK\x03\x04\x00\x00\x01", {}, "cannot read zip"),
        (b"1\x002\x00\n\x00\x00", {}, "not text"),
        ("1,5\n7,25\n", {}, "line 1: '1,5'.*--decimal.*--delimiter"),
        ('v\n"1,234"\n987\n', {}, "line 2: '1,234'.*--decimal"),
        ("t;v\n1;1.000\n2;2.000\n", {}, "line 2: '1.000'.*--decimal"),
        ("t;v\n1;1,5\n2;2.5\n", {}, "line 3: '2.5'.*--decimal"),
        ("v\n1\noops\n2\n", {}, "line 3: 'oops'"),
        ("v\n1\n2\noops\n", {}, "line 4: 'oops'"),
        ("v\noops\n1\n2\n", {}, r"line 2 \('oops'\).*--skip-rows 1"),
        ("1.2.3\n1\n2\n", {}, "line 1.*'1.2.3'"),
        ("v\n1\n1_0\n2\n", {}, "line 3: '1_0'"),
        ("v\n1\n1e999\n", {}, "line 3.*not finite"),
        ("v\n5%\n0.06\n", {}, "line 3.*one unit"),
        ("v\ntrue\n2\n", {}, "line 3.*neither true nor false"),
        ("2024-01-01,x\n2024-01-02,3\n2024-01-03,4\n", {}, "line 1.*--header or --no-header"),
        (CLEAN.replace("1.5", "1,5"), {}, "line 2.*3 cells"),
        (CLEAN.replace("2024-01-13,", "7"), {}, "line 3.*1 cell,"),
        ("t,v\n1,5\n2\n3,1\n", {}, "line 3.*1 cell,"),
        (CLEAN.replace("1.5", '"1.5'), {}, "line 2.*quote"),
        (CLEAN + "Celkem,3\n", {}, "line 5: 'Celkem'.*not a date"),
        ("a,b\n5,1\n2,7\n3,3\n", {}, "--column: 1 'a', 2 'b'"),
        ("id,v\n1,low\n2,high\n3,low\n", {}, "--column: 1 'id', 2 'v'"),
        ("v\n5 ms\n6\n7 ms\n", {}, "line 3: '6'.*not in ms"),
        ("v\n5\n6 ms\n7\n", {}, "line 3: '6 ms'.*one unit"),
        ("v\n5 MB\n6 Mb\n", {}, "line 3: '6 Mb'.*one unit"),
        ('[\n{"v": 1},\n{"v": 2},\n]', {}, "JSON: it is damaged .* at line [34]"),
        ('[{"v": 1}, 2]', {}, "item 2 of its JSON is .*list of objects"),
        ("v\n5 kg\n6 s\n", {}, "line 3: '6 s'.*one unit"),
        ("v\n$5\n6 €\n", {}, "line 3.*one unit"),
        ("64 bytes from host: time=100 ms\n" * 3, {}, "no numbers from line 1"),
        ("aa,AA\n5,1\n2,7\n", {"columns": ["Aa"]}, "fits several"),
        (CLEAN, {"columns": ["flow"]}, "--column 'flow'.*1 'date', 2 'Débit'"),
        (CLEAN, {"columns": [2], "time": 2}, "chosen twice"),
        (CLEAN, {"decimal": ";"}, "--decimal"),
        (CLEAN, {"delimiter": ";;"}, "--delimiter"),
        (CLEAN, {"encoding": "ascii"}, "--encoding"),
        (npy(np.array([{}])), {}, "Object arrays"),
        (npy(np.ones(9))[:-8], {}, "cannot read npy"),
        (npy(np.ones((2, 2, 2))), {}, "shape"),
        (npy(np.ones(3, complex)), {}, "real numbers"),
        (npy(np.array([1, np.inf])), {}, "row 1.*not finite"),
    ],
)
def test_faults_get_one_line_that_names_the_cause(text, options, message):
    with pytest.raises(ValueError, match=message) as caught:
        read(text, **options)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1871", "1872", "1875"], [1871, 1872, 1875]),
        (["0.0", "0.5", "1.0"], [0, 0.5, 1]),
        (["Jan-20", "Feb-20"], ["Jan-20", "Feb-20"]),
        (["2020Q1", "2020Q2"], ["2020Q1", "2020Q2"]),
        (["10:00", "11:00"], ["10:00", "11:00"]),
        (
            ["2020-03-28T10:00+01:00", "2020-03-29T10:00+02:00"],
            pd.to_datetime(["2020-03-28T09:00Z", "2020-03-29T08:00Z"]),
        ),
    ],
)
def test_labels(cells, labels):
    assert list(read("x,v\n" + "".join(f"{cell},7\n" for cell in cells)).index) == list(labels)


@pytest.mark.parametrize(
    "spelling",
    ["%d/%m/%Y %H:%M", "%-m/%-d/%y %-I:%M:%S %p", "%d %b %Y %H:%M:%S.%f", "%d.%m.%Y, %I:%M%p"],
)
def test_date_and_time_spellings(spelling):
    times = pd.date_range("2024-01-11", periods=40, freq="173min")
    assert list(read("d;v\n" + "".join(f"{t:{spelling}};7\n" for t in times)).index) == list(times)


@pytest.mark.parametrize(
    "spelling",
    [
        "%a, %d %b %Y %H:%M:%S %z",  # mail and HTTP
        "%d/%b/%Y:%H:%M:%S %z",  # web servers
        "%a %b %-d %H:%M:%S %Y %z",  # git
        "%a %b %d %Y %H:%M:%S GMT%z",  # JavaScript
        "%Y-%m-%d %H:%M:%S %z %Z",  # Go
        "%a %b %e %H:%M:%S UTC %Y",
        "%Y-%m-%d %H:%M:%S,%f UTC",
    ],
)
def test_the_times_of_logs_keep_their_zone(spelling):
    zone = "UTC" if "UTC" in spelling else "Europe/Berlin"
    times = pd.date_range("2024-10-25", periods=40, freq="173min", tz=zone)
    assert list(read("d;v\n" + "".join(f"{t:{spelling}};7\n" for t in times)).index) == list(times)


def test_units_convert_in_any_spelling():
    with pytest.warns(ReadingWarning, match="converted to MS"):
        assert read("v\n900 MS\n1.5 sec\n2 ms\n3000 µs\n").tolist() == [900, 1500, 2, 3]


@pytest.mark.parametrize("text", [" t | v\n---+---\n 1 | 5\n 2 | 7\n", " v\n---\n 5\n 7\n"])
def test_the_output_of_psql(text):
    with pytest.warns(ReadingWarning, match="2 rows.*footnote"):
        series = read(text + "(2 rows)\n\n")
    assert (series.name, series.tolist()) == ("v", [5, 7])


def test_minutes_and_seconds_do_not_pass_for_a_time_of_day():
    series = read("d;v\n2024-01-01T10:05:15 UTC;1\n2024-01-01T10:06:15 UTC;2\n")
    assert series.index[0] == pd.Timestamp("2024-01-01 10:05:15Z")


@pytest.mark.parametrize("bad", ["2024-01-32 10:00", "2024-01-09 25:00", "2024-01-09 10:00 EST"])
@pytest.mark.parametrize("at", [1, 8, 19])
def test_the_first_time_that_is_not_sure_is_named(bad, at):
    cells = [bad if i in (at, 19) else f"2024-01-{i + 1:02} 10:00" for i in range(20)]
    with pytest.warns(ReadingWarning) as caught:
        read("d;v\n" + "".join(f"{cell};7\n" for cell in cells))
    assert str(caught[0].message).startswith(f"line {at + 2}: '{bad[:10]}")


def test_a_bad_day_among_repeated_ones_is_found_at_its_line():
    text = "d,v\n13/01/2024 9:00,1\n13/01/2024 10:00,2\n32/01/2024 9:00,3\n"
    with pytest.warns(ReadingWarning, match="line 4: '32/01/2024'"):
        assert read(text).index[2] == "32/01/2024 9:00"


def test_a_clock_column_joins_the_dates():
    series = read("day,hour,v\n2020-01-01,10:00,1\n2020-01-01,11:30,2\n")
    assert series.index[1] == pd.Timestamp("2020-01-01 11:30")


def test_the_order_of_day_and_month_is_not_guessed():
    text = "d,v\n01/02/2024,1\n01/03/2024,2\n"
    with pytest.warns(ReadingWarning, match="line 2: '01/02/2024'.*--day-first"):
        assert read(text).index[0] == "01/02/2024"
    assert read(text, day_first=True).index[0] == pd.Timestamp("2024-02-01")
    assert read(text, day_first=False).index[0] == pd.Timestamp("2024-01-02")


def test_several_columns_give_a_frame_in_the_order_asked():
    frame = read("Year, Flow ,rain\n1990,5,1\n1991,2,\n", columns=["3", " FLOW"])
    assert list(frame.columns) == ["rain", "Flow"]
    assert list(frame.index) == [1990, 1991]
    assert_array_equal(frame, [[1, 5], [NAN, 2]])


def test_npy_from_a_path(tmp_path):
    table = np.array([[3, 1], [2, 8], [5, 4]], dtype=">i2")
    np.save(tmp_path / "x.npy", table)
    series = read_series(tmp_path / "x.npy", columns=[2])
    assert_array_equal(series.to_numpy(), [1.0, 8.0, 4.0], strict=True)
    assert isinstance(series.index, pd.RangeIndex)


def test_npy_with_named_fields():
    days = EXPECTED.index.to_numpy().astype("M8[D]")
    assert_clean(read(npy(np.rec.fromarrays([days, EXPECTED.to_numpy()], names="date,Débit"))))


def test_bad_sources(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"cannot read .*absent"):
        read_series(tmp_path / "absent.csv")
    with pytest.raises(TypeError, match="binary stream"):
        read_series(io.StringIO("1\n"))
    monkeypatch.setattr(source, "MAX_BYTES", 2**20)
    stream = io.BytesIO(b"1\n" * 2**22)
    with pytest.raises(ValueError, match="limit of 1 MiB"):
        read_series(stream)
    assert stream.tell() < 2**22


@pytest.mark.parametrize(
    ("sep", "decimal"), [(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), ("|", ",")]
)
def test_what_pandas_writes_comes_back_bit_for_bit(sep, decimal):
    rng = np.random.default_rng(0)
    for n, header, scale in itertools.product([8, 300], [True, False], [1e-9, 1, 1e6]):
        days = pd.date_range("2020-01-01", periods=n, freq="7h")
        for index in (days, np.arange(n), [f"Lot {i}, 'b'" for i in range(n)]):
            series = pd.Series(rng.normal(size=n) * scale, index=index, name="v")
            series[rng.random(n) < 0.15] = NAN
            back = read(series.to_csv(sep=sep, decimal=decimal, header=header))
            assert_array_equal(back, series)
            assert list(back.index) == list(series.index)


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d %H:%M:%S%z", "%d/%m/%Y %H:%M %z", "%d %b %Y %H:%M %z"]
)
@pytest.mark.parametrize(
    ("zone", "hours"), [("Europe/Berlin", 0), ("Asia/Kolkata", 5.5), ("UTC", 0)]
)
def test_offsets_give_the_right_instants_and_no_warning_from_pandas(spelling, zone, hours):
    times = pd.date_range("2024-03-30", periods=9, freq="7h", tz=zone)
    index = read("d,v\n" + "".join(f"{t:{spelling}},7\n" for t in times)).index
    assert list(index) == list(times)
    assert index[0].utcoffset() == pd.Timedelta(hours=hours)


MONTHS = pd.date_range("2019-10-01", periods=30, freq="MS")
TIMES = {
    "date": [f"{day:%Y-%m-%d}" for day in MONTHS],
    "when": [f"{day:%d %b %Y}" for day in MONTHS],
    "Datum": [f"{day:%Y%m%d}" for day in MONTHS],
    "year": range(1990, 2020),
    "step": [*range(20), *range(25, 35)],
    "timestamp": [int(day.timestamp()) for day in MONTHS],
    "t": np.arange(30) / 4,
}
X = np.random.default_rng(1).normal(size=30)


@pytest.mark.parametrize("name", TIMES)
@pytest.mark.parametrize("order", [slice(None, None, -1), X.argsort()], ids=["back", "mixed"])
def test_rows_in_any_order_give_the_sorted_files_result(name, order):
    frame = pd.DataFrame({name: TIMES[name], "v": X})
    found = read(frame.iloc[order].to_csv(index=False))
    pd.testing.assert_series_equal(found, read(frame.to_csv(index=False)))
    assert_array_equal(found, X)


@pytest.mark.parametrize(
    "labels",
    [
        *([f"{day:{s}}" for day in MONTHS] for s in ("%d/%m/%Y", "%m/%d/%Y", "%b-%y")),
        [f"Q{q % 4 + 1} {2010 + q // 4}" for q in range(30)],
        [f"2024-W{week}" for week in range(1, 31)],
        [f"10:{minute:02}" for minute in range(30)],
    ],
)
def test_times_that_stay_text_are_put_oldest_first_too(labels, recwarn):
    series = pd.Series(X, pd.Index(labels, name="when"), name="v")
    for rows in (series, series[::-1]):
        pd.testing.assert_series_equal(read(rows.to_csv()), series)
    assert all("month first" in str(warning.message) for warning in recwarn)


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ("d,v\n2024-01-02,1\n2024-01-01,2\n2024-01-02,3\n2024-01-01,4\n", {}, [2, 4, 1, 3]),
        ("d,v\n2024-01-03,1\n2024-01-01,2\n,3\n2024-01-02,4\n", {}, [2, 3, 4, 1]),
        ("d,v\n2024-01-02,1\n2024-01-01,2\n", {"time": ""}, [1, 2]),
        ("d,v\n2024-01-02,2 s\n2024-01-01,5 ms\n", {}, [5, 2000]),
        ("d,v\n23:00,1\n23:30,2\n00:00,3\n00:30,4\n", {}, [1, 2, 3, 4]),
        ("month,v\n3,1\n4,2\n1,3\n2,4\n", {"columns": "v"}, [1, 2, 3, 4]),
        ("t,v\n0,1\n1,2\n0,3\n1,4\n", {"time": "t"}, [1, 2, 3, 4]),
        ("time,v\n3.1,1\n2.2,2\n5.9,3\n2.4,4\n", {"columns": "v"}, [1, 2, 3, 4]),
    ],
)
def test_sorting_is_stable_and_leaves_alone_what_is_no_time(text, options, values, recwarn):
    assert_array_equal(read(text, **options), values)


def test_sorting_keeps_each_line_number():
    with pytest.raises(ValueError, match="line 2: 'x'"):
        read("d,n\n2024-01-03,x\n2024-01-02,1\n2024-01-01,2\n", header=True, skip_rows=0)


@pytest.mark.parametrize(
    ("index_name", "level_names", "lower"),
    [
        *itertools.product(["date"], [["Price", "Ticker"], None], ["xy", [2023, 2024]]),
        (None, None, "xy"),
    ],
)
def test_columns_of_two_levels(index_name, level_names, lower):
    columns = pd.MultiIndex.from_product([["Close", "Open"], [*lower]], names=level_names)
    frame = pd.DataFrame(np.outer(X, [1, 2, 3, 4]), MONTHS.rename(index_name), columns)
    found = read(frame.to_csv(), columns=f"open {lower[0]}")
    assert_array_equal(found, 3 * X)
    assert (found.name, found.index.name) == (f"Open {lower[0]}", index_name)
    assert list(found.index) == list(MONTHS)
