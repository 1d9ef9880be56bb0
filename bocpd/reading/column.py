"""One column of a table, not yet converted."""

import re
from dataclasses import dataclass

import numpy as np

from .cells import Kind
from .options import show

_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[012])[0-3]\d")


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` holds strings from a text file, or a .npy file's own values with no `lines`."""

    number: int
    name: str
    kind: Kind
    cells: np.ndarray
    lines: np.ndarray | None

    @property
    def is_text(self) -> bool:
        return self.cells.dtype == object

    @property
    def is_compact_date(self) -> bool:
        """Whether it holds dates written as 20240131."""
        return self.is_text and all(_COMPACT.fullmatch(cell.strip()) for cell in self.cells)

    def describe(self, i: int) -> str:
        place = f"row {i}" if self.lines is None else f"line {self.lines[i]}"
        return f"{place}: {show(self.cells[i])} in {self}"

    def __str__(self) -> str:
        plain = f"column {self.number}"
        return plain if self.name in ("", plain) else f"column {show(self.name)}"
