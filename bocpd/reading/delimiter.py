"""Which character parts the cells, when a comma or a space may also lie within a number.

csv.Sniffer, CleverCSV and DuckDB look for even rows, and so part Jan 3, 2024;1,5 at its commas or
stumble on a footnote.
"""

import re
from itertools import islice

import numpy as np

from .cells import SAMPLE, kind_of
from .options import Options, show

_NO_DELIMITER = "\0"  # decode() lets none through
_QUOTED = re.compile(r'"[^"]*"')


def find_delimiter(lines: list[str], skipped: int, options: Options) -> str:
    """Of the marks that part most rows, the one that leaves the most numbers and dates."""
    filled = (line[:2000] for line in lines if line.strip())
    head = [_QUOTED.sub("x", line) for line in islice(filled, SAMPLE)]
    # Titles and footnotes would outvote a short table, and digits mark its rows.
    body = [line for line in head if re.search(r"\d", line) and not line.startswith("# ")] or head
    marks = [mark for mark in "\t;|," if 2 * sum(mark in line for line in body) >= len(body)]
    mark = max(marks, key=lambda mark: _typed_count(body, mark), default=",")
    if mark == "," and 2 * sum(map(_is_spaced, body)) > len(body):
        mark = " "
    elif not marks:
        return _NO_DELIMITER
    bare = _is_bare_column(head, mark, options) if mark in ", " else False
    if bare is None:
        at, line = next((i, x) for i, x in enumerate(lines, skipped + 1) if kind_of(x) == "number")
        raise ValueError(
            f"line {at}: {show(line)} may be one number or several columns: give --decimal "
            f"(',' or '.') for one number, or --delimiter {mark!r} for columns"
        )
    return _NO_DELIMITER if bare else mark


def _typed_count(lines: list[str], mark: str) -> float:
    """The median, so that no title or footnote breaks a tie, which the comma must lose."""
    rows = [line.split(mark) for line in lines if mark in line]
    return float(np.median([sum(kind_of(cell) != "text" for cell in row) for row in rows]))


def _is_spaced(line: str) -> bool:
    """Whether the line is several numbers or dates with only space between them."""
    words = line.split()
    kinds = [kind_of(word) for word in words]
    if "," in line and ("text" in kinds or any("," in (word[0], word[-1]) for word in words)):
        return False
    return bool({"number", "missing"} & set(kinds[1:])) and kinds.count("text") <= len(kinds) // 2


def _is_bare_column(head: list[str], mark: str, options: Options) -> bool | None:
    """Whether the mark in lines such as 1,5 or 1 250 lies within one number. None: unknown."""
    kinds = [kind_of(line) for line in head]
    if "number" not in kinds:
        return False
    numbers = [x.strip().split(mark) for x, k in zip(head, kinds, strict=True) if k == "number"]
    texts = [x.strip().split(mark) for x, k in zip(head, kinds, strict=True) if k == "text"]
    parted = [cells for cells in texts if len(cells) > 1]
    if len(parted) > max(len(numbers), 3) or any("text" not in map(kind_of, c) for c in parted):
        return False  # rows that make no one number, such as 1,-5
    if options.decimal == mark or not any(cells[1:] for cells in numbers):
        return True
    names = texts[: kinds[: kinds.index("number")].count("text")][-1:]
    # "t,v" heads two columns, but "Price, USD" may head one.
    if names and names[0][1:] and not names[0][1].startswith(" "):
        return False
    named = bool(names) and not names[0][1:]
    first = [int(cells[0]) for cells in numbers if cells[0].isdecimal()]
    counts = len(first) == len(numbers) >= 5 and set(np.diff(first)) == {1}
    uneven = len(set(map(len, numbers))) > 1
    padded = any(re.match(r"0\d", cell) for cells in numbers for cell in cells[1:])
    if counts and not named:
        return False
    if padded or (named and not counts) or (uneven and not names):
        return True
    if options.decimal is not None:  # the mark is not the decimal one, so it may part thousands
        return all(re.match(r"\d{3}", cells[-1]) for cells in numbers if cells[1:])
    return None
