"""Rows from a pipe, as they arrive. The first lines settle the layout, so it never depends on how
the bytes happen to be grouped."""

import codecs
import csv
import io
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from .cells import MISSING, Kind, kind_of
from .choosing import choose
from .column import Column
from .layout import is_garbled
from .options import Options, show, warn
from .values import decimal_shown, parse_values

LONGEST_LINE = 2**17
_CHUNK = 2**16


@dataclass(frozen=True)
class Batch:
    """The steps that have arrived, with the line and the time label of each."""

    values: np.ndarray
    lines: Sequence[int]
    labels: list[str | None]


def _lines(read: Callable[[int], bytes], encoding: str) -> Iterator[list[str]]:
    try:
        b"1".decode(encoding, "replace")  # refuses unknown codecs, and those not for text
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"--encoding {encoding!r} does not fit: {error}") from error
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), True)
    rest, data = "", b"more"
    while data:
        data = read(_CHUNK)
        *lines, rest = (rest + decoder.decode(data, not data)).replace("\ufeff", "").split("\n")
        yield lines + [rest] * bool(rest and not data)
        if len(rest) > LONGEST_LINE:
            raise ValueError(f"a line is over {LONGEST_LINE:,} characters: put one step on each")


class StreamReader:
    """Reads one step a line. The arguments are those of `read_series`."""

    def __init__(self, columns: Sequence[str], time: str | None, options: Options) -> None:
        self.wanted, self.time, self.options = columns, time, options
        self.delimiter, self.blank_rows = options.delimiter, options.blank_rows
        self.decimal, self.line, self.width = options.decimal, 0, 0
        self.header: str | None = None
        self.columns: list[Column] = []
        self.label: Column | None = None

    def batches(self, read: Callable[[int], bytes]) -> Iterator[Batch]:
        """`read(n)` gives up to `n` bytes. A bad line raises only after the steps before it."""
        for lines in _lines(read, self.options.encoding or "utf-8"):
            if batch := self._plain(lines):
                yield batch
                continue
            values: list[float] = []
            numbers: list[int] = []
            labels: list[str | None] = []
            fault = None
            try:
                for self.line, text in enumerate(lines, self.line + 1):  # noqa: B020
                    if cells := self._cells(text):
                        values += [self._number(cells[c.number - 1], c) for c in self.columns]
                        numbers.append(self.line)
                        labels.append(cells[self.label.number - 1].strip() if self.label else None)
            except ValueError as error:
                fault = error
            if numbers:
                shape = (-1, len(self.columns)) if self.columns[1:] else (-1,)
                yield Batch(np.reshape(values, shape), numbers, labels)
            if fault:
                raise fault
        if self.header and not self.columns:
            warn(f"no data rows came after the header, {show(self.header)}")

    def _plain(self, lines: list[str]) -> Batch | None:
        """The quick way, for even rows with no quotes and plain numbers."""
        mark, width = self.delimiter, self.width
        if not (self.columns and mark) or mark == " " or self.decimal == ",":
            return None
        text = mark.join(lines)
        if '"' in text or set(map(str.count, lines, repeat(mark))) != {width - 1}:
            return None
        cells = text.split(mark)
        chosen = [cells[c.number - 1 :: width] for c in self.columns]
        try:
            values = np.array(chosen, dtype=object).astype(float)
        except ValueError:
            return None
        if np.isinf(values).any() or any("_" in "".join(column) for column in chosen):
            return None
        labels: list[str | None] = [None] * len(lines)
        if self.label:
            labels = [*map(str.strip, cells[self.label.number - 1 :: width])]
        first, self.line = self.line + 1, self.line + len(lines)
        return Batch(values.T if chosen[1:] else values[0], range(first, self.line + 1), labels)

    def _cells(self, text: str) -> list[str] | None:
        """A data row's cells, or `None` for any other line."""
        if not self.columns:
            return self._begin(text)
        if not text.strip():
            return self._blank()
        cells = self._split(text)
        if len(cells) != self.width:
            raise self._misfit(text, cells)
        return cells

    def _misfit(self, text: str, cells: list[str]) -> ValueError:
        return ValueError(
            f"line {self.line} ({show(text)}) has {len(cells)} cell{'s' * (len(cells) > 1)}, not "
            f"{self.width}: correct it, or check --delimiter, --decimal, --header and --skip-rows"
        )

    def _split(self, text: str) -> list[str]:
        if '"' not in text:
            return text.split(None if self.delimiter == " " else self.delimiter)
        rows = csv.reader([text.strip(" ")], delimiter=self.delimiter or ",", skipinitialspace=True)
        try:
            return next(rows)
        except csv.Error as error:
            raise ValueError(f"line {self.line} ({show(text)}) cannot be split: {error}") from error

    def _blank(self) -> list[str] | None:
        if self.blank_rows is None:
            self.blank_rows = "missing" if self.width == 1 else "skip"
            if self.width == 1:
                warn(
                    f"blank rows count as missing steps, from line {self.line}: "
                    "give --blank-rows skip or missing to settle it"
                )
        return [""] * self.width if self.blank_rows == "missing" else None

    def _begin(self, text: str) -> list[str] | None:
        """Take in the header, or choose the columns by the first data row."""
        if self.line <= (self.options.skip_rows or 0):
            return None
        if not text.strip():
            warn(f"left out blank line {self.line} above the data: --skip-rows settles it")
            return None
        self.delimiter = self.options.delimiter or self._mark(text)
        cells = self._split(text)
        if self.header is None and self._is_header(cells):
            self.header = text
            return None
        names = [f"column {j + 1}" for j in range(len(cells))]
        if self.header:
            names = [name.strip() for name in self._split(self.header.removeprefix("# "))]
        self.width = len(names)
        if len(cells) != self.width:
            raise self._misfit(text, cells)
        table = []
        for j, cell in enumerate(cells):
            kind = kind_of(cell)
            # An empty cell may be a gap in the values, but not after a trailing delimiter.
            trailing = j == self.width - 1 and not names[j]
            kind = "number" if (kind == "missing" and not trailing) or self.width == 1 else kind
            table.append(self._column(j + 1, names[j], kind, cell))
        self.columns, self.label = choose(table, self.wanted, self.time)
        return cells

    def _mark(self, text: str) -> str:
        """The first delimiter that the line and any header share. NUL stands for none."""
        lines = [line.strip(" ") for line in (text, self.header) if line]
        marks = (mark for mark in "\t;|, " if all(mark in line for line in lines))
        return next((mark for mark in marks if mark != self.decimal), "\0")

    def _is_header(self, cells: list[str]) -> bool:
        if self.options.header is not None:
            return self.options.header
        return set(map(kind_of, cells)) - {"missing"} == {"text"} and not is_garbled(cells)

    def _column(self, number: int, name: str, kind: Kind, cell: str) -> Column:
        return Column(number, name, kind, np.array([cell], dtype=object), np.array([self.line]))

    def _number(self, cell: str, column: Column) -> float:
        decimal = self.decimal
        if decimal != "," or "." not in cell:
            try:
                value = float(cell.replace(",", ".") if decimal == "," else cell)
                if "_" not in cell and not math.isinf(value):
                    return value
            except ValueError:
                pass
        if cell.strip().lower() in MISSING:
            return math.nan
        alone = self._column(column.number, column.name, "number", cell)
        value = float(parse_values(alone, decimal, None)[0])
        self.decimal = decimal or decimal_shown([alone])
        return value
