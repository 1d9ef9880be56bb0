"""The result of `compare`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any

from ...engine.hazard import Hazard
from ...engine.models import Model
from ...plumbing.tables import Table

if TYPE_CHECKING:
    import pandas as pd

_ACCURACY = ("precision", "recall", "f1", "cover")
_MARKED = ("log evidence", "f1", "cover")


@dataclass(frozen=True)
class Row:
    """One model's line in a comparison.

    Attributes:
        model: `None` if a class could not make a prior from the data.
        log_evidence: Of the steps that every model scores; -inf if the model is excluded.
        error: An estimate, on the high side, of the numerical error in `log_evidence`.
        probability: The model's posterior probability, from equal prior odds.
        resolved: Whether its rank holds whatever the errors are.
        max_hypotheses: What `log_evidence` was computed with; `None` is exact.
        changepoints: What `detect` finds with this model.
        seconds: The processor time that `detect` took.
        precision, recall, f1, cover: Against the truth, or `None` without it.
        prior_from_data: Whether the prior is known to have come from the scored data.
        jittered: Whether its density was turned into a probability of whole numbers.
        excluded: Why the model cannot explain the data, or `None`.
        converged: False for a result of `fit` that did not converge.
    """

    name: str
    model: Model | None
    hazard: Hazard
    log_evidence: float = -math.inf
    error: float = 0.0
    probability: float = 0.0
    resolved: bool = True
    max_hypotheses: int | None = None
    changepoints: tuple[int, ...] = field(default=(), repr=False)
    seconds: float = 0.0
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    cover: float | None = None
    prior_from_data: bool = False
    jittered: bool = False
    excluded: str | None = None
    converged: bool = True

    @property
    def remarks(self) -> list[str]:
        """Short flags, which the table's notes explain."""
        flags = {
            "excluded": self.excluded,
            "unresolved": not self.resolved,
            "unconverged": not (self.converged or self.excluded),
            "prior from data": self.prior_from_data,
            "jittered": self.jittered,
        }
        return [flag for flag, raised in flags.items() if raised]


_EXPLANATIONS = {
    "unresolved": "its log evidence is within numerical error of another's, so their order is "
    "not known.",
    "unconverged": "its fit stopped at max_evaluations, so its evidence may be higher.",
    "prior from data": "the prior came from the data being scored, which flatters its evidence.",
    "jittered": "a density, scored on the data plus uniform noise of width 1 so that it compares "
    "with a probability mass. That is a lower bound on its probability of the whole numbers.",
}


@dataclass(frozen=True, repr=False)
class Comparison:
    """Models from best to worst, with the excluded ones last. Index it by rank or by name.

    Attributes:
        observed: The steps that are not missing.
        scored: Those of them that count in every model's evidence.
    """

    rows: tuple[Row, ...]
    observed: int
    scored: int

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, key: int | str) -> Row:
        return {row.name: row for row in self}[key] if isinstance(key, str) else self.rows[key]

    @property
    def best(self) -> Row:
        """The first row, unless every model is excluded."""
        if self[0].excluded:
            raise ValueError(f"no model can explain the data. {self[0].excluded}")
        return self[0]

    @property
    def notes(self) -> list[str]:
        """What a reader of the numbers needs to know."""
        notes = [f"{row.name} is excluded: {row.excluded}." for row in self if row.excluded]
        raised = {flag for row in self for flag in row.remarks}
        notes += [f"{f.capitalize()}: {text}" for f, text in _EXPLANATIONS.items() if f in raised]
        if self.scored < self.observed:
            notes.append(
                f"Every model is scored on the same {self.scored:,} of {self.observed:,} observed "
                "steps: those that are whole, and whose lags are all observed."
            )
        return notes

    def _accuracy(self) -> tuple[str, ...]:
        return _ACCURACY if self[0].f1 is not None else ()

    def records(self) -> list[dict[str, Any]]:
        """One dict of plain values for each row. An excluded model has `None` for each measure."""
        flags = "resolved", "prior_from_data", "jittered", "excluded", "converged"
        records = []
        for row in self:
            measures = {n: getattr(row, n) for n in ("log_evidence", "error", "probability")}
            measures |= {"changes": len(row.changepoints), "seconds": row.seconds}
            measures |= {n: getattr(row, n) for n in (*self._accuracy(), "max_hypotheses")}
            if row.excluded:
                measures = dict.fromkeys(measures) | {"probability": 0.0}
            records.append({"model": row.name, **measures, **{n: getattr(row, n) for n in flags}})
        return records

    def to_frame(self) -> "pd.DataFrame":
        """`records` as a DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.records())

    def table(self) -> Table:
        """The numbers as text, with the notes."""
        formats = {"log_evidence": ".2f", "error": ".2g", "probability": ".3f", "changes": "d"}
        formats |= dict.fromkeys(self._accuracy(), ".2f") | {"seconds": ".3f"}
        rows = [
            [
                row.name,
                *("" if record[k] is None else format(record[k], f) for k, f in formats.items()),
                ", ".join(row.remarks),
            ]
            for row, record in zip(self, self.records(), strict=True)
        ]
        return Table(["model", *(k.replace("_", " ") for k in formats), "notes"], rows, self.notes)

    def to_markdown(self) -> str:
        """The table in Markdown."""
        return self.table().to_markdown()

    def to_latex(self, **options: Any) -> str:
        """The table in LaTeX, with `Table.to_latex`'s options.

        The best are in bold, and each flag is a letter, so that the table fits a page.
        """
        table = self.table()
        flags = dict.fromkeys(flag for row in self for flag in row.remarks)
        letters = dict(zip(flags, ascii_lowercase, strict=False))
        rows = [
            [*cells[:-1], " ".join(map(letters.__getitem__, row.remarks))]
            for cells, row in zip(table.rows, self, strict=True)
        ]
        best = set()
        for k in (k for k, title in enumerate(table.header) if title in _MARKED):
            shown = {i: float(cells[k]) for i, cells in enumerate(rows) if cells[k]}
            best |= {(i, k) for i in shown if shown[i] == max(shown.values())}
        key = "; ".join(f"({letter}) {flag}" for flag, letter in letters.items())
        notes = [f"Notes: {key}."] * bool(key) + self.notes
        return Table(table.header, rows, notes, best).to_latex(**options)

    def __repr__(self) -> str:
        return repr(self.table())

    _repr_markdown_ = to_markdown
