"""The C backend. cffi releases the GIL in every call."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from bocpd_kernels import doubles, ffi, lib, update, watch

from ...plumbing.checks import Floats, Indices
from ...plumbing.stopping import stop_if_asked
from ..hazard import LONGEST_TABLE, Hazard
from ..models import Stats
from ..models.model import Compiled
from ..models.native import NativeModel, integers, width_of
from ..steps import Inputs
from ..steps.layout import plain_row
from .base import BUSY_MESSAGE, Backend, Settings, State
from .outlook import Ahead
from .replay import Replay
from .results import Alarm, Belief
from .vector import CACHE, meaning_of, vector_of

_ADDRESS, _MERGING = map(ffi.typeof, ("intptr_t", "bocpd_merging *"))
_MOST_BYTES = 4 * 2**30


def _out_of_memory() -> MemoryError:
    return MemoryError("no memory for more run lengths: lower max_hypotheses")


def hazard_table(hazard: Hazard, rows: int) -> Floats:
    """For each length, log2 of `h` and of `1 - h`."""
    rates = np.stack(hazard.log_rates(np.arange(1, rows + 1)), axis=1)
    return np.maximum(rates / np.log(2), lib.bocpd_dead)


class _Lock:
    """The flag that the one-call steps take in C."""

    def __init__(self, handle: Any) -> None:
        self.handle = handle

    def __enter__(self) -> None:
        if not lib.bocpd_lock(self.handle):
            raise RuntimeError(BUSY_MESSAGE)

    def __exit__(self, *error: object) -> None:
        lib.bocpd_unlock(self.handle)


class KernelBackend(Backend):
    """Owns one `bocpd_filter`."""

    def __init__(self, settings: Settings, model: Compiled) -> None:
        super().__init__(settings)
        self.native = NativeModel(model, self.intake.layout)
        self.width = self.native.pointer.n_stats + lib.bocpd_held_columns
        self.check_memory(self.width * (settings.budget or 0))
        merging = ffi.new(_MERGING, settings.merging)
        raw = lib.bocpd_new(self.native.pointer, settings.hazard.constant_rate, merging)
        if not raw:
            raise _out_of_memory()
        self.handle = ffi.gc(raw, lib.bocpd_free)
        if settings.foreseen is not None:
            lib.bocpd_foresee(self.handle, doubles(settings.foreseen))
        self.address = int(ffi.cast(_ADDRESS, raw))
        self.lock = _Lock(self.handle)
        self.table: Any = ()
        self.alarm: Any = None

    def check_memory(self, numbers: int) -> None:
        if 8 * numbers > _MOST_BYTES:
            raise ValueError(
                f"max_hypotheses={self.settings.budget} needs {8 * numbers / 2**30:,.0f} GiB here, "
                f"over the limit of {_MOST_BYTES >> 30}: use fewer, such as 256"
            )

    def quick_step(self) -> Callable[[Any, float], float]:
        return watch if self.alarm else update

    def quick_other(self, x: Any) -> float:
        layout = self.intake.layout
        if x is None:
            row: Any = [math.nan] * layout.dim
        elif layout.shape:
            row = plain_row(x, layout.dim)
        else:
            code = self.intake.model.code_of(x) if isinstance(x, str) else None
            return -1 if code is None else update(self.address, code)
        return lib.bocpd_update_row(self.handle, row, len(row)) if row else -1

    def quick_inputs(self, x: Any, inputs: Inputs) -> float:
        intake, clock, elapsed = self.intake, None, 1.0
        if (time := inputs.get("times")) is not None:
            elapsed, clock = intake.clock.tick(time, self.steps)
        x = intake.model.code_of(x) if isinstance(x, str) else x
        row = intake.layout.quick_row(x, inputs, elapsed if intake.model.timed else 1.0)
        if elapsed < 0 or not row:
            if hasattr(named := inputs.get("covariates"), "iloc"):
                return self.quick_inputs(x, {**inputs, "covariates": intake.model.row_of(named)})
            return -1
        outcome: float = lib.bocpd_update_row(self.handle, row, len(row))
        if clock and outcome >= 0:
            self.intake = intake.at(clock)
        return outcome

    def locked(self) -> AbstractContextManager[None]:
        return self.lock

    @property
    def steps(self) -> int:
        return lib.bocpd_steps(self.handle)

    @property
    def log_evidence(self) -> float:
        return lib.bocpd_log_evidence(self.handle)

    @property
    def map_start(self) -> int:
        return lib.bocpd_map_start(self.handle)

    def runs(self) -> Floats:
        """A column a run: its mean start, its log probability and its statistics."""
        count = lib.bocpd_count(self.handle)
        out = np.empty((2 + self.native.pointer.n_stats, count))
        lib.bocpd_read(self.handle, first := doubles(out), first + count, first + 2 * count)
        return out

    def belief(self) -> Belief:
        out = self.runs()
        return Belief(out[0], out[1], lambda: self.native.model.decode(out[2:]), self._past())

    def _past(self) -> Floats:
        return np.array(ffi.unpack(lib.bocpd_window(self.handle) + 1, self.native.model.lags))

    def posterior(self) -> tuple[Indices, Floats]:
        count = lib.bocpd_count(self.handle)
        lengths, probabilities = np.empty(count, np.int64), np.empty(count)
        lib.bocpd_posterior(self.handle, integers(lengths), doubles(probabilities))
        return lengths, probabilities

    def _grow_table(self) -> None:
        rows = max(len(self.table), 1024)  # two numbers a row, so this doubles it
        self._use_table(doubles(hazard_table(self.settings.hazard, rows)))

    def _use_table(self, table: Any) -> None:
        rows = len(table) // 2
        self.retired, self.table = self.table, table  # C reads the old one until the next line
        lib.bocpd_set_hazard(self.handle, table, rows, rows >= LONGEST_TABLE)

    def _slices(self, xs: Floats, out: Floats | None, *how: Any) -> Iterator[None]:
        """Step through `xs`, yielding whenever C returns: at alarms, and to let Ctrl-C through.

        `how` is a call to use in place of `bocpd_run`, and the arguments that it adds.
        """
        call, *options = how or [lib.bocpd_run]
        n, width, done = len(xs), width_of(xs), 0
        if not self.settings.budget:
            self.check_memory(self.width * (self.steps + n))
        source, target = doubles(xs), ffi.NULL if out is None else doubles(out)
        while done < n:
            stop_if_asked()
            into = target if out is None else target + done * width_of(out)
            taken = call(self.handle, source + done * width, width, n - done, *options, into)
            if taken == lib.BOCPD_NEEDS_HAZARD:
                self._grow_table()
            elif taken < 0:
                raise _out_of_memory()
            else:
                done += taken
                yield

    def advance(self, xs: Floats, out: Floats | None = None, *call: Any) -> None:
        for _ in self._slices(xs, out, *call):
            pass

    def run(self, xs: Floats) -> Floats:
        out = np.empty(len(xs))
        self.advance(xs, out)
        return out

    def twin(self, settings: Settings | None = None) -> "KernelBackend":
        """A fresh filter of the same kind."""
        twin = type(self)(settings or self.settings, self.native.model)
        if len(self.table):
            twin._use_table(self.table)
        return twin

    def ahead(self, row: Floats) -> Ahead:
        twin = self.twin()
        twin.restore(self.state())
        runs = np.empty((lib.bocpd_count(self.handle) + 1, 1 + self.native.pointer.n_stats))
        twin.advance(row, runs, lib.bocpd_peek)
        log_weights, *stats = runs[: lib.bocpd_count(twin.handle)].T
        return Ahead(log_weights, self.native.model.decode(stats), self._past(), row)

    def predict(self, xs: Floats, quantiles: Floats) -> Floats:
        if not lib.bocpd_has_law(self.native.pointer) and self._describes(quantiles):
            return super().predict(xs, quantiles)
        rows = np.empty((len(xs), 2 + self.intake.layout.dim * (1 + len(quantiles))))
        self.advance(xs, rows, lib.bocpd_predict, doubles(quantiles), len(quantiles))
        return rows

    def arm(self, threshold: float) -> None:
        self.alarm = lib.bocpd_arm(self.handle, threshold)
        if not self.alarm:
            raise _out_of_memory()

    def _read_alarm(self) -> Alarm:
        a, decode, n = self.alarm, self.native.model.decode, self.native.pointer.n_stats
        before, after = decode(ffi.unpack(a.before, n)), decode(ffi.unpack(a.after, n))
        return Alarm(a.onset, a.detected_at, a.earliest, a.latest, a.probability, before, after)

    def take_alarm(self) -> Alarm:
        try:
            return self._read_alarm()
        finally:
            lib.bocpd_unlock(self.handle)

    def alarms(self, xs: Floats) -> Iterator[Alarm]:
        """`watch`, which takes the steps after an alarm only when asked for the next."""
        slices = self._slices(xs, None)
        return (self._read_alarm() for _ in slices if self.alarm.detected_at == self.steps - 1)

    def watch(self, xs: Floats) -> list[Alarm]:
        return list(self.alarms(xs))

    def state(self) -> State:
        vector = np.empty(lib.bocpd_state_size(self.handle))
        lib.bocpd_export(self.handle, doubles(vector))
        return {CACHE: vector}

    def saved(self) -> State:
        state = self.state()
        return meaning_of(state[CACHE], self.native, bool(self.alarm), self.log_evidence) | state

    def restore(self, state: State) -> None:
        if CACHE in state:
            vector = np.ascontiguousarray(state[CACHE], dtype=np.float64)
        else:
            rate = self.settings.hazard.constant_rate
            try:
                with np.errstate(all="ignore"):  # the engine refuses what is not finite
                    vector = vector_of(state, self.native, bool(self.alarm), rate)
            except (LookupError, TypeError, ValueError):  # or has the wrong size
                vector = np.empty(0)
        failure = lib.bocpd_import(self.handle, doubles(vector), vector.size)
        if failure == lib.BOCPD_NO_MEMORY:
            raise _out_of_memory()
        if failure:
            raise ValueError("the saved state is damaged, or does not belong to this model")

    def fold(self, xs: Floats, first: Indices, last: Indices) -> Stats:
        return self.native.fold(xs, first, last)

    def backtrack(self, parents: Indices) -> Indices:
        starts = [lib.bocpd_best_last_start(self.handle)]
        while starts[-1]:
            starts.append(parents[starts[-1]])
        return np.array(starts[-2::-1], dtype=np.int64)

    def best_path(self, xs: Floats) -> Indices:
        """The most probable changepoints alone, with no trace."""
        parents = np.zeros(len(xs), dtype=np.int64)
        lib.bocpd_record(self.handle, integers(parents), False)
        self.advance(xs)
        lib.bocpd_record(self.handle, ffi.NULL, False)
        return self.backtrack(parents)

    @property
    def most_runs(self) -> int:
        """That it may ever hold."""
        return self.settings.budget or int(lib.BOCPD_MAX_RUNS)

    def look_back(self, xs: Floats, settings: Settings) -> Replay:
        return Replay(self if settings is self.settings else self.twin(settings), xs)
