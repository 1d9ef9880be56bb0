"""A pair in NumPy on the C engine, which calls back for the pair's own arithmetic."""

import math
import threading
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from bocpd_kernels import doubles, ffi, lib
from bocpd_reference import Pair

from ...plumbing.checks import Floats, Indices
from ...plumbing.stopping import stop_if_asked
from ..models import Model, Stats
from ..models.model import Compiled, Kernel
from .base import Settings, Stepper
from .kernel import KernelBackend

_FAILED = threading.local()  # an exception cannot pass through C, so it waits here
_IMPOSSIBLE = -1e290  # a log evidence this low took in a density of 0


class Guest:
    """The pair's side of `c_kernels/src/pairs/hosted.h`. To the rest, it is `Compiled`."""

    def __init__(self, model: Model) -> None:
        self.model, self.pair, self.layout = model, model.reference(), model.layout()
        self.prior = self.pair.fresh()
        self.places: dict[str, tuple[slice, tuple[int, ...]]] = {}
        self.size = 0
        for name, value in self.prior.items():
            self.places[name] = slice(self.size, self.size + value.size), value.shape[1:]
            self.size += value.size
        self.table = np.zeros((1 + 2 * self.size, lib.BOCPD_BLOCK))
        self.window = (model.lags + 1) * self.layout.dim
        self.record = np.zeros(self.window + 1 + sum(each.width for each in self.layout.own))
        self.filter: Any = None
        self.refusal: ValueError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)

    def kernel(self) -> Kernel:
        timed = type(self.pair).advance is not Pair.advance
        return Kernel("hosted", np.ravel(self.encode(self.prior)).tolist(), [timed])

    def encode(self, stats: Stats) -> list[Any]:
        sizes = {name: rows.stop - rows.start for name, (rows, _) in self.places.items()}
        return [row for name, n in sizes.items() for row in np.reshape(stats[name], (-1, n)).T]

    def decode(self, columns: Any) -> Stats:
        table = np.array(columns)
        return {
            name: table[rows].T.reshape(*table.shape[1:], *shape) if shape else table[rows.start]
            for name, (rows, shape) in self.places.items()
        }

    def _step(self) -> tuple[Any, dict[str, Any]]:
        record, at = self.record, self.window + 1
        given = {} if (weight := record[self.window]) == 1 else {"weight": float(weight)}
        for each in self.layout.own:
            values, at = record[at : at + each.width].copy(), at + each.width
            given[each.name] = float(values[0]) if each.width == 1 else values  # type: ignore[assignment]
        vector = self.layout.shape or self.pair.lags
        return record[: self.window].copy() if vector else record[0], given

    def _observe(self, stats: Stats, scores: Floats) -> Stats:
        stop_if_asked()
        x, given = self._step()
        scores[:] = self.pair.predictive_logpdf(stats, x, **given)
        if not math.isfinite(top := scores[scores.argmax()]):
            error = ValueError(
                f"the predictive log density of {x} at step {lib.bocpd_steps(self.filter)} is "
                f"{top}; check the pair's predictive_logpdf, and that the data suits it"
            )
            if top != -math.inf:
                raise error
            self.refusal = self.refusal or error  # runs in another block may yet explain it
        return self.pair.update_stats(stats, x, **given)

    def serve(self, task: int, n: int, elapsed: float) -> None:
        """Row 0 of the table has a number for each of `n` runs, and the rest two sets of runs."""
        each, own = self.table[0, :n], self.table[1 : 1 + self.size, :n]
        stats = self.decode(own)
        if task == lib.BOCPD_OBSERVE:
            stats = self._observe(stats, each)
        elif task == lib.BOCPD_ADVANCE:
            stats = self.pair.advance(stats, elapsed)
        else:
            other = self.decode(self.table[1 + self.size :, :n])
            with np.errstate(all="ignore"):
                if task == lib.BOCPD_DISTANCE:
                    each[:] = self.pair.distance(stats, other)
                else:
                    stats = self.pair.merge(stats, other, each.copy())
        for name, (rows, shape) in self.places.items():
            own[rows] = np.reshape(stats[name], (n, -1)).T if shape else stats[name]


def _keep_error(kind: type, error: BaseException, traceback: object) -> None:
    _FAILED.error = error


@ffi.def_extern(onerror=_keep_error)
def serve_guest(guest: Any, task: int, n: int, elapsed: float) -> bool:
    ffi.from_handle(guest).serve(task, n, elapsed)
    return True


def can_host(model: Model) -> bool:
    """The engine's state is of finite numbers."""
    prior = model.reference().fresh().values()
    return bool(prior) and all(value.size and np.isfinite(value).all() for value in prior)


class HostedBackend(KernelBackend):
    """Any step may fail, so each goes the general way, which can be undone."""

    fallible = True
    quick_step, quick_other = Stepper.quick_step, Stepper.quick_other
    quick_inputs = Stepper.quick_inputs

    def __init__(self, settings: Settings, model: object = None) -> None:
        self.guest = guest = Guest(settings.model)
        super().__init__(settings, cast(Compiled, guest))
        guest.filter, self.guests_handle = self.handle, ffi.new_handle(guest)
        members = lib.serve_guest, self.guests_handle, doubles(guest.table), doubles(guest.record)
        self.native.pointer.host = self.host = ffi.new("bocpd_host *", members)

    def _check(self) -> None:
        refusal, self.guest.refusal = self.guest.refusal, None
        if self.host.failed:
            self.host.failed = False
            raise vars(_FAILED).pop("error")
        if refusal and not self.log_evidence > _IMPOSSIBLE:
            raise refusal

    def _slices(self, xs: Floats, out: Floats | None, *call: Any) -> Iterator[None]:
        for _ in super()._slices(xs, out, *call):
            self._check()
            yield

    def fold(self, xs: Floats, first: Indices, last: Indices) -> Stats:
        stats = super().fold(xs, first, last)
        self._check()
        return stats
