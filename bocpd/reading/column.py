"""One column of a table, not yet converted."""

from dataclasses import dataclass

import numpy as np

from .cells import Kind
from .options import show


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

    def describe(self, i: int) -> str:
        place = f"row {i}" if self.lines is None else f"line {self.lines[i]}"
        return f"{place}: {show(self.cells[i])} in {self}"

    def __str__(self) -> str:
        plain = f"column {self.number}"
        return plain if self.name in ("", plain) else f"column {show(self.name)}"
