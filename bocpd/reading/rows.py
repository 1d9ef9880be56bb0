"""Text split into rows of cells, each with its line number."""

import csv
import re
from dataclasses import dataclass
from itertools import chain, islice, repeat

import numpy as np

from .cells import SAMPLE, kind_of
from .options import Options, show

_NO_DELIMITER = "\0"  # decode() lets none through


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
    delimiter = options.delimiter or declared or _find_delimiter(lines, skipped, options)
    if delimiter == " ":
        lines = [" ".join(line.removeprefix("# ").split()) for line in lines]

    numbers = np.arange(len(lines)) + skipped + 1
    if '"' in text:
        cells, widths, ends = _split_quoted(lines, delimiter, skipped)
        numbers = numbers[np.r_[0, ends[:-1]]]
    else:  # the same result, three times sooner
        cells = delimiter.join(lines).split(delimiter)
        widths = np.fromiter(map(str.count, lines, repeat(delimiter)), int, len(lines)) + 1
    starts = np.cumsum(widths) - widths
    if (widths == 1).any():
        filled = np.fromiter(map(bool, map(str.strip, lines)), bool, len(lines))
        widths[(widths == 1) & ~filled[numbers - skipped - 1]] = 0
    return Rows(np.fromiter(cells, object, len(cells)), starts, widths, numbers, delimiter)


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


def _find_delimiter(lines: list[str], skipped: int, options: Options) -> str:
    from clevercsv import Sniffer

    filled = (line[:2000] for line in lines if line.strip())
    head = list(islice(filled, SAMPLE))
    # Titles and footnotes would outvote a short table, and digits mark its rows.
    body = [line for line in head if re.search(r"\d", line) and not line.startswith("# ")] or head
    parted = [line for line in body if re.search(r"[\t;|,]", line)]
    sample = parted if 2 * len(parted) > len(body) else body
    shapes = "\n".join(map(_shape, sample[len(sample) // 4 :][:50]))
    dialect = Sniffer().sniff(shapes + "\n", delimiters=["\t", ";", "|", ","])
    if dialect is None:
        raise ValueError(f"cannot tell what parts the cells of {show(body[-1])}: give --delimiter")
    delimiter = dialect.delimiter
    if delimiter in ("", ",") and _mostly([_spaced(line) for line in body]):
        delimiter = " "
    if delimiter in (",", " ") and _is_bare_column(head, delimiter, lines, skipped, options):
        return _NO_DELIMITER
    return delimiter or _NO_DELIMITER


def _shape(line: str) -> str:
    """Blank out quoted text and backslashes, which the sniffer would try as dialects."""
    return re.sub(r'"[^"]*"|["\'\\~]', "x", line)


def _mostly(flags: list[bool]) -> bool:
    return 2 * sum(flags) > len(flags)


def _spaced(line: str) -> bool:
    """Whether the line is several numbers or dates with only space between them."""
    kinds = [kind_of(word) for word in line.split() if word[0] != "," and word[-1] != ","]
    if "," in line and (len(kinds) < len(line.split()) or "text" in kinds):
        return False
    return len(kinds) > 1 and "number" in kinds[1:] and kinds.count("text") <= len(kinds) // 2


def _is_bare_column(
    head: list[str], mark: str, lines: list[str], skipped: int, options: Options
) -> bool:
    """Whether the mark in lines such as 1,5 or 1 250 lies within one number."""
    numbers = [line.strip() for line in head if kind_of(line) == "number"]
    others = [line for line in head if kind_of(line) == "text" and mark in line]
    if not numbers or any(kind_of(line.rpartition(mark)[2]) == "number" for line in others[3:]):
        return False
    if any(not re.search(r"[^\W\d_]", line) for line in others):
        return False  # cells that make no one number, such as 1,-5
    if options.decimal is not None and options.decimal == mark:
        return True
    above = head[: [line.strip() for line in head].index(numbers[0])]
    named = [line for line in above if kind_of(line) == "text"]
    parts = [number.split(mark) for number in numbers]
    if len({len(part) for part in parts}) > 1 and not (named and mark in named[-1]):
        return True
    if named and len(next(csv.reader(named[-1:], delimiter=mark))) > 1:
        return ", " in named[-1] and all(len(part) == 1 for part in parts)  # "Price, USD"
    first = [int(part[0]) for part in parts if part[0].isdecimal()]
    counts = len(first) == len(parts) >= 5 and set(np.diff(first)) == {1}
    padded = any(re.match(r"0\d", cell) for cell in chain.from_iterable(p[1:] for p in parts))
    if padded or bool(named) != counts:
        return padded or bool(named)
    if options.decimal is not None:
        return True
    at = next(i for i, line in enumerate(lines, skipped + 1) if line.strip() == numbers[0])
    raise ValueError(
        f"line {at}: {show(numbers[0])} may be one number or several columns: give --decimal "
        f"(',' or '.') for one number, or --delimiter {mark!r} for columns"
    )
