"""Which rows are the title, the header, the data and the footer."""

import re
from collections import Counter
from itertools import islice

import numpy as np

from .cells import SAMPLE, Kind, column_kind, kind_of, names_time
from .options import Options, warn
from .rows import Rows
from .source import check_width

_TOTAL = re.compile(
    r"(grand |sub)?(totals?|sum|mean|average|avg|median|count|min|max|summe|gesamt|totale|totaal)"
    r"\W*",
    re.I,
)


def find_table(rows: Rows, options: Options) -> tuple[list[str] | None, int, Rows]:
    """Return the header if there is one, the number of columns and the data rows."""
    sample = list(islice(filter(any, map(rows.row, range(len(rows)))), SAMPLE))
    sample = [row for row in sample if {"number", "date"} & set(map(kind_of, row))]
    if not sample:
        raise ValueError(
            f"found no numbers from {rows.describe(0)} on: check --delimiter and --skip-rows"
        )
    width = Counter(map(len, reversed(sample))).most_common(1)[0][0]
    check_width(width)
    kinds = [column_kind(row[j] for row in sample if len(row) == width) for j in range(width)]
    header, start = _find_start(rows, kinds, options)
    names = None if header is None else rows.row(header)
    if names:
        names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes it
        while len(names) > width and not names[-1]:
            names.pop()
        if rows.delimiter == " " and len(names) != width and not options.header:
            header = names = None  # words that do not line up with the columns are a title
    top = start if header is None else header
    title = [i for i in range(top) if any(rows.row(i)) or (width == 1 and header is None)]
    if title:
        more = f" to line {rows.lines[title[-1]]}" if title[1:] else ""
        warn(f"left out {rows.describe(title[0])}{more} above the table: --skip-rows settles it")
    if names and options.skip_rows is None and _is_units(rows, start, kinds):
        warn(f"left out {rows.describe(start)} as a row of units: --skip-rows 0 keeps it")
        start += 1
    body = rows.take(slice(start, _find_end(rows, start, kinds, options)))
    if not len(body):
        raise ValueError("the input has a header but no data rows: check --header/--no-header")
    if names:
        width = len(names)
        check_width(width)
    _check_widths(body, width, kinds)
    return names, width, body


def _typed(row: list[str], kinds: list[Kind]) -> list[Kind]:
    """The kinds of a row's filled cells in the columns of numbers and dates."""
    found = (kind_of(c) for c, k in zip(row, kinds, strict=False) if k in ("number", "date"))
    return [kind for kind in found if kind != "missing"]


def _is_title(row: list[str], kinds: list[Kind]) -> bool:
    """Whether the row is a lone piece of text, where a data row could not have one."""
    if len(kinds) == 1 or not row or any(row[1:]) or kind_of(row[0]) != "text":
        return False
    return len(row) == 1 or kinds[0] != "text"


def _is_units(rows: Rows, i: int, kinds: list[Kind]) -> bool:
    """Whether row i has no time and no number, and stands under a heading such as 'date'."""
    if not 0 < i < len(rows) or len(kinds) == 1 or kinds[0] == "text":
        return False
    row, above = rows.row(i), rows.row(i - 1)
    if len(above) != len(row) or not any(row[1:]) or not above[0] or not names_time(above[0]):
        return False
    return set(_typed(row, kinds)) <= {"text"} and not names_time(row[0] or "-")


def _find_start(rows: Rows, kinds: list[Kind], options: Options) -> tuple[int | None, int]:
    """Return the header's row and the first data row, by climbing from a sure data row."""
    if options.header is not None and options.skip_rows is not None:
        top = next(i for i in range(len(rows)) if rows.widths[i])
        return (top, top + 1) if options.header else (None, 0)
    for start in range(len(rows)):
        row = rows.row(start)
        typed = _typed(row, kinds)
        if typed and "text" not in typed and len(row) >= len(kinds):
            break
    for i in range(start - 1, -1, -1):
        row = rows.row(i)
        typed = _typed(row, kinds)
        if _is_title(row, kinds):
            break
        if set(typed) == {"text"} and not is_garbled(row) and not _is_units(rows, i, kinds):
            if options.header is False:
                return None, i
            if len(kinds) == 1 and _is_prose(row) and not rows.widths[i + 1] and not options.header:
                break  # a title set apart from a bare column
            return _check_header(rows, i, kinds, options), i + 1
        if any(row) or len(row) == len(kinds) == 1:
            start = i

    row = rows.row(start)
    numbered = [str(j) for j in range(len(row) - 1)]  # pandas writes ",0" over a nameless series
    named = len(row) > 1 and names_time(row[0]) and (row[0] != "" or row[1:] == numbered)
    mixed = "text" in _typed(row, kinds)
    named = named and (mixed or row[0] == "" or kinds[0] == "text")
    if named and start + 1 < len(rows) and rows.row(start + 1)[:1] == row[:1]:
        named = False  # "Week 1", "Week 2"
    if options.header or (options.header is None and named):
        return start, start + 1
    if options.header is None and mixed:
        raise ValueError(
            f"{rows.describe(start)} may be a header or a data row: give --header or --no-header"
        )
    return None, start


def _is_prose(row: list[str]) -> bool:
    return bool(re.search(r"^[#*`]|: |(\S+ +){2}", row[0]))


def is_garbled(row: list[str]) -> bool:
    """Whether the row is more like mistyped numbers (1.2.3, <5, #DIV/0!) than names."""
    return all(re.match(r"[-+<>~=.' ]*\d(?!.*[^\W\d_]{3})|#[A-Z/0]+[!?]", cell) for cell in row)


def _check_header(rows: Rows, i: int, kinds: list[Kind], options: Options) -> int:
    """Refuse to guess when the header may be a stray word under the real one."""
    if i == 0 or len(_typed(rows.row(i), kinds)) > 1:
        return i
    above = rows.row(i - 1)
    if len(above) != len(rows.row(i)) or _typed(above, kinds) != ["text"]:
        return i
    if options.skip_rows is not None:
        raise ValueError(f"{rows.describe(i)} is not a data row: correct it, or raise --skip-rows")
    if _is_prose(above):
        return i
    raise ValueError(
        f"{rows.describe(i)} is either the header or a bad value under {rows.describe(i - 1)}: "
        f"give --skip-rows {rows.lines[i] - 1} if it is the header, or correct it"
    )


def _find_end(rows: Rows, start: int, kinds: list[Kind], options: Options) -> int:
    """Return the row after the last data row, which leaves out totals and footnotes."""
    end = len(rows)
    footer = []
    while end > start:
        row = rows.row(end - 1)
        if any(row) or len(row) == len(kinds) == 1:
            apart = end > 1 and not any(rows.row(end - 2))
            if options.skip_footer is not None or not _is_footer(row, kinds, apart):
                break
            footer.append(end - 1)
        end -= 1
    if footer:
        more = f" to line {rows.lines[footer[0]]}" if footer[1:] else ""
        warn(
            f"left out {rows.describe(footer[-1])}{more} as a total or a footnote: "
            "--skip-footer settles it"
        )
    return end


def _is_footer(row: list[str], kinds: list[Kind], apart: bool) -> bool:
    if kind_of(row[0]) != "text":
        return False
    if _TOTAL.fullmatch(row[0]) or _is_title(row, kinds):
        return True
    if re.match(r"[#*] |(source|note)s?:", row[0], re.I):
        return True
    if is_garbled(row[:1]) or {"number", "date"} & set(_typed(row, kinds)):
        return False
    return apart or (_is_prose(row) and kinds[0] != "text")


def _check_widths(body: Rows, width: int, kinds: list[Kind]) -> None:
    """Refuse a row whose cells may have slipped into the wrong columns."""
    needed = max((j + 1 for j, kind in enumerate(kinds) if kind in ("number", "date")), default=1)
    needed = min(needed, width)
    wrong = (body.widths > 0) & ((body.widths < needed) | (body.widths > width))
    for i in np.flatnonzero(wrong).tolist():
        row = body.row(i)
        if not any(row[width:] if len(row) > width else row):
            continue
        if len(row) == 1 and kinds[0] == kind_of(row[0]) == "date":
            continue  # a date with no values is a missing step
        raise ValueError(
            f"{body.describe(i)} has {len(row)} cell{'s' * (len(row) > 1)}, but the table has "
            f"{width}: correct it, or check --delimiter, --skip-rows and --skip-footer"
        )


def settle_blank_rows(body: Rows, labelled: bool, width: int, options: Options) -> Rows:
    """Leave out blank rows, except those that may be empty cells of a table with no labels."""
    if all(map(str.strip, body.column(0))):
        return body
    blank = np.array([not cell.strip() for cell in body.column(0)])
    for i in np.flatnonzero(blank & (body.widths > 1)).tolist():
        blank[i] = not any(body.row(i))
    if not blank.any() or options.blank_rows == "missing":
        return body
    lines = body.widths == 0
    if options.blank_rows == "skip" or labelled:
        return body.take(~blank)
    if width > 1:
        body, doubtful = body.take(~lines), blank[~lines]
    elif lines.sum() > 2 and (lines[1:] != lines[:-1]).all():
        warn("left out the blank line after every value: --blank-rows missing keeps them as steps")
        return body.take(~lines)
    else:
        doubtful = lines
    if doubtful.any():
        warn(
            f"blank rows count as missing steps ({doubtful.sum()}, from line "
            f"{body.lines[doubtful][0]}): give --blank-rows skip or missing to settle it"
        )
    return body
