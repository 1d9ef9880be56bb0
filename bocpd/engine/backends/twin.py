"""What a model's pair in the reference answers: for that backend, and where C has no law."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from bocpd_reference import Pair, Record
from bocpd_reference.record import as_record

from ...plumbing.checks import Floats, Indices
from ..models import Model, Stats
from ..steps import Layout

if TYPE_CHECKING:
    from bocpd_reference.forecast import Outlook


def unpack(layout: Layout, records: Floats) -> list[Record]:
    """In the reference's form."""
    values, full = layout.values(records), layout.is_full(records)
    rows = records.tolist() if full else [[0.0] * layout.dim + layout.usual] * len(records)
    return [_record(layout, x, row) for x, row in zip(values, rows, strict=True)]


def _record(layout: Layout, x: Any, row: list[float]) -> Record:
    parts = {name: row[place] for name, place in layout.places.items()}
    (elapsed,), (weight,), (change_prior,) = map(parts.pop, ("elapsed", "weights", "change_prior"))
    given = {name: part[0] if len(part) == 1 else np.array(part) for name, part in parts.items()}
    return Record(x, given if weight == 1 else given | {"weight": weight}, elapsed, change_prior)


def pack(layout: Layout, steps: Iterable[Any]) -> Floats:
    """The reverse of `unpack`. The records are plain if none holds anything unusual."""
    rows = []
    for step in map(as_record, steps):
        rows.append(row := [*np.ravel(step.x), *layout.usual])
        given = {"elapsed": step.elapsed, "change_prior": step.change_prior, **step.given}
        for name, value in given.items():
            row[layout.places["weights" if name == "weight" else name]] = np.ravel(value)
    return layout.narrowed(np.reshape(rows, (-1, layout.width)))


def has_predictive(model: Model) -> bool:
    """A pair without one still has its scores."""
    return type(model.reference()).predictive is not Pair.predictive


def outlook(
    model: Model, log_weights: Floats, stats: Stats, past: Floats, row: Floats
) -> "Outlook":
    """From the pair's `predictive`."""
    from bocpd_reference.forecast import Outlook  # needs SciPy

    (record,) = unpack(model.layout(), row)
    return Outlook(model.reference(), model.observation_shape, log_weights, stats, past, record)


def band(
    model: Model,
    records: Floats,
    segments: tuple[Indices, Indices, Floats],
    tail: float,
    unit: list[str],
) -> Floats:
    """From the pair's `level`."""
    from bocpd_reference import levels  # needs SciPy

    layout, pair = model.layout(), model.reference()
    steps = unpack(layout, layout.with_history(records, model.lags))
    return levels.band(pair, layout.shape, steps, segments, tail, dict.fromkeys(unit, 1.0))
