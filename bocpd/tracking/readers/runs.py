"""What every reader makes: runs, whose values belong to numbered series."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np

from ...plumbing.checks import Floats, Indices
from ...reading.options import Key, Options

MEDIAN_ERROR = 1.2533  # the median's standard error over the mean's, in normal noise
NORMAL_IQR = 1.349

# Eight digits or more, with no letter, are likelier a date than a hash.
_HASH_IN_PATH = re.compile(r"(?<![^\W_])(?!\d{8,}(?![^\W_]))[0-9a-f]{7,64}(?![^\W_])")
_NUMBER_IN_PATH = re.compile(r"(?<![^\W_])v?\d[\dTZ]*(?![^\W_])")


class Series(NamedTuple):
    """A benchmark as a file states it. `higher` is None where the unit decides."""

    name: str
    unit: str = ""
    version: str = ""
    higher: bool | None = None


@dataclass(eq=False, slots=True)
class Run:
    """Values from one commit in one place. A series that comes twice has repeated samples.

    Attributes:
        series: the number that `Reading.number` gave each value's series.
        date: of the commit, or else of the run, in seconds since 1970.
        started: orders the runs of one date.
        variant: tells apart runs that would otherwise measure one benchmark twice.
        dirty: whether the commit had uncommitted changes.
    """

    commit: str
    series: Indices
    values: Floats
    errors: Floats
    date: float = np.nan
    started: float = 0.0
    machine: str = ""
    environment: str = ""
    variant: str = ""
    dirty: bool = False


@dataclass
class Reading(Options):
    """The options of one reading, and what its files have given so far."""

    commit: Key | None = None
    file: Path | None = None
    label: PurePath = field(default_factory=PurePath)  # the file, below the folder that was given
    known: dict[Series, int] = field(default_factory=dict)
    kept: dict[Any, Any] = field(default_factory=dict)  # what a reader needs for later files
    problems: list[str] = field(default_factory=list)
    unordered: str = ""  # why only git could order the commits
    commit_url: str | None = None

    def number(self, series: Iterable[Series]) -> Indices:
        return np.array([self.known.setdefault(s, len(self.known)) for s in series], np.int64)

    def note(self, example: str, doubt: str) -> None:
        """List a problem, once for each kind of `doubt`."""
        if doubt not in self.said:
            self.said.add(doubt)
            self.problems.append(f"{example} {doubt}")

    def warn(self, place: str, doubt: str) -> None:
        self.note(f"{self.file or 'the table'}: {place}", doubt)

    def named(self) -> tuple[str, str]:
        """The commit that the file's name gives, and the words that are left of that name."""
        path = re.sub(r"(\.[a-zA-Z][a-zA-Z\d]{1,6}){1,2}$", _hashes, self.label.as_posix())
        numbered = "/".join(filter(_NUMBER_IN_PATH.search, path.split("/")))
        commit = max(_HASH_IN_PATH.findall(path), key=len, default=numbered or path)
        rest = _NUMBER_IN_PATH.sub("", _HASH_IN_PATH.sub("", path))
        return commit, " ".join(re.findall(r"[^\W_]+", rest))


def _hashes(suffixes: re.Match[str]) -> str:
    """Keep what only looks like a suffix, as in bench.abc1234.json."""
    return "".join(f".{found}" for found in _HASH_IN_PATH.findall(suffixes[0]))


def seconds(date: str | None) -> float:
    """An ISO date as seconds since 1970. One without a zone is in UTC."""
    if not date:
        return np.nan
    parsed = datetime.fromisoformat(date.replace("/", "-"))
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()


def median_error(deviation: Any, samples: Any) -> Floats:
    """The standard error of the median of some samples, given their standard deviation."""
    deviation, samples = np.asarray(deviation, float), np.asarray(samples, float)
    factor = np.where(samples > 2, MEDIAN_ERROR, 1.0)  # the median of two is their mean
    return factor * deviation / np.sqrt(np.where(samples > 1, samples, np.nan))
