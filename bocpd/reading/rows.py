"""Text split into rows of cells, each with its line number."""

import csv
import re
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from .delimiter import find_delimiter
from .options import Options, show


@dataclass(frozen=True)
class Rows:
    """Row i is cells[starts[i]:starts[i] + widths[i]]. A blank line has width 0."""

    cells: np.ndarray
    starts: np.ndarray
    widths: np.ndarray
    lines: np.ndarray
    delimiter: str

    def __len__(self) -> int:
        return len(self.starts)

    def row(self, i: int) -> list[str]:
        return [cell.strip() for cell in self.cells[self.starts[i] :][: self.widths[i]]]

    def describe(self, i: int) -> str:
        return f"line {self.lines[i]} ({show(self.delimiter.join(self.row(i)))})"

    def column(self, j: int) -> np.ndarray:
        """The cells of column j, empty where a row ends before it."""
        cells = self.cells.take(self.starts + j, mode="clip")
        cells[self.widths <= j] = ""
        return cells

    def take(self, index: slice | np.ndarray) -> "Rows":
        return Rows(
            self.cells, self.starts[index], self.widths[index], self.lines[index], self.delimiter
        )


def split_rows(text: str, options: Options) -> Rows:
    lines = text.rstrip("\n").split("\n")
    skipped = options.skip_rows or 0
    lines = lines[skipped : max(len(lines) - (options.skip_footer or 0), 0)]
    declared = None
    if lines and (hint := re.fullmatch(r'"?sep=(.)"?', lines[0])):  # Excel's own hint
        declared, lines, skipped = hint[1], lines[1:], skipped + 1
    if not any(map(str.strip, lines)):
        raise ValueError("the input has no data rows")
    delimiter = options.delimiter or declared or find_delimiter(lines, skipped, options)
    if delimiter == " ":
        lines = [" ".join(line.removeprefix("# ").split()) for line in lines]

    numbers = np.arange(len(lines)) + skipped + 1
    joined = _without_quotes("\n".join(lines), delimiter)
    if joined is None:
        cells, widths, ends = _split_quoted(lines, delimiter, skipped)
        numbers = numbers[np.r_[0, ends[:-1]]]
    else:  # the same result, three times sooner
        cells = joined.replace("\n", delimiter).split(delimiter)
        widths = np.fromiter(map(str.count, lines, repeat(delimiter)), int, len(lines)) + 1
    starts = np.cumsum(widths) - widths
    if (widths == 1).any():
        filled = np.fromiter(map(bool, map(str.strip, lines)), bool, len(lines))
        widths[(widths == 1) & ~filled[numbers - skipped - 1]] = 0
    return Rows(np.fromiter(cells, object, len(cells)), starts, widths, numbers, delimiter)


def _without_quotes(text: str, delimiter: str) -> str | None:
    """The text less its quotes, if each pair only wraps a whole cell and so protects nothing."""
    parts = text.split('"')
    pairs, inside = len(parts) // 2, "".join(parts[1::2])
    if not pairs:
        return text
    if len(parts) % 2 == 0 or delimiter in inside or "\n" in inside:
        return None
    head = f"\n{text[: len(text) - len(parts[-1]) + 1]}\n".replace(delimiter, "\n")
    return "".join(parts) if head.count('\n"') == head.count('"\n') == pairs else None


def _split_quoted(
    lines: list[str], delimiter: str, skipped: int
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return all cells, each row's width, and the count of lines read at each row's end."""
    ended = (line.rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    cells: list[str] = []
    widths, ends = [], [0]
    try:
        for row in reader:
            cells += row
            widths.append(len(row))
            ends.append(reader.line_num)
    except csv.Error as error:
        raise ValueError(
            f"line {skipped + ends[-1] + 1} ({show(lines[ends[-1]])}) has a misplaced quote or "
            f"too long a cell ({error}): correct it, or give --delimiter or --skip-rows"
        ) from error
    return cells, np.array(widths), np.array(ends[1:])
