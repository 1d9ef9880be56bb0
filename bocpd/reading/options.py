"""The reader's options, and the warning that tells what it did with a doubtful line."""

import warnings
from dataclasses import dataclass

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


class ReadingWarning(UserWarning):
    """The file was read, but a line was left out or its meaning is in doubt."""


def warn(message: str) -> None:
    warnings.warn(message, ReadingWarning, stacklevel=2)


def show(cell: object) -> str:
    """Quote a user's text for a one-line message."""
    text = str(cell).strip()
    return repr(text if len(text) <= 40 else text[:37] + "...")


@dataclass(frozen=True)
class Options:
    """What the user has settled. None leaves the matter to the file."""

    delimiter: str | None
    decimal: str | None
    header: bool | None
    day_first: bool | None
    encoding: str | None
    blank_rows: str | None
    skip_rows: int | None
    skip_footer: int | None

    def __post_init__(self) -> None:
        if self.delimiter in _DELIMITER_NAMES:
            object.__setattr__(self, "delimiter", _DELIMITER_NAMES[self.delimiter])
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise ValueError(
                f"--delimiter must be one character, 'tab' or 'space', not {self.delimiter!r}"
            )
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}")
        if self.blank_rows not in (None, "missing", "skip"):
            raise ValueError(f"--blank-rows must be 'missing' or 'skip', not {self.blank_rows!r}")
        for flag, count in (("--skip-rows", self.skip_rows), ("--skip-footer", self.skip_footer)):
            if count is not None and count < 0:
                raise ValueError(f"{flag} must be 0 or more, not {count}")
