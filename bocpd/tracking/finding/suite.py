"""The whole suite at once: scales, each machine's speed, steps, and shifts in everything."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...answers.defaults.excursions import Flags
from ...plumbing.checks import Floats, Indices
from .constants import CROWD, EVERYTHING
from .runner import Runner, shares_noise
from .scales import Transform, middles, noiseless
from .steps import Explained, fit_exact, fit_noisy, sizes_at


@dataclass(frozen=True)
class Machine:
    """Noisy columns that were measured in the same runs.

    Attributes:
        rows: Those runs.
        runner: How the columns follow the machine's speed, if that is taken out.
        passing: The speed that was taken out of each run.
    """

    columns: Indices
    rows: Indices
    runner: Runner | None
    passing: Floats

    @property
    def cells(self) -> tuple[np.ndarray, ...]:
        return np.ix_(self.rows, self.columns)


@dataclass(frozen=True)
class Suite:
    """A history's values, explained. All of it is on the `scales`.

    Attributes:
        y: The values, less each run's passing speed.
        fit: Their levels and steps. A step has the number of its `shift`, or -1.
        shifts: Steps in everything, with the `machine` that had each, and how many `members`.
    """

    scales: Transform
    y: Floats
    fit: Explained
    machines: list[Machine]
    shifts: pd.DataFrame


def _joined(shape: tuple[int, ...], parts: list[tuple[Indices, Explained]]) -> Explained:
    """The fits of some columns each, as one."""
    levels, noise = np.full(shape, np.nan), np.zeros((3, shape[1]))
    for columns, fit in parts:
        levels[:, columns], noise[:, columns] = fit.levels, (fit.width, fit.memory, fit.least)
    tables = [fit.steps.assign(column=columns[fit.steps["column"]]) for columns, fit in parts]
    steps = pd.concat(tables).sort_values(["column", "row"], ignore_index=True)
    return Explained(levels, steps, *noise)


def _without_speed(y: Floats, errors: Floats | None) -> tuple[Runner, Floats, Explained, Floats]:
    """How one machine's columns follow its speed, the passing part of that, the speed's fit, and
    how sure it is at each row which columns moved."""
    runner = Runner.of(y)
    relative = y - np.outer(runner.follow(y), runner.loadings)
    fit = fit_noisy(relative, errors)
    speeds = runner.speeds(y - fit.levels)
    own = fit_noisy(speeds[:, None])
    relative = y - np.outer(speeds, runner.loadings)
    own, sure = runner.lasting(relative, fit, speeds, own)
    return runner, speeds - own.levels[:, 0], own, sure


def _average(y: Floats, fit: Explained) -> Floats:
    """The mean of the columns at each row, which a column that comes or goes does not move."""
    rest = (y - fit.levels).clip(-3 * fit.width, 3 * fit.width)
    held = pd.DataFrame(fit.levels).ffill().diff().to_numpy()
    counts = (y == y).sum(axis=1)
    return (np.nansum(held, axis=1) / counts).cumsum() + np.nansum(rest, axis=1) / counts


def _shifts(y: Floats, fit: Explained, whole: Explained) -> tuple[pd.DataFrame, Indices]:
    """Those steps of the `whole` machine that nearly every column took, by the same amount. And for
    each of the columns' own steps, the label of the one that it is a part of, or -1."""
    shifts, steps = whole.steps, fit.steps
    belongs, moved = np.full(len(steps), -1), (steps["after"] - steps["before"]).to_numpy()
    sizes, errors = sizes_at(y, fit, shifts["row"].to_numpy(), slack=2)
    expected = (shifts["after"] - shifts["before"]).to_numpy()
    for k in np.flatnonzero(shifts["drift"]):  # which has no one row
        first, last = shifts["earliest"][k] - 1, shifts["latest"][k]
        sizes[k] = fit.levels[last] - fit.levels[first]
    common, known = middles(sizes.T), (sizes == sizes).sum(axis=1)
    alike = np.abs(sizes - common[:, None]) <= 2.5 * errors + np.abs(common[:, None]) / 3
    members = alike.sum(axis=1)
    typical = np.abs(common - expected) < np.abs(expected) / 3
    shifts = shifts.assign(before=0.0, after=common, members=members)
    shifts = shifts[typical & (known >= CROWD) & (members >= EVERYTHING * known)]
    earliest, latest, columns = (steps[k].to_numpy() for k in ("earliest", "latest", "column"))
    for k, first, last in zip(shifts.index, shifts["earliest"], shifts["latest"], strict=True):
        near = (latest >= first - 2) & (earliest <= last + 2)
        belongs[near & alike[k, columns] & (moved * common[k] > 0)] = k
    return shifts, belongs


def _pass_on_doubt(fit: Explained, speed: Explained, sure: Floats, machine: Machine) -> None:
    """A step that a column owes to the speed's is no surer, nor better placed, than that one."""
    steps, rows = fit.steps[fit.steps["column"].isin(machine.columns)], machine.rows
    at, moved = steps["row"].to_numpy(), (steps["after"] - steps["before"]).to_numpy()
    mended = {k: steps[k].to_numpy(copy=True) for k in ("probability", "earliest", "latest")}
    probability, earliest, latest = mended.values()
    for row, limit in zip(rows[sure < 1], sure[sure < 1], strict=True):
        probability[(earliest <= row) & (row <= latest) & (probability > limit)] = limit
    for step in speed.steps[~speed.steps["anchored"]].to_dict("records"):
        there = np.flatnonzero(at == rows[step["row"]])
        share = moved[there] / (step["after"] - step["before"])
        owed = there[(share >= 1 / 3) & (share <= 2)]
        probability[owed] = probability[owed].clip(max=step["probability"])
        earliest[owed], latest[owed] = rows[step["earliest"] - 1] + 1, rows[step["latest"]]
    for name, values in mended.items():
        fit.steps.loc[steps.index, name] = values


def _on_machine(fit: Explained, machine: Machine) -> Explained:
    """In the machine's own rows and columns. The steps keep their labels."""
    steps, columns = fit.steps[fit.steps["column"].isin(machine.columns)], machine.columns
    rows = {
        name: np.searchsorted(machine.rows, steps[name]) for name in ("row", "earliest", "latest")
    }
    steps = steps.assign(column=np.searchsorted(columns, steps["column"]), **rows)
    noise = (values[columns] for values in (fit.width, fit.memory, fit.least))
    return Explained(fit.levels[machine.cells], steps, *noise)


def explain(
    values: Floats, errors: Floats, higher_is_better: Flags, machines: Indices, units: Indices
) -> Suite:
    """Some column has a value. `machines` and `units` number those of each column."""
    scales = Transform.of(values, higher_is_better)
    y, spread = scales(values), scales.errors(values, errors) if (errors > 0).any() else None

    def errors_of(cells: Any) -> Floats | None:
        return None if spread is None else spread[cells]

    seen = np.flatnonzero((y == y).any(axis=0))
    exact = noiseless(y[:, seen], errors_of(np.s_[:, seen]), units[seen])
    found: list[Machine] = []
    noisy, speeds, sure = seen[~exact], {}, {}  # the last two by machine
    timed = noisy[scales.knee[noisy] == 0]
    for number in np.unique(machines[timed]):
        columns = timed[machines[timed] == number]
        rows = np.flatnonzero(~np.isnan(y[:, columns]).all(axis=1))
        cells, runner, passing = np.ix_(rows, columns), None, np.zeros(len(rows))
        if shares_noise(y[cells]):
            k = len(found)
            runner, passing, speeds[k], sure[k] = _without_speed(y[cells], errors_of(cells))
            y[cells] -= np.outer(passing, runner.loadings)
        found.append(Machine(columns, rows, runner, passing))

    parts = [(seen[exact], fit_exact(y[:, seen[exact]]))] if exact.any() else []
    if len(noisy):
        parts.append((noisy, fit_noisy(y[:, noisy], errors_of(np.s_[:, noisy]))))
    fit = _joined(y.shape, parts)
    for k, speed in speeds.items():
        _pass_on_doubt(fit, speed, sure[k], found[k])

    tables, belongs = [fit.steps[:0].assign(members=0, machine=0)], np.full(len(fit.steps), -1)
    for k, machine in enumerate(found):
        if len(machine.columns) >= CROWD:
            own, part, rows = y[machine.cells], _on_machine(fit, machine), machine.rows
            shifts, within = _shifts(
                own, part, speeds.get(k) or fit_noisy(_average(own, part)[:, None])
            )
            numbers = sum(map(len, tables)) + shifts.index.searchsorted(within)
            belongs[part.steps.index] = np.where(within < 0, -1, numbers)
            places = {name: rows[shifts[name]] for name in ("row", "latest")}
            tables.append(
                shifts.assign(machine=k, earliest=rows[shifts["earliest"] - 1] + 1, **places)
            )
    fit.steps["shift"] = belongs
    return Suite(scales, y, fit, found, pd.concat(tables, ignore_index=True))
