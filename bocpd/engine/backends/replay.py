"""The C backend's answers about a whole series, each from a pass backward over its trace."""

import math
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from bocpd_kernels import doubles, ffi, lib
from numpy.typing import NDArray

from ...plumbing.checks import Floats, Indices
from ...plumbing.stopping import stop_if_asked
from ..models.native import integers
from .results import Smoothed

KEPT_BYTES = 2**26  # of the trace; the steps after those are replayed from checkpoints
_STEPS_A_THREAD = 20_000  # fewer would not repay its start
_TRACE_BYTES = 2**29  # for all such threads
_PROBES = 0, 1e-20, 1e-4  # frequencies that give a count's total, mean and variance
_DAMPING_STEPS = 1024  # between looks for frequencies that have died
_NOISE = 1e-13  # a probability from a Fourier transform is no surer than this
_SMOOTHER, _FOUND = map(ffi.typeof, ("bocpd_smoother *", "int64_t **"))


class Traced(Protocol):
    """What a replay needs of a filter in C."""

    handle: Any
    width: int
    fallible: bool

    @property
    def steps(self) -> int: ...
    @property
    def log_evidence(self) -> float: ...
    @property
    def most_runs(self) -> int: ...
    def check_memory(self, numbers: int) -> None: ...
    def twin(self) -> "Traced": ...
    def state(self) -> dict[str, Floats]: ...
    def restore(self, state: dict[str, Floats], /) -> None: ...
    def advance(self, xs: Floats) -> object: ...
    def runs(self) -> Floats: ...
    def backtrack(self, parents: Indices) -> Indices: ...


def _no_memory() -> MemoryError:
    return MemoryError("no memory for the segmentations: draw fewer")


class Replay:
    """One pass forward, by a fresh `engine`. Its twin is `bocpd_reference.offline.Hindsight`."""

    def __init__(self, engine: Traced, xs: Floats) -> None:
        self.xs, self.opening, n = xs, engine, len(xs)
        runs = min(n, engine.most_runs)
        # Checkpoints and one chunk's trace take least memory together at sqrt(n width) steps.
        self.chunk = chunk = max(math.isqrt(n * engine.width), 1024)
        engine.check_memory(runs * (chunk + n // chunk * engine.width))
        self.checkpoints: dict[int, dict[str, Floats]] = {}
        self.room, parents = runs + 8, np.zeros(n, dtype=np.int64)
        lib.bocpd_record(engine.handle, integers(parents), True)
        for first in range(0, n, chunk):
            if self.checkpoints or 8 * lib.bocpd_traced(engine.handle) > KEPT_BYTES:
                self.checkpoints[first] = engine.state()
                if engine is self.opening:
                    engine = engine.twin()
                    engine.restore(self.checkpoints[first])
                    lib.bocpd_record(engine.handle, integers(parents), False)
            engine.advance(xs[first : first + chunk])
        self.changepoints, self.log_evidence = engine.backtrack(parents), engine.log_evidence
        self.no_change = lib.bocpd_no_change_probability(engine.handle)
        self.last = np.exp(engine.runs()[1])

    def _traces(self) -> Iterator[tuple[Any, int]]:
        """A traced filter and its step count, for each chunk from the last to the first."""
        if self.checkpoints:
            from ...plumbing.parallel import map_ahead  # its imports are slow to load

            idle: deque[Traced] = deque()

            def replay(first: int) -> Traced:
                try:
                    twin = idle.pop()
                except IndexError:
                    twin = self.opening.twin()
                twin.restore(self.checkpoints[first])
                lib.bocpd_record(twin.handle, ffi.NULL, True)
                twin.advance(self.xs[first : first + self.chunk])
                return twin

            # A pair in Python would hold the GIL.
            fitting = 0 if self.opening.fallible else _TRACE_BYTES // (8 * self.room * self.chunk)
            threads = min(len(self.checkpoints) * self.chunk // _STEPS_A_THREAD, fitting)
            for traced in map_ahead(replay, [*self.checkpoints][::-1], threads):
                yield traced.handle, traced.steps
                idle.append(traced)
        stop_if_asked()
        yield self.opening.handle, self.opening.steps

    def smoothed(self) -> Smoothed:
        return self._smoothed

    @cached_property
    def _smoothed(self) -> Smoothed:
        n, changes = len(self.xs), len(self.changepoints)
        mass, probability, begun = np.zeros((3, self.room)), np.empty(n), np.zeros(n)
        mass[:, : len(self.last)] = self.last
        bounds = np.concatenate([[0], self.changepoints, [n]])
        held = doubles(mass), self.room, integers(bounds), changes, changes, (0, 0)
        smoother = ffi.new(_SMOOTHER, (*held, doubles(probability), doubles(begun)))
        for handle, end in self._traces():
            lib.bocpd_smooth(handle, smoother, end)
        probability[0] = 0
        return Smoothed(probability, self.changepoints, self.log_evidence, self.no_change, begun)

    def _drawn(self, n: int, pooled: bool, rng: "np.random.Generator") -> Iterator[Indices]:
        last = doubles(self.last), len(self.last), self.room, len(self.xs)
        if not (raw := lib.bocpd_new_draws(*last, n, pooled, int(rng.integers(2**63)))):
            raise _no_memory()
        draws, found = ffi.gc(raw, lib.bocpd_free_draws), ffi.new(_FOUND)
        for handle, end in self._traces():
            if (count := lib.bocpd_draw(handle, draws, end, found)) < 0:
                raise _no_memory()
            if count:
                rows = np.frombuffer(ffi.buffer(found[0], 24 * count), np.int64).reshape(count, 3)
                yield rows[::-1, : 2 + pooled].T.copy()

    def sample(self, n: int, rng: "np.random.Generator") -> list[Indices]:
        starts, draws = np.concatenate([*self._drawn(n, False, rng)][::-1], axis=1)
        ordered = starts[np.argsort(draws, kind="stable")]
        return [own[1:] for own in np.split(ordered, np.bincount(draws).cumsum()[:-1])]

    def segments(self, n: int, rng: "np.random.Generator") -> tuple[Indices, Indices, Floats]:
        first, end, count = np.concatenate([*self._drawn(n, True, rng)][::-1], axis=1)
        return first, end, count / n

    def _waves(self, frequencies: Floats, counted: NDArray[np.bool_]) -> NDArray[np.complex128]:
        """E[exp(i frequency count)]. Doubtful changes damp it, and one that has died is dropped,
        so the work a step does not grow with the spread of the count."""
        live = np.arange(len(frequencies) + -len(frequencies) % 8) % len(frequencies)
        waves, flags = np.zeros((self.room, 2, len(live))), ffi.from_buffer("bool[]", counted)
        waves[: len(self.last), 0] = self.last[:, None]
        z = np.stack([np.cos(frequencies[live]), np.sin(frequencies[live])])
        for handle, end in self._traces():
            unread = ffi.new("int64_t *", lib.bocpd_traced(handle))
            while unread[0]:
                given = doubles(waves), doubles(z), len(live), flags, end, _DAMPING_STEPS, unread
                runs, end = lib.bocpd_tally(handle, *given), end - _DAMPING_STEPS
                alive = np.abs(waves[:runs]).sum(axis=(0, 1)) > _NOISE / 10
                if runs and not (kept := alive.reshape(-1, 8).any(axis=1).repeat(8)).all():
                    live, z, waves = (v.compress(kept, axis=-1) for v in (live, z, waves))
        out = np.zeros(len(frequencies), dtype=complex)
        out[live] = waves[0, 0] + 1j * waves[0, 1]
        return out / out[0]

    def counts(self, counted: NDArray[np.bool_]) -> Floats:
        """By a Fourier transform, which gives the count modulo `width`. That window lies around
        the mean, and widens until nothing falls outside it."""
        most, width = int(np.count_nonzero(counted)), 56
        while True:
            width = min(width, most + 1)
            turns = 2 * np.pi / width * np.arange(width // 2 + 1)
            waves = self._waves(np.r_[_PROBES, turns], counted)
            mean = waves[1].imag / _PROBES[1]
            sd = np.sqrt(max(-2 * np.log(max(abs(waves[2]), _NOISE)), 0)) / _PROBES[2]
            low = min(max(round(mean) - width // 2, 0), most + 1 - width)
            window = np.roll(np.fft.irfft(waves[len(_PROBES) :].conj(), width), -low)
            edges = np.r_[window[: 4 * (low > 0)], window[-4:] * (low + width <= most)]
            missed = abs(window @ np.arange(width) + low - mean) > 1e-9 * (1 + mean)
            if width > most or not (missed or edges.max() > 100 * _NOISE):
                return np.r_[np.zeros(low), np.where(window > _NOISE, window, 0)]
            width = max(2 * width, int(18 * sd) + 32)
