"""Compressed files, workbooks, Parquet and JSON lines give what plain text gives."""

import gzip
import io
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from commands import FLOW
from numpy.testing import assert_array_equal

from bocpd.reading import ReadingWarning, read_series, source

pytestmark = pytest.mark.filterwarnings("error::bocpd.reading.ReadingWarning")

GAPPY = FLOW.where(np.arange(450) != 7)
TABLE = GAPPY.reset_index()
WRITERS = {
    **{f"csv.{end}": GAPPY.to_csv for end in ("gz", "bz2", "xz", "zip", "tar.gz", "zst")},
    "parquet": GAPPY.to_frame().to_parquet,
    "columns.parquet": TABLE[::-1].to_parquet,
    "xlsx": GAPPY.to_excel,
    "json": lambda path: TABLE.to_json(path, orient="records", indent=1, date_format="iso"),
    "jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True, date_format="iso"),
}
WRITERS["jsonl.gz"] = WRITERS["jsonl"]
PACKAGES = {"zst": "zstandard", "parquet": "pyarrow", "xlsx": "openpyxl"}


def written(ending, folder):
    pytest.importorskip(PACKAGES.get(ending.rpartition(".")[2], "pandas"))
    WRITERS[ending](folder / f"x.{ending}")
    return folder / f"x.{ending}"


def assert_flow(series):
    assert_array_equal(series.to_numpy(), GAPPY.to_numpy(), strict=True)
    assert (list(series.index), series.name) == (list(FLOW.index), "flow")


@pytest.mark.parametrize("ending", WRITERS)
def test_each_format_from_a_path_a_pipe_and_the_commands(ending, cli, tmp_path):
    path = written(ending, tmp_path)
    assert_flow(read_series(path))
    assert_flow(read_series(io.BytesIO(path.read_bytes())))
    assert cli(f"detect {path.name}").out == cli("detect", stdin=GAPPY.to_csv()).out
    alarms = cli(f"watch {path.name}").alarms()
    assert [(a["index"], a["label"][:10]) for a in alarms] == [
        (150, "2024-05-30"),
        (300, "2024-10-27"),
    ]


@pytest.mark.parametrize("ending", WRITERS)
def test_a_file_cut_short_is_refused(ending, tmp_path):
    data = written(ending, tmp_path).read_bytes()
    with pytest.raises(ValueError, match="cannot read"):
        read_series(io.BytesIO(data[: len(data) * 2 // 3 - 3]))


@pytest.mark.parametrize("ending", [name for name in WRITERS if name not in ("json", "jsonl")])
def test_the_limit_applies_after_unpacking(ending, tmp_path, monkeypatch):
    path, flat = written(ending, tmp_path), pd.DataFrame({"v": np.ones(4000)})
    write = {"parquet": flat.to_parquet, "xlsx": flat.to_excel}.get(path.suffix[1:], flat.to_csv)
    write(path)
    monkeypatch.setattr(source, "MAX_BYTES", path.stat().st_size + 1)
    with pytest.raises(ValueError, match="over the limit"):
        read_series(path)


@pytest.mark.parametrize(
    ("ending", "extra"), [("csv.zst", "zstd"), ("parquet",) * 2, ("xlsx", "excel")]
)
def test_a_missing_package_names_the_extra(ending, extra, tmp_path, monkeypatch):
    path = written(ending, tmp_path)
    for name in (PACKAGES[path.suffix[1:]], "pyarrow.parquet"):
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ValueError, match=rf"pip install 'bocpd-workbench\[{extra}\]'"):
        read_series(path)


def test_an_archive_holds_one_file_apart_from_hidden_ones():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("data/", "")
        archive.writestr("data/x.csv.gz", gzip.compress(GAPPY.to_csv().encode()))
        archive.writestr("__MACOSX/data/._x.csv.gz", "\0")
    assert_flow(read_series(io.BytesIO(file.getvalue())))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("y.csv", "1\n")
    with pytest.raises(ValueError, match="holds 2 files"):
        read_series(io.BytesIO(file.getvalue()))


def test_sheets_titles_and_numbers_that_text_would_leave_in_doubt(tmp_path):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(path := tmp_path / "x.xlsx") as book:
        pd.DataFrame(["Read me"]).to_excel(book, sheet_name="Notes", header=False, index=False)
        pd.DataFrame(["Gauge 7"]).to_excel(book, sheet_name="Flow", header=False, index=False)
        GAPPY.to_excel(book, sheet_name="Flow", startrow=2, startcol=0)
        pd.DataFrame({"v": [801, 1.189]}).to_excel(book, sheet_name="Other", index=False)
    with pytest.warns(ReadingWarning) as caught:
        assert_flow(read_series(path))
    assert "read sheet 'Flow'" in str(caught[0].message)
    assert "line 1 ('Gauge 7')" in str(caught[1].message)
    for sheet in ("other", 3):
        assert_array_equal(read_series(path, sheet=sheet), [801, 1.189])
    with pytest.raises(ValueError, match="--sheet: 'Notes', 'Flow', 'Other'"):
        read_series(path, sheet="Rain")


def test_parquet_keeps_a_zone_and_takes_any_numeric_type(tmp_path):
    pytest.importorskip("pyarrow")
    times = pd.date_range("2024-03-30", periods=3, tz="Europe/Berlin")
    columns = {"n": pd.array([1, None, 3]), "took": pd.to_timedelta([1, None, 3], unit="s")}
    pd.DataFrame(columns, times).to_parquet(tmp_path / "x")
    for series in read_series(tmp_path / "x", each=True).values():
        assert_array_equal(series, [1, np.nan, 3])
        assert (list(series.index), str(series.index.tz)) == (list(times), "Europe/Berlin")


def test_json_lines_with_nested_absent_and_reordered_keys():
    text = '{"t": 1, "a": {"b": 0.30000000000000004}}\n\n{"t": 2}\n{"a": {"b": 5}, "t": 3}\n'
    series = read_series(io.BytesIO(text.encode()))
    assert_array_equal(series, [0.1 + 0.2, np.nan, 5])
    assert (series.name, list(series.index)) == ("a.b", [1, 2, 3])
    with pytest.raises(ValueError, match="line 4: 'x'"):
        read_series(io.BytesIO(text.replace("5}", '"x"}').encode()))


@pytest.mark.parametrize("text", [b"[1.5, -2, 3e4]", b"[\n 1.5,\n -2\n]\n"])
def test_a_json_list_of_bare_numbers_is_named_as_such(text):
    with pytest.raises(ValueError, match=r"item 1 of its JSON is .*1\.5.*: give a list of objects"):
        read_series(io.BytesIO(text))
