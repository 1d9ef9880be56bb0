"""Which columns of a table say something."""

import numpy as np

from ...engine.models.scales import typical_size
from ...plumbing.checks import Floats
from .excursions import SPIKE
from .robust import middle, rms

_COPY = 0.03  # a column that others give to within this share of its noise adds nothing


def useful_columns(table: Floats, positions: Floats) -> tuple[list[int], dict[int, str]]:
    """At least one column to keep, and why each of the others is left out."""
    left_out, kept = dict[int, str](), list[int]()
    whole = np.count_nonzero(np.isnan(table), axis=0) == 0
    basis = np.empty((table.shape[1], len(table)))
    for j, column in enumerate(table.T):
        x, at = column[seen := column == column], positions[seen]
        if not len(x):
            left_out[j] = "missing"
        elif np.count_nonzero(x != middle(x)) <= SPIKE * (len(x) > 4 * SPIKE):
            left_out[j] = "constant"
        elif len(x) > 4 * SPIKE and np.ptp(
            x - np.interp(at, at[[0, -1]], x[[0, -1]])
        ) < 1e-9 * np.ptp(x):
            left_out[j] = "a straight line"
        elif whole[j] and len(x) > 4 * (len(kept) + 1):
            z, known = (x - x.mean()) / np.ptp(x), basis[: np.count_nonzero(whole[kept])]
            noise = typical_size(np.diff(z))
            z -= known @ z @ known
            if rms(z) < max(_COPY * noise, 1e-12):
                left_out[j] = "given by other columns"
            else:
                basis[len(known)] = z / np.linalg.norm(z)
                kept.append(j)
        else:
            whole[j] = False
            kept.append(j)
    if not kept:
        kept = [min(left_out, key=lambda j: left_out[j])]
        del left_out[kept[0]]
    return kept, left_out
