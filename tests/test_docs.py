"""Runs the Python blocks of each docs page, top to bottom, in one namespace and an empty folder."""

import re
import sys
from types import ModuleType

import pytest
from trees import ROOT

BLOCK = re.compile(r"^```python\b[^\n]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
    if page.parent.name != "experiments" and BLOCK.search(page.read_text(encoding="utf-8"))
]


def run_page(page, monkeypatch):
    module = ModuleType("docs_page")  # dataclasses and pickle look their module up by name
    monkeypatch.setitem(sys.modules, module.__name__, module)
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        above = "\n" * text.count("\n", 0, block.start(1))  # tracebacks then give the page's line
        exec(compile(above + block[1], page, "exec"), vars(module))
    return module


@pytest.fixture(autouse=True)
def _headless_in_an_empty_folder(tmp_path, monkeypatch):
    import matplotlib.pyplot as plt

    plt.switch_backend("Agg")
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_runs(page, monkeypatch):
    try:
        run_page(page, monkeypatch)
    except ModuleNotFoundError as error:
        if error.name not in ("dask", "distributed", "fast_bocpd"):
            raise
        pytest.skip(f"needs the optional {error.name}")


def test_blocks_share_a_namespace_and_errors_name_their_line(tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text("```python\nx = 0\n```\n```sh\nnot python\n```\n```python\n1 / x\n```\n")
    with pytest.raises(ZeroDivisionError) as caught:
        run_page(page, monkeypatch)
    assert caught.traceback[-1].lineno + 1 == 8
