"""A column as floats, under one decimal mark and one unit, or as the codes of categories."""

import re
from contextlib import suppress
from itertools import repeat
from typing import Any
from unicodedata import normalize

import numpy as np

from .cells import CURRENCIES, GROUPING, MISSING, SAMPLE, TRUTH, UNIT, Column
from .options import Options, show
from .units import scale_of

_GROUPED = r"[1-9]\d{0,2}(?:G\d{3})+|[1-9]\d?(?:G\d\d)+G\d{3}"  # by thousands, or by lakhs
_FORM = rf"[-+]?(?:(?:\d+|{_GROUPED})(?:D\d*)?|D\d+)(?:[eE][-+]?\d+)?|nan"
_MARKS = {d: _FORM.replace("D", f"[{d}]").replace("G", f"[{g}{GROUPING}]") for d, g in (".,", ",.")}
_CONVENTIONS = {mark: re.compile(form) for mark, form in _MARKS.items()}
_DOUBTFUL = r"[^\S\n]*[-+]?[1-9]\d{0,2}[.,]\d{3}[^\S\n]*(?=\n)"
_SPELLINGS = MISSING | {word.upper() for word in MISSING}
_NO_CATEGORY = MISSING - {"none", "nil"}
MOST_LABELS = 1024
_SIGN = f"[%{CURRENCIES}]"
_UNIT = re.compile(rf"(?<![\d.,]){_SIGN}\s*|(?<=[\d.,])(?:\s*{_SIGN}|{UNIT})(?=\)?$)")


def _fits(cell: str) -> list[str]:
    return [mark for mark, pattern in _CONVENTIONS.items() if pattern.fullmatch(cell.strip())]


def decimal_shown(table: list[Column]) -> str | None:
    """The decimal mark, if the top of the table shows one and only one."""
    numeric = [column for column in table if column.kind == "number"]
    cells = {str(c) for column in numeric[:SAMPLE] for c in column.cells[:SAMPLE]}
    marks = {fits[0] for fits in map(_fits, cells) if len(fits) == 1}
    return marks.pop() if len(marks) == 1 else None


class Numbers:
    """Converts a column, batch after batch. `hint` settles 1,234, or as ";" puts 1.234 in doubt.

    `habit` is plain data on the cells so far: their `mark`, a `doubt`, `hundreds` and `units`.
    """

    def __init__(self, options: Options, hint: str | None, habit: dict[str, Any]) -> None:
        self.options, self.hint, self.habit = options, hint, habit
        self.units: dict[str, str] = habit.setdefault("units", {})

    def __call__(self, column: Column, groups: Any = None) -> np.ndarray:
        if (code := column.cells.dtype.kind) == "M":
            raise ValueError(f"{column} holds dates, not numbers: choose another with --column")
        values, units = self._parse(column) if code == "O" else (column.cells.astype(float), [])
        if any(units) or any(self.units.values()):
            self._convert(column, values, units or repeat(""), groups)
        elif (bare := np.abs(values) > 0).any():
            self.units.update(dict.fromkeys([""] if groups is None else groups[bare], ""))
        if (bad := np.isinf(values)).any():
            raise ValueError(f"{column.describe(bad.argmax())} is not finite: correct or clear it")
        return values

    def _parse(self, column: Column) -> tuple[np.ndarray, list[str]]:
        with suppress(ValueError):
            return self._plain(column, column.cells.tolist()), []
        cells = ["nan" if c.lower() in MISSING else c for c in map(str.strip, column.cells)]
        if next((cell.lower() for cell in cells if cell != "nan"), "") in TRUTH:
            truth = np.array([(TRUTH | {"nan": np.nan}).get(cell.lower(), -1) for cell in cells])
            if (bad := truth < 0).any():
                raise ValueError(f"{column.describe(bad.argmax())} is neither true nor false")
            return truth.astype(float), []
        cells, units = _undress(cells)
        mark = self._mark(column, text := "\n".join(cells))
        if not all(map(_CONVENTIONS[mark].fullmatch, cells)):
            i = next(i for i, cell in enumerate(cells) if not _CONVENTIONS[mark].fullmatch(cell))
            fault = "is not a finite number: correct it, leave it empty, or check --column"
            misfit = f"does not fit the decimal mark {mark!r}: correct it, or check --decimal"
            raise ValueError(f"{column.describe(i)} {misfit if _fits(cells[i]) else fault}")
        for separator in GROUPING + ("," if mark == "." else "."):
            text = text.replace(separator, "")
        return np.array(text.replace(",", ".").split("\n"), dtype=object).astype(float), units

    def _plain(self, column: Column, cells: list[str]) -> np.ndarray:
        """The quick way, which raises ValueError on anything that needs a closer look."""
        float(next((cell for cell in cells if cell not in _SPELLINGS), "0").replace(",", "."))
        mark = self._mark(column, text := "\n".join(cells))
        if "_" in text or ("," if mark == "." else ".") in text:  # float() would take 1_0
            raise ValueError("not plain numbers")
        cells = [cell.replace(",", ".") for cell in cells] if mark == "," else cells
        with suppress(ValueError):
            return np.fromiter(map(float, cells), float, len(cells))
        return np.array([np.nan if cell in _SPELLINGS else float(cell) for cell in cells])

    def _mark(self, column: Column, text: str) -> str:
        """The first cell that fits only one convention decides."""
        if mark := self.options.decimal or self.habit.get("mark"):
            return mark
        habit, text, marked = self.habit, f"\n{text}\n", "." in text or "," in text
        for found in re.finditer(rf"\n(?!{_DOUBTFUL})[^\n.,]*[.,].*", text * marked):
            if len(fits := _fits(found[0])) == 1:  # but a fraction once taken stays one
                return habit.setdefault("mark", "." if "doubt" in habit else fits[0])
        doubt = re.search(rf"\n{_DOUBTFUL}", text * marked)
        if doubt and self.hint in _CONVENTIONS:
            return self.hint
        # 1.234 is a fraction, unless semicolons or neighbours such as 987 suggest thousands.
        hundreds = re.search(r"\n *-?\d{3} *\n", text)
        unsure = hundreds or "hundreds" in habit or self.hint == ";" or "," in text
        if at := (unsure and doubt) or ("doubt" in habit and hundreds):
            place = column.describe(min(text.count("\n", 0, at.start()), len(column.cells) - 1))
            place += "" if doubt else f" follows {habit['doubt']}, which"
            remedy = "give --decimal '.' or --decimal ','"
            raise ValueError(f"{place} may have a decimal mark or a thousands separator: {remedy}")
        habit.update({"hundreds": True} if hundreds else {"doubt": show(doubt[0])} if doubt else {})
        return "."

    def _convert(self, column: Column, values: np.ndarray, units: Any, groups: Any) -> None:
        """Put each group's values in the unit of its first. A bare number may be a price, or 0."""
        rows = zip(values.tolist(), units, repeat("") if groups is None else groups, strict=False)
        for i, (x, unit, group) in enumerate(rows):
            if x != x or not (x or unit) or unit == (usual := self.units.setdefault(group, unit)):
                continue
            if (own := scale_of(unit)) and (first := scale_of(usual)) and own[0] == first[0]:
                values[i] = x * own[1] / first[1]
                self.options.warn(column.describe(i), f"and its like are converted to {usual}")
            elif unit + usual in tuple(CURRENCIES):
                self.units[group] = unit + usual
            else:
                place, like = column.describe(i), f"in {usual}" if usual else "a bare number"
                raise ValueError(f"{place} is not {like} as others are: use one unit throughout")


def _undress(cells: list[str]) -> tuple[list[str], list[str]]:
    """Part each cell from its unit, and write the accountant's (5) as -5."""
    units = [""] * len(cells)
    if re.search(rf"[^-+()\deEna.,{GROUPING}]", text := "".join(cells)):
        for i, found in enumerate(map(_UNIT.search, cells)):
            if found:
                units[i], cells[i] = found[0].strip(), cells[i].replace(found[0], "", 1)
    if "(" in text or not text.isascii():
        cells = [f"-{c[1:-1]}" if c[:1] + c[-1:] == "()" else c for c in cells]
        cells = [cell.replace("\u2212", "-").replace("\u2013", "-") for cell in cells]
    return cells, units


class Categories:
    """Converts a column of text to codes, batch after batch. `habit` has the `labels` so far."""

    def __init__(self, habit: dict[str, Any]) -> None:
        self.labels: list[str] = habit.setdefault("labels", [])

    def __call__(self, column: Column, groups: Any = None) -> np.ndarray:
        cells, known = column.cells.tolist(), {label: k for k, label in enumerate(self.labels)}
        codes: dict[Any, float] = {}
        for cell in dict.fromkeys(cells):
            text = str(cell) if isinstance(cell, str) else str(cell).removesuffix(".0")
            if (label := normalize("NFC", text.strip())).lower() in _NO_CATEGORY or cell is None:
                continue
            codes[cell] = known.setdefault(label, len(known))
            if len(known) > MOST_LABELS:
                fault = f"is one of over {MOST_LABELS:,} categories: check --column, or pool some"
                raise ValueError(f"{column.describe(cells.index(cell))} {fault}")
        self.labels[:] = known
        return np.fromiter(map(codes.get, cells, repeat(np.nan)), float, len(cells))
