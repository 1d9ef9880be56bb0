"""Text split into rows of cells. pandas would pad a short row, and keeps no line numbers."""

import csv
import re
from dataclasses import dataclass
from itertools import compress

import numpy as np

from .cells import NUMERIC, SAMPLE, UNIT, kind_of
from .options import Options, show


@dataclass(frozen=True)
class Rows:
    """Row i is cells[starts[i]:starts[i] + widths[i]]. A blank line has one empty cell."""

    cells: np.ndarray
    starts: np.ndarray
    widths: np.ndarray
    lines: np.ndarray
    delimiter: str

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, i: int) -> list[str]:
        return [cell.strip() for cell in self.cells[self.starts[i] :][: self.widths[i]]]

    def describe(self, i: int, last: int = 0) -> str:
        more = f" to line {self.lines[last]}" if last > i else ""
        return f"line {self.lines[i]} ({show(self.delimiter.join(self[i]))}){more}"

    def column(self, j: int) -> np.ndarray:
        cells = self.cells.take(self.starts + j, mode="clip")
        cells[self.widths <= j] = ""
        return cells

    def take(self, at: slice | np.ndarray) -> "Rows":
        return Rows(self.cells, self.starts[at], self.widths[at], self.lines[at], self.delimiter)


def split_rows(text: str, first: int, mark: str) -> Rows:
    """The rows of `text`, which begins at line `first` and has no line feed at its end."""
    if mark == " ":
        text = "\n".join([" ".join(line.removeprefix("# ").split()) for line in text.split("\n")])
    if 0 < (end := text.rfind('"') + 2) - 1 < 2**16:  # as in a quoted header, which needs no csv
        other = f"[^{re.escape(mark)}\n]"
        bare = re.sub(f'(?<!{other})"((?:(?!"){other})+)"(?!{other})', r"\1", text[:end])
        text = text if '"' in bare else bare + text[end:]
    if '"' in text or not mark.isascii():
        lines = [line.rstrip(" ") + "\n" for line in text.split("\n")]
        reader = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=True)
        cells, sizes, ends = list[str](), [], [0]
        try:
            for row in reader:
                cells += ["NA"] if row == [""] else row or [""]  # "" is a value, and no blank line
                sizes.append(len(row) or 1)
                ends.append(reader.line_num)
        except csv.Error as error:
            place = f"line {first + ends[-1]} ({show(lines[ends[-1]])})"
            raise ValueError(f"{place} has a stray quote or a huge cell: {error}") from error
        widths, at = np.array(sizes), np.array(ends[:-1])
    else:  # the same result, several times sooner
        cells = text.replace("\n", mark).split(mark)
        codes = np.frombuffer(f"\n{text}\n".encode(errors="replace"), np.uint8)
        marks = codes[np.flatnonzero((codes == ord("\n")) | (codes == ord(mark)))]
        widths = np.diff(np.flatnonzero(marks == ord("\n")))
        at = np.arange(len(widths))
    starts = np.cumsum(widths) - widths
    return Rows(np.fromiter(cells, object, len(cells)), starts, widths, first + at, mark)


def find_delimiter(text: str, first: int, options: Options) -> str:
    """The mark that leaves the most numbers and dates. Sniffers part Jan 3, 2024;1,5 at commas."""
    lines = [line[:2000] for line in text.split("\n", 5 * SAMPLE)[: 5 * SAMPLE]]
    head = [re.sub(r'"[^"]*"', "x", line) for line in lines if line.strip()][:SAMPLE]
    # Titles and footnotes would outvote a short table, and digits mark its rows.
    body = [line for line in head if re.search(r"\d", line) and not line.startswith("# ")] or head
    marks = [mark for mark in "\t;|," if 2 * sum(mark in line for line in body) >= len(body)]
    cut = {mark: [line.split(mark) for line in body if mark in line] for mark in marks}
    typed = {m: [sum(kind_of(c) != "text" for c in row) for row in cut[m]] for m in marks}
    # The median, so that no title or footnote breaks a tie, which the comma must lose.
    mark = max(marks, key=lambda mark: np.median(typed[mark]), default=",")
    if mark == "," and 2 * sum(map(_is_spaced, body)) > len(body):
        mark = " "
    bare = not (marks or mark == " ") or (mark in ", " and _is_bare_column(head, mark, options))
    if bare is None:
        at, line = next((i, x) for i, x in enumerate(lines, first) if kind_of(x) in NUMERIC)
        remedy = f"give --decimal (',' or '.') for one number, or --delimiter {mark!r} for columns"
        raise ValueError(f"line {at}: {show(line)} may be one number or several columns: {remedy}")
    return "\0" if bare else mark  # no text holds NUL


def _is_spaced(line: str) -> bool:
    """Whether the line is several numbers or dates with only space between them."""
    words = re.sub(rf"(?<=:\d\d) (?=[-+]\d{{4}})|(?<=\d){UNIT}$", "", line).split()  # +0100, or ms
    kinds = [kind_of(word) for word in words]
    if "," in line and ("text" in kinds or any("," in (word[0], word[-1]) for word in words)):
        return False
    return bool({*NUMERIC, "missing"} & {*kinds[1:]}) and kinds.count("text") <= len(kinds) // 2


def _is_bare_column(head: list[str], mark: str, options: Options) -> bool | None:
    """Whether the mark in lines such as 1,5 or 1 250 lies within one number. None: unknown."""
    kinds = [kind_of(line).replace("measure", "number") for line in head]
    cut = [re.sub(f"(?<=\\d){UNIT}$", "", line.strip()).split(mark) for line in head]
    numbers, texts = ([*compress(cut, map(k.__eq__, kinds))] for k in ("number", "text"))
    parted = [cells for cells in texts if len(cells) > 1]
    typed = any("text" not in map(kind_of, cells) for cells in parted)
    if not numbers or len(parted) > max(len(numbers), 3) or typed:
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
    if counts != named or padded or (uneven and not names):
        return named or not counts
    if options.decimal is not None:  # the mark is not the decimal one, so it may part thousands
        return all(re.match(r"\d{3}", cells[-1]) for cells in numbers if cells[1:])
    return None
