"""One of several categories a step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from ...plumbing.checks import Floats, check_integer, check_numbers
from ..observations import Support
from ..steps import WEIGHTS, Inputs
from .base import PSEUDOCOUNT, KernelModel, log_uniform
from .labels import coded, factorised, is_labelled
from .model import Contrasts, Kernel, Stats, Twin
from .scales import Sample

MOST_CATEGORIES = 1024, 64
"""For each order."""


def _check_size(size: int, order: int) -> int:
    if not 2 <= size <= MOST_CATEGORIES[order]:
        raise ValueError(
            f"CategoricalDirichlet of order {order} takes 2 to {MOST_CATEGORIES[order]:,} "
            f"categories, not {size:,}: give alpha0 a count for each, and pool the rare ones"
        )
    return size


@dataclass(frozen=True)
class CategoricalDirichlet(KernelModel):
    """`P(x = k) = p[k]`, `p ~ Dirichlet(alpha0)`, for codes from 0 to `len(alpha0) - 1`.

    It also takes text and pandas categoricals.

    Args:
        alpha0: The count that the prior is worth for each category. At order 1 it may be a matrix,
            with a row for each previous category.
        order: At 1 it is a Markov chain: each previous category has a `p` of its own. A step then
            counts as missing if the one before it is, and so does the first.
        labels: The text of each code. If the counts are all equal, it may be left out or be short:
            labels then get the free codes as they appear.
    """

    alpha0: Any
    order: int = 0
    labels: Sequence[str] = ()

    limits: ClassVar = {}
    positive = ("alpha0",)
    inputs = (WEIGHTS,)

    @property
    def unknowns(self) -> int:
        return (len(self.alpha0) - 1) * len(self.alpha0) ** self.lags

    def __post_init__(self) -> None:
        self._set("order", order := check_integer("order", self.order, 0, 1))
        self._set("lags", order)
        size = _check_size(len(self.alpha0) if hasattr(self.alpha0, "__len__") else 1, order)
        if order and any(map(np.iterable, self.alpha0)):
            rows = enumerate(self.alpha0)
            alpha0: Any = tuple(
                check_numbers(f"alpha0[{i}]", r, *PSEUDOCOUNT, size) for i, r in rows
            )
        else:
            alpha0 = check_numbers("alpha0", self.alpha0, *PSEUDOCOUNT)
        self._set("alpha0", alpha0)
        self._set("labels", labels := tuple(map(str, () if self.labels is None else self.labels)))
        if not len(labels) == len(set(labels)) <= size:
            raise ValueError(f"labels is {list(labels)}: give at most {size}, all different")

    @property
    def support(self) -> Support:
        last = len(self.alpha0) - 1
        return Support("category", 0, last, True, f"codes are whole numbers from 0 to {last}")

    def _counts(self) -> Floats:
        """A row for each previous category, or one row."""
        size = len(self.alpha0)
        return np.broadcast_to(self.alpha0, (size**self.order, size))

    @property
    def mean(self) -> Floats:
        """Of `p`, in the shape of `alpha0`."""
        return self.alpha0 / np.sum(self.alpha0, axis=-1, keepdims=True)

    @property
    def mode(self) -> Floats:
        """Of `p`; NaN where no count is above 1."""
        over = np.maximum(np.subtract(self.alpha0, 1), 0)
        with np.errstate(invalid="ignore"):
            return over / over.sum(axis=-1, keepdims=True)

    def adapted(self, data: Any, inputs: Inputs) -> Self:
        size = len(self.alpha0)
        if len(self.labels) == size or not is_labelled(data):
            return self
        _, found, ordered = factorised(data)
        if not (new := [label for label in found if label not in self.labels]):
            return self
        if np.ptp(self.alpha0) and (self.labels or not ordered):
            raise ValueError(
                f"CategoricalDirichlet cannot tell which count of alpha0 is for {new[0]!r}: give "
                "labels=, in the order of alpha0"
            )
        return replace(self, labels=(*self.labels, *new)[:size])

    def numbers(self, data: Any, inputs: Inputs, first: int = 0) -> tuple[Any, Inputs]:
        if is_labelled(data):
            data = coded(data, tuple(self.labels), type(self).__name__, first)
        return data, inputs

    def code_of(self, label: str) -> int | None:
        return self.labels.index(label) if label in self.labels else None

    @classmethod
    def from_data(cls, data: Any, order: int = 0, **inputs: Any) -> Self:
        """A weak prior, halfway between the shares in `data` and equal ones."""
        size, labels = MOST_CATEGORIES[0], list[str]()
        if is_labelled(data):
            _, labels, ordered = factorised(data)
            labels = labels if ordered else sorted(labels)
            size = _check_size(max(len(labels), 2), check_integer("order", order, 0, 1))
        codes = Sample.of(cls([1] * size, 0, labels), data, inputs).values.astype(int)
        counts = np.bincount(codes, minlength=size if labels else 2)
        if len(labels) == 1:  # the next label to come gets the other code
            return cls([1, 1], order, labels)
        return cls(((1 + counts / counts.mean()) / 2).tolist(), order, labels)

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        alpha0 = [log_uniform(rng, 0.2, 5) for _ in range(rng.integers(2, 6))]
        return cls(alpha0, int(rng.integers(2)))

    def encode(self, stats: Stats) -> list[Any]:
        alpha = stats["alpha"]
        rows = np.concatenate([alpha, alpha.sum(axis=-1, keepdims=True)], axis=-1)
        return list(rows.reshape(*alpha.shape[:-2], rows.shape[-2] * rows.shape[-1]).T)

    def decode(self, columns: Any) -> Stats:
        flat, size = np.asarray(columns).T, len(self.alpha0)
        return {"alpha": flat.reshape(*flat.shape[:-1], size**self.order, size + 1)[..., :-1]}

    def _hyperparameters(self, stats: Stats) -> dict[str, Any]:
        return {"alpha0": stats["alpha"] if self.order else stats["alpha"][0]}

    def kernel(self) -> Kernel:
        prior = self.encode({"alpha": self._counts()})
        return Kernel("categorical_dirichlet", prior, [len(self.alpha0)])

    def reference(self) -> Twin:
        from bocpd_reference.pairs import categorical_dirichlet

        return categorical_dirichlet.CategoricalDirichlet(self._counts(), self.order)

    def _shares(self, stats: Stats) -> Stats:
        """By name. If there are labels, the codes that are still free are left out."""
        p = stats["alpha"] / stats["alpha"].sum(axis=-1, keepdims=True)
        each = self.labels or range(len(self.alpha0))
        rows = [f"{label}_to_" for label in each] if self.order else [""]
        return {
            f"p_{row}{label}": p[..., i, k]
            for i, row in enumerate(rows)
            for k, label in enumerate(each)
        }

    def estimates(self, stats: Stats) -> Stats:
        """`mean` is that of the codes."""
        counts = stats["alpha"].sum(axis=-2)
        mean = counts @ np.arange(len(self.alpha0)) / counts.sum(axis=-1)
        return {"mean": mean} | self._shares(stats)

    def contrasts(self, before: Stats, after: Stats) -> Contrasts:
        """`2 arcsin sqrt(p)` has unit variance a draw. A row counts by its share of the draws."""
        old, new = self._shares(before), self._shares(after)
        visits = [s["alpha"].sum(axis=2) for s in (before, after)]
        drawn = np.minimum(*(v / v.sum(axis=1, keepdims=True) for v in visits))
        named, found = len(self.labels or self.alpha0), {}
        for k, name in enumerate(old):
            turn = np.arcsin(np.sqrt(new[name])) - np.arcsin(np.sqrt(old[name]))
            found[name] = old[name], new[name], 2 * np.sqrt(drawn[:, k // named]) * turn
        return found

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        below = np.array([rng.dirichlet(row) for row in self._counts()]).cumsum(axis=1)[:, :-1]
        draws, last = rng.random(length), int(np.nan_to_num(past[-1])) if len(past) else 0
        if not self.order:
            return np.searchsorted(below[0], draws).astype(float)
        return np.array([last := int(np.searchsorted(below[last], u)) for u in draws], dtype=float)
