"""A column as floats, under one convention for the decimal mark."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import numpy as np

from .cells import GROUPING, MISSING, SAMPLE, TRUTH, UNITS
from .column import Column


def _convention(decimal: str, thousands: str) -> re.Pattern[str]:
    group = f"[{thousands}{GROUPING}]"
    grouped = rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"  # lakh
    return re.compile(
        rf"[-+]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?|nan"
    )


_CONVENTIONS = {".": _convention(".", ","), ",": _convention(",", ".")}
_MISSING_SPELLINGS = MISSING | {word.upper() for word in MISSING}
_UNIT = re.compile(f"[{UNITS}]")


def decimal_shown(columns: Iterable[Column]) -> str | None:
    """The decimal mark, if the top of the table shows one and only one."""
    cells = [c.strip() for k in columns if k.kind == "number" for c in k.cells[:SAMPLE]]
    fits = {
        (bool(_CONVENTIONS["."].fullmatch(c)), bool(_CONVENTIONS[","].fullmatch(c))) for c in cells
    }
    point, comma = (True, False) in fits, (False, True) in fits
    return None if point == comma else "." if point else ","


def parse_values(column: Column, decimal: str | None, hint: str | None) -> np.ndarray:
    """`decimal` is the user's word. `hint` settles 1,234, or is ";" to put 1.234 in doubt too."""
    if column.cells.dtype.kind == "M":
        raise ValueError(f"{column} holds dates, not numbers: choose another with --column")
    values = _from_text(column, decimal, hint) if column.is_text else column.cells.astype(float)
    if (infinite := np.isinf(values)).any():
        raise ValueError(
            f"{column.describe(int(infinite.argmax()))} is not finite: correct it, "
            "or leave it empty for a missing step"
        )
    if np.isnan(values).all():
        raise ValueError(f"{column} has no values: choose another with --column")
    return values


def _from_text(column: Column, decimal: str | None, hint: str | None) -> np.ndarray:
    with suppress(ValueError):
        return _from_plain(column, decimal)
    cells = [cell.strip().lower() for cell in column.cells]
    cells = ["nan" if cell in MISSING else cell for cell in cells]
    if next((cell for cell in cells if cell != "nan"), "") in TRUTH:
        for i, cell in enumerate(cells):
            if cell not in TRUTH and cell != "nan":
                raise ValueError(f"{column.describe(i)} is neither true nor false: correct it")
        return np.array([TRUTH.get(cell, np.nan) for cell in cells])
    cells = _undress(column, cells)
    mark = decimal or _find_decimal(column, cells, hint)
    pattern = _CONVENTIONS[mark]
    if not all(map(pattern.fullmatch, cells)):
        i = next(i for i, cell in enumerate(cells) if not pattern.fullmatch(cell))
        if any(other.fullmatch(cells[i]) for other in _CONVENTIONS.values()):
            raise ValueError(
                f"{column.describe(i)} does not fit the decimal mark {mark!r}: "
                "correct it, or check --decimal"
            )
        raise ValueError(
            f"{column.describe(i)} is not a finite number: correct it, leave it empty for a "
            "missing step, or check --column"
        )
    text = "\n".join(cells)
    for separator in GROUPING + ("," if mark == "." else "."):
        text = text.replace(separator, "")
    return np.array(text.replace(",", ".").split("\n"), dtype=object).astype(float)


def _from_plain(column: Column, decimal: str | None) -> np.ndarray:
    """The quick way, which raises ValueError on anything that needs a closer look."""
    text = "\n".join(column.cells)
    marks = [mark for mark in ".," if mark in text]
    if "_" in text or len({*marks, decimal} - {None}) > 1:  # float() would take 1_0
        raise ValueError("not plain numbers")
    cells = column.cells
    if marks and decimal is None:
        grouped = _CONVENTIONS["," if marks == ["."] else "."]
        marked = islice((cell.strip() for cell in cells if marks[0] in cell), SAMPLE)
        if all(map(grouped.fullmatch, marked)):
            raise ValueError("the mark may part thousands")
    if marks == [","]:
        cells = np.array(text.replace(",", ".").split("\n"), dtype=object).reshape(cells.shape)
    with suppress(ValueError):
        return cells.astype(float)
    missing = np.fromiter(map(_MISSING_SPELLINGS.__contains__, cells), bool, len(cells))
    return np.where(missing, "nan", cells).astype(float)


def _undress(column: Column, cells: list[str]) -> list[str]:
    """Take off a currency or percent sign, and write the accountant's (5) as -5."""
    text = "".join(cells)
    if units := [unit for unit in UNITS if unit in text]:
        unit = next(found[0] for cell in cells if (found := _UNIT.search(cell)))
        for i, cell in enumerate(cells):
            # A bare number among prices is a price, but among percentages it may be a fraction.
            bare = unit == "%" and unit not in cell and cell not in ("nan", "0")
            if bare or any(other in cell for other in units if other != unit):
                raise ValueError(
                    f"{column.describe(i)} is not in {unit} as others are: use one unit throughout"
                )
        sign = re.compile(rf"(?<![\d.,])\s*[{unit}]\s*|\s*[{unit}](?=\)?$)")
        cells = [sign.sub("", cell, count=1) for cell in cells]
    if "(" in text:
        cells = [f"-{c[1:-1]}" if c[:1] + c[-1:] == "()" else c for c in cells]
    if not text.isascii():
        cells = [cell.replace("\u2212", "-").replace("\u2013", "-") for cell in cells]
    return cells


def _find_decimal(column: Column, cells: list[str], hint: str | None) -> str:
    """The first cell that fits only one convention decides."""
    doubtful = None
    for i, cell in enumerate(cells):
        if "." in cell or "," in cell:
            fits = [mark for mark, pattern in _CONVENTIONS.items() if pattern.fullmatch(cell)]
            if len(fits) == 1:
                return fits[0]
            if fits and doubtful is None:
                doubtful = i
    if doubtful is None:
        return "."
    if hint in _CONVENTIONS:
        return hint
    # 1.234 is a fraction, unless semicolons or neighbours such as 987 suggest thousands.
    if "." in cells[doubtful] and hint != ";":
        hundreds = any(re.fullmatch(r"-?\d{3}", cell) for cell in cells)
        if not hundreds and not any("," in cell for cell in cells):
            return "."
    raise ValueError(
        f"{column.describe(doubtful)} may have a decimal mark or a thousands separator: "
        "give --decimal '.' or --decimal ','"
    )
