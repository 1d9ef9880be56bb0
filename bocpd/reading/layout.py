"""Which rows are the title, the header, the data and the footer."""

import re
from collections import Counter
from itertools import islice, takewhile

import numpy as np

from .cells import HASH, SAMPLE, TYPED, Column, Kind, column_kind, kind_of, names_time
from .options import Options
from .rows import Rows, find_delimiter, split_rows
from .source import check_width
from .units import scale_of

_TOTAL = r"(grand |sub)?(totals?|sum|mean|average|avg|median|count|min|max|summe|gesamt|totaa?le?)"
_PROSE = re.compile(r"^[#*`]|: |(\S+ +){2}")
_GARBLED = re.compile(r"[-+<>~=.' ]*\d(?!.*[^\W\d_]{3})|#[A-Z/0]+[!?]")  # 1.2.3, <5, #DIV/0!
_RULE = re.compile(r"[-+|: ]*---[-+|: ]*")


def _without_rules(rows: Rows) -> Rows:
    """Leave out the lines that Markdown and database shells draw around a header."""
    top = takewhile(lambda i: TYPED.isdisjoint(map(kind_of, rows[i])), range(min(len(rows), 9)))
    rules = [i for i in top if _RULE.fullmatch("".join(rows[i]))]
    return rows.take(np.delete(np.arange(len(rows)), rules)) if 0 < len(rules) < len(rows) else rows


class TextTable:
    """What the top of a text shows about its table. `body` holds the rows below the header."""

    def __init__(self, text: str, options: Options) -> None:
        self.options, line = options, (options.skip_rows or 0) + 1
        text, mark = "".join(text.split("\n", line - 1)[line - 1 :]), options.delimiter
        if hint := re.match(r'"?sep=(.)"?\n', text):  # Excel's own hint
            mark, text, line = mark or hint[1], text[hint.end() :], line + 1
        if not text or text.isspace():
            raise ValueError("the input has no data rows")
        rows = _without_rules(split_rows(text, line, mark or find_delimiter(text, line, options)))
        top = list(islice(filter(any, map(rows.__getitem__, range(len(rows)))), SAMPLE))
        sample = [r for r in top if not TYPED.isdisjoint(map(kind_of, r)) or HASH.fullmatch(r[0])]
        if words := options.labelled and len(sample) < len(top) / 2:
            sample = top
        if not (sample := sample or [row for row in top if kind_of(row[-1] or "x") == "missing"]):
            if len(top) == 1 and rows.delimiter not in " \0":
                raise ValueError(f"the input has no data rows after {rows.describe(0)}")
            remedy = "cut the values out of the text, or check --delimiter and --skip-rows"
            raise ValueError(f"found no numbers from {rows.describe(0)} on: {remedy}")
        widths = Counter(map(len, reversed(sample)))
        width = check_width(max(widths, key=lambda n: (widths[n], n > 1)))
        sample = [row for row in sample if len(row) == width]
        self.kinds: list[Kind] = [column_kind(cells) for cells in zip(*sample, strict=True)]
        if not (TYPED & set(self.kinds) or words):  # a stream may open with missing steps
            self.kinds[-1] = "number"
        self.firsts, self.units = Counter(row[0] for row in sample), dict[int, str]()
        if words and not TYPED & set(self.kinds):
            names, start = self._header_of_words(rows, sample)
        else:
            names, start = self._find_levels(rows) or self._find_header(rows)
        self.names = names or [f"column {j + 1}" for j in range(width)]
        self.found: list[Kind] = ["missing"] * check_width(len(self.names))
        self.body = rows.take(slice(start, None))

    def typed(self, row: list[str]) -> list[Kind]:
        """The kinds of a row's filled cells in the columns of numbers and dates."""
        pairs = [(kind_of(c), k) for c, k in zip(row, self.kinds, strict=False) if k in TYPED]
        return ["text" if a == "measure" != b else a for a, b in pairs if a != "missing"]

    def _is_data(self, row: list[str]) -> bool:
        return "text" not in (self.typed(row) or ["text"]) and len(row) >= len(self.kinds)

    def _is_title(self, row: list[str]) -> bool:
        """Whether the row is a lone piece of text, where a data row could not have one."""
        lone = len(self.kinds) > 1 and not any(row[1:]) and kind_of(row[0]) in ("text", "measure")
        return lone and (len(row) == 1 or self.kinds[0] != "text")

    def _is_units(self, rows: Rows, i: int) -> bool:
        """Whether row i has no time and no number, and stands under a heading such as 'date'."""
        if not 0 < i < len(rows) or not any((row := rows[i])[1:]) or len(row) != len(rows[i - 1]):
            return False
        under = any(names_time(a or "-") and not b for a, b in zip(rows[i - 1], row, strict=True))
        under |= self.kinds[0] != "text" and names_time(rows[i - 1][0] or "-")
        plain = (re.fullmatch(r"[(\[].+[)\]]", c) or any(map(scale_of, c.split("/"))) for c in row)
        under |= not row[0] and all(rows[i - 1]) and bool(self.typed(row)) and any(plain)
        return under and set(self.typed(row)) <= {"text"} and not names_time(row[0] or "-")

    def _header_of_words(self, rows: Rows, sample: list[list[str]]) -> tuple[list[str], int]:
        """In a table with no numbers, a name is a word that does not come again below itself."""
        start = next(i for i in range(len(rows)) if any(rows[i]))
        top, header = rows[start], self.options.header
        if header is None:
            header = not any(a == b for row in sample[1:] for a, b in zip(top, row, strict=False))
            named = {*map(str.lower, top)} & {str(key).lower() for key in self.options.columns}
            if header and len(sample) < SAMPLE / 4 and not named:
                doubt = "may be a header or a data row: give --header or --no-header"
                raise ValueError(f"{rows.describe(start)} {doubt}")
        return top * header, start + header

    def _find_levels(self, rows: Rows) -> tuple[list[str], int] | None:
        """pandas writes a row for each level of the columns, then any name that the index has."""
        top, width = [rows[i] for i in range(min(len(rows), 6))], len(self.kinds)
        full = [len(r) == width > 1 and all(r[1:]) and kind_of(r[0]) not in TYPED for r in top]
        if (depth := [*full, False].index(False)) not in range(2, len(top)):
            return None
        name, *rest = top[depth]
        named = bool(rest) and not any(rest) and kind_of(name) == "text"
        named = named and (self.kinds[0] != "text" or not any(map(self._is_data, top[:depth])))
        if not named and any(row[0] or self._is_data(row) for row in top[:depth]):
            return None
        levels = zip(*(row[1:] for row in top[:depth]), strict=True)
        return [name * named, *map(" ".join, levels)], depth + named

    def _find_header(self, rows: Rows) -> tuple[list[str], int]:
        """Return any names and the first data row, and tell of the other rows above that."""
        options, width = self.options, len(self.kinds)
        start, headed = self._find_start(rows)
        names = [rows[start][0].removeprefix("# "), *rows[start][1:]] * headed  # numpy.savetxt's #
        while len(names) > width and not names[-1]:
            names.pop()
        if headed and rows.delimiter == " " and len(names) != width and not options.header:
            names, start = [], start + 1  # words that do not line up with the columns are a title
        if title := [i for i in range(start) if any(rows[i]) or (width == 1 and not names)]:
            place = rows.describe(title[0], title[-1])
            options.warn(f"left out {place}", "above the table: --skip-rows settles it")
        if units := bool(names) and options.skip_rows is None and self._is_units(rows, start + 1):
            options.warn(f"left out {rows.describe(start + 1)}", "as units: --skip-rows 0 keeps it")
            self.units = {j: cell.strip("()[] -") for j, cell in enumerate(rows[start + 1])}
        return names, start + bool(names) + units

    def _find_start(self, rows: Rows) -> tuple[int, bool]:
        """Return the table's first row and whether it is a header, by climbing from a data row."""
        header, kinds = self.options.header, self.kinds
        if header is not None and self.options.skip_rows is not None:
            return next(i for i in range(len(rows)) if rows[i] != [""] or not header), header
        start = next((i for i in range(len(rows)) if self._is_data(rows[i])), len(rows) - 1)
        if start > 2 and all("text" in self.typed(rows[start - k]) for k in range(3)):
            remedy = "write each value like 1.5 or 15 ms, or check --delimiter"
            raise ValueError(f"found no numbers in rows such as {rows.describe(start)}: {remedy}")
        for i in range(start - 1, -1, -1):
            if self._is_title(row := rows[i]):
                break
            words = set(self.typed(row)) == {"text"} and not all(map(_GARBLED.match, row))
            if words and not self._is_units(rows, i):
                apart = len(kinds) == 1 and _PROSE.search(row[0]) and not rows[i + 1][0]
                if apart and header is None:
                    break  # a title above a bare column
                return i, header is not False and self._check_header(rows, i)
            start = i if any(row) else start
        row = rows[start]
        numbered = [str(j) for j in range(len(row) - 1)]  # pandas writes ",0" over a bare series
        named = len(row) > 1 and names_time(row[0]) and (row[0] != "" or row[1:] == numbered)
        mixed = "text" in self.typed(row)
        named = named and (mixed or row[0] == "" or kinds[0] == "text") and self.firsts[row[0]] < 2
        if header is None and mixed and not named:
            place = rows.describe(start)
            raise ValueError(f"{place} may be a header or a data row: give --header or --no-header")
        return start, named if header is None else header

    def _check_header(self, rows: Rows, i: int) -> bool:
        """Refuse to guess when the header may be a stray word under the real one."""
        above = rows[i - 1] if i and len(rows[i - 1]) == len(rows[i]) else []
        stray = self.typed(above) == self.typed(rows[i]) == ["text"]
        if stray and (self.options.skip_rows is not None or not _PROSE.search(above[0])):
            remedy = f"give --skip-rows {rows.lines[i] - 1} if it is the header, or correct it"
            raise ValueError(f"{rows.describe(i)} may be a bad value under a header: {remedy}")
        return True

    def find_end(self, rows: Rows, final: bool) -> int:
        """Return the row after the last data row. If `final`, tell of totals and footnotes."""
        end = len(rows)
        while end and (not any(rows[end - 1]) or self._is_footer(rows, end - 1)):
            end -= 1
        if final and (footer := [i for i in range(end, len(rows)) if any(rows[i])]):
            place = f"left out {rows.describe(footer[0], footer[-1])}"
            self.options.warn(place, "as a total or a footnote: --skip-footer settles it")
        return end

    def _is_footer(self, rows: Rows, i: int) -> bool:
        if self.options.skip_footer is not None:
            return False
        if kind_of((row := rows[i])[0]) != "text":
            return bool(re.fullmatch(r"\(\d+ rows?\)", row[0]))  # from psql
        if re.fullmatch(_TOTAL + r"\W*", row[0], re.I):  # unless it names a series of a long table
            return "date" not in self.typed(row) and self.firsts[row[0]] < 2
        if self._is_title(row) or re.match(r"[#*] |(source|note)s?:", row[0], re.I):
            return True
        prose = self.kinds[0] != "text" and bool(_PROSE.search(row[0]))
        apart = i > 0 and not any(rows[i - 1])
        return (prose or apart) and not (_GARBLED.match(row[0]) or TYPED & set(self.typed(row)))

    def columns(self, rows: Rows, checked: bool = True) -> list[Column]:
        """The columns of some data rows. Refuse a row whose cells may have slipped."""
        rows, width = self._without_blanks(rows), len(self.names)
        needed = max((j for j, k in enumerate(self.kinds[:width], 1) if k in TYPED), default=1)
        for i in np.flatnonzero((rows.widths < needed) | (rows.widths > width)).tolist():
            gap = len(row := rows[i]) == 1 and self.kinds[0] == kind_of(row[0]) == "date"
            if any(row[width:] if len(row) > width else row) and checked and not gap:
                fault = f"has {len(row)} cell{'s' * (len(row) > 1)}, not {width}: correct it"
                raise ValueError(f"{rows.describe(i)} {fault}, or check --delimiter")
        cells, now = [rows.column(j) for j in range(width)], self.found
        now[:] = [column_kind(cells[j]) if k == "missing" else k for j, k in enumerate(now)]
        return [
            Column(j + 1, name, now[j], cells[j], rows.lines, unit=self.units.get(j, ""))
            for j, name in enumerate(self.names)
        ]

    def _without_blanks(self, rows: Rows) -> Rows:
        """Leave out a repeated header, and blank rows unless they may be missing steps."""
        first, options, wide = rows.column(0).tolist(), self.options, len(self.names) > 1
        spaces = (rows.widths == 1).any() and not all(map(str.strip, first))
        if (name := self.names[0]) in first and not self._is_data(self.names):  # as in joined files
            kept = np.array([x != name or rows[i] != self.names for i, x in enumerate(first)])
            first = (rows := rows.take(kept)).column(0).tolist()
        if (all(first) and not spaces) or options.blank_rows == "missing":
            return rows
        blank = np.array([not (cell.strip() or any(rows[i])) for i, cell in enumerate(first)])
        labelled = wide and (names_time(self.names[0]) or {"date", "text"} & set(self.kinds))
        if self.found == ["missing"] and blank.sum() > 2 and (blank[1:] != blank[:-1]).all():
            options.blank_rows = "skip"
            options.warn("left out", "the blank line after every value: --blank-rows settles it")
        gone = blank if options.blank_rows or labelled else blank & (rows.widths == 1) & wide
        if (kept := blank & ~gone).any():
            doubt = "count as missing steps: give --blank-rows skip or missing to settle it"
            options.warn(f"blank rows, from line {rows.lines[kept][0]},", doubt)
        return rows.take(~gone)
