"""The reader's options, and how it tells of a doubt."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Key = str | int  # a column's name, or its number from 1


class ReadingWarning(UserWarning):
    """The file was read, but a line was left out or its meaning is in doubt."""


def show(cell: object) -> str:
    """Quote a user's text for a one-line message."""
    text = str(cell).strip()
    return repr(text if len(text) <= 40 else text[:37] + "...")


@dataclass
class Options:
    """What the user has settled for one reading. None leaves the matter to the input."""

    columns: Sequence[Key] = ()
    time: Key | None = None
    by: Sequence[Key] = ()
    each: bool = False
    sheet: Key | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    day_first: bool | None = None
    encoding: str | None = None
    blank_rows: str | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    beside: Mapping[str, Sequence[Key]] = field(default_factory=dict)  # more numbers, by option
    labelled: bool = False  # the values are categories, and so text
    said: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        keys = self.columns, self.by
        self.columns, self.by = ([k] if isinstance(k, Key) else [*(k or ())] for k in keys)
        names = {"tab": "\t", "\\t": "\t", "space": " "}
        mark = self.delimiter = names.get(self.delimiter or "", self.delimiter)
        if mark is not None and (len(mark) != 1 or mark in '"\r\n'):
            raise ValueError(f"--delimiter must be one character, 'tab' or 'space', not {mark!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}")
        if self.blank_rows not in (None, "missing", "skip"):
            raise ValueError(f"--blank-rows must be 'missing' or 'skip', not {self.blank_rows!r}")
        if (least := min(self.skip_rows or 0, self.skip_footer or 0)) < 0:
            raise ValueError(f"--skip-rows and --skip-footer must be 0 or more, not {least}")

    def warn(self, place: str, doubt: str) -> None:
        """Tell of each doubt once, at its first place."""
        if doubt not in self.said:
            self.said.add(doubt)
            warnings.warn(f"{place} {doubt}", ReadingWarning, stacklevel=2)
