"""Posteriors that a scatter matrix sums up: their distances, and their merges."""

from typing import Any, NamedTuple, Self

import numpy as np

from ..pair import LEAST_COUNT, LEAST_SCALE, Array, gap
from .gamma import gamma_distance, gamma_match


def root_of_sum(*terms: tuple[Any, Array]) -> Array:
    """The root of `sum(weight A' A)`, for each run's matrices or row vectors `A`."""
    rows = [
        np.reshape(np.sqrt(w), (-1, 1, 1)) * (a if a.ndim == 3 else a[:, None]) for w, a in terms
    ]
    stack = np.concatenate(rows, axis=1)
    largest_first = np.argsort(-np.abs(stack).max(axis=2, initial=0), axis=1)  # spares small rows
    root = np.linalg.qr(np.take_along_axis(stack, largest_first[..., None], axis=1), mode="r")
    return root * np.sign(np.linalg.diagonal(root))[..., None]


def _inverse(root: Array) -> Array:
    """Of upper triangular matrices, by back substitution. A singular one gives infinities."""
    out = np.broadcast_to(np.eye(root.shape[1]), root.shape).copy()
    for i in reversed(range(root.shape[1])):
        out[:, i] -= np.einsum("rk,rkj->rj", root[:, i, i + 1 :], out[:, i + 1 :])
        out[:, i] /= root[:, i, i, None]
    return out


def _flipped(root: Array) -> Array:
    """Transposed, with the variables in reverse order, so that it is upper triangular again."""
    return root.mT[:, ::-1, ::-1]


class Scatter(NamedTuple):
    """Each run's `kappa` rows of regressors and then `targets` targets.

    Their scatter about `means` is `root' root`, and the noise has `2 alpha` degrees of freedom.
    """

    alpha: Array
    kappa: Array
    means: Array
    root: Array
    targets: int

    def _whole(self, origin: Array) -> Array:
        """The root of the scatter of the rows `(1, variables - origin)`."""
        root = np.pad(self.root, [(0, 0), (1, 0), (1, 0)])
        root[:, 0] = np.sqrt(self.kappa)[:, None] * np.c_[np.ones(len(root)), self.means - origin]
        return root

    def _noise(self) -> dict[str, Array]:
        """The Gamma posterior of each target's precision, given the variables before it."""
        squares = np.linalg.diagonal(self.root)[:, -self.targets :] ** 2
        return {"alpha": np.repeat(self.alpha[:, None], self.targets, 1), "beta": squares / 2}

    def _units(self, alpha: Array) -> Array:
        """Divided by these, the whole root's rows give the inverse of the posterior mean of the
        likelihood's natural parameters."""
        units = np.ones((len(alpha), self.root.shape[1] + 1, 1))
        units[:, 0], units[:, -self.targets :] = self.targets, 2 * alpha[:, None, None]
        return np.sqrt(units)

    def distance(self, other: Self) -> Array:
        """Each variable is a regression on those before it, and `misfit` says how badly the other
        run's fits this one's data. It counts against the noise of a target, and against the
        spread of a regressor."""
        own, theirs, n = self._whole(self.means), other._whole(self.means), self.targets
        pivots = [np.linalg.diagonal(root) ** 2 for root in (own, theirs)]
        misfit = (np.triu(own @ _inverse(theirs), 1) ** 2).sum(axis=1) * pivots[1]
        a, b = self._noise(), other._noise()
        precision = (a["alpha"] / a["beta"] + b["alpha"] / b["beta"]) / 2
        knowledge = (gap(*pivots) / 2 + misfit / pivots[1])[:, :-n]
        return knowledge.sum(1) + (gamma_distance(a, b) + precision * misfit[:, -n:]).sum(1)

    def merge(self, other: Self, share: Array) -> "Scatter":
        """Matches the mixture's mean of the natural parameters, and the variance of the targets'
        precisions on average."""
        shares = np.repeat(share[:, None], self.targets, 1)
        alpha = 1 / np.mean(1 / gamma_match(self._noise(), other._noise(), shares)["alpha"], 1)
        # A Wishart needs alpha above (targets - 1) / 2.
        alpha = np.maximum(alpha, np.minimum(self.alpha, other.alpha).clip(max=self.targets - 1))
        a, b = (_inverse(s._whole(self.means) / s._units(s.alpha)) for s in (self, other))
        mean = _flipped(root_of_sum((1 - share, _flipped(a)), (share, _flipped(b))))
        whole = _inverse(mean) * self._units(alpha)
        first, root = whole[:, 0], whole[:, 1:, 1:]
        root *= np.maximum(np.sqrt(LEAST_SCALE) / np.linalg.diagonal(root), 1)[..., None]
        kappa = np.maximum(first[:, 0] ** 2, LEAST_COUNT)
        return Scatter(alpha, kappa, self.means + first[:, 1:] / first[:, :1], root, self.targets)
