"""Real series with their labels, and readers for two public collections of them."""

import json
import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...engine.observations import as_floats
from ...plumbing.checks import Floats, Indices
from ..metrics.inputs import Truth, annotators
from ..metrics.windows import spans
from ..regimes import Regime

if TYPE_CHECKING:
    import pandas as pd

Folder = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Labelled:
    """A fixed series for a study, with the changes or the windows that people marked in it.

    Attributes:
        data: Of shape `(n,)` or `(n, columns)`. Any index is dropped, and rows keep their order.
        truth: One annotator's changepoints, or a sequence or mapping of several annotators'. It
            is kept as a list with an array for each.
        windows: In place of `truth`, the first and last step of each labelled stretch.
        include_start: Whether index 0 counts as a match, as in the Turing study's scores.
    """

    name: str
    data: Floats
    truth: Any = None
    _: KW_ONLY
    windows: Any = None
    include_start: bool = False

    def __post_init__(self) -> None:
        if (self.truth is None) == (self.windows is None):
            raise ValueError(
                f"series {self.name!r} needs truth or windows: give one, as [] if nothing is marked"
            )
        data = as_floats(self.data).copy()
        if data.ndim not in (1, 2) or not data.size:
            raise ValueError(
                f"series {self.name!r} has shape {data.shape}: give (steps,) or (steps, columns)"
            )
        object.__setattr__(self, "data", data[:, 0] if data.shape[1:] == (1,) else data)
        try:
            if self.truth is None:
                object.__setattr__(self, "windows", spans(self.windows, len(data)))
            else:
                marks = annotators(self.truth, len(data) + 1)  # ruptures ends with the length
                object.__setattr__(self, "truth", [at[at < len(data)] for at in marks])
        except (TypeError, ValueError) as error:
            raise type(error)(f"series {self.name!r}: {error}") from None

    @property
    def changepoints(self) -> Indices:
        """Every step but 0 that anyone marked, or the first step of each window."""
        marks = self.windows[:, 0] if self.truth is None else np.concatenate(self.truth)
        return np.unique(marks[marks > 0])

    @property
    def checksum(self) -> str:
        """As a `Regime`'s."""
        return Regime(self.name, self.data, self.changepoints).checksum

    def __repr__(self) -> str:
        kind, labels = (
            ("windows", self.windows) if self.truth is None else ("annotators", self.truth)
        )
        return f"Labelled({self.name!r}, shape {self.data.shape}, {len(labels)} {kind})"


def _json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise ValueError(f"{file} is not JSON ({error}): check that it is complete") from None


def _labels(folder: Folder, file: str, collection: str) -> tuple[Path, dict[str, Any]]:
    root = Path(folder).expanduser()
    if not (root / file).is_file():
        raise FileNotFoundError(f"{root} has no {file}: give the top folder of {collection}")
    return root, _json(root / file)


def _chosen(files: dict[str, Path], names: Iterable[str] | None, folder: Path) -> dict[str, Path]:
    """Those asked for, or all that are there: the Turing repository cannot ship every series."""
    present = {name: file for name, file in sorted(files.items()) if file.is_file()}
    if not present:
        raise FileNotFoundError(f"{folder} has no series with labels: check that it is complete")
    wanted = [names] if isinstance(names, str) else list(present if names is None else names)
    if absent := [name for name in wanted if name not in present]:
        raise FileNotFoundError(f"{folder} lacks {absent[0]!r}: choose from {', '.join(present)}")
    return {name: present[name] for name in wanted}


def read_turing(folder: Folder, names: Iterable[str] | None = None) -> dict[str, Labelled]:
    """The annotated series in a checkout of the Turing Change Point Dataset, or those named.

    Index 0 counts as a match on them, so that scores compare with the published ones.
    """
    root, marks = _labels(folder, "annotations.json", "the Turing Change Point Dataset")
    files = {name: root / "datasets" / name / f"{name}.json" for name in marks}
    series = {}
    for name, file in _chosen(files, names, root / "datasets").items():
        document = _json(file)
        try:
            data = np.array([column["raw"] for column in document["series"]], dtype=float).T
        except (KeyError, TypeError, ValueError):
            raise ValueError(
                f"{file} is not in the Turing layout: give each of its 'series' a list of numbers, "
                "'raw', of one length"
            ) from None
        truth: Truth = marks[name]
        series[name] = Labelled(name, data, truth, include_start=True)
    return series


def _row(times: "pd.Series", stamp: str, file: Path) -> int:
    """The first row at that time: some series repeat a timestamp."""
    if not len(rows := np.flatnonzero(times == stamp)):
        raise ValueError(f"{file} has no row at {stamp}: take data and labels from one checkout")
    return int(rows[0])


def read_nab(folder: Folder, names: Iterable[str] | None = None) -> dict[str, Labelled]:
    """The series in a checkout of the Numenta Anomaly Benchmark, by their files' stems."""
    import pandas as pd

    root, labels = _labels(folder, "labels/combined_windows.json", "a checkout of NAB")
    stamps = {Path(path).stem: windows for path, windows in labels.items()}
    files = {Path(path).stem: root / "data" / path for path in labels}
    series = {}
    for name, file in _chosen(files, names, root / "data").items():
        try:
            frame = pd.read_csv(file, usecols=["timestamp", "value"], dtype={"value": float})
            times = pd.to_datetime(frame["timestamp"])
        except ValueError as error:
            raise ValueError(f"{file} is not a table of timestamp and value: {error}") from None
        windows = [[_row(times, stamp, file) for stamp in window] for window in stamps[name]]
        series[name] = Labelled(name, frame["value"].to_numpy(), windows=windows)
    return series
