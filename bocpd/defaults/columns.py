"""Which columns of a table to segment together."""

import numpy as np

from ..checks import Floats, Indices
from .outliers import LONGEST
from .profile import Profile, middle, root_mean_square

_COPY = 0.03  # a column that others give to within this share of its noise adds nothing


def _is_line(x: Floats, times: Indices, p: Profile) -> bool:
    """A line with white noise, or a smooth climb such as a clock or an odometer."""
    t = times - times.mean()
    z = (x - p.centre) / p.sd
    left = root_mean_square(z - t * (t @ z) / (t @ t))
    white, smooth = left * p.sd < 1.1 * p.line_noise, p.noise > 2 * p.line_noise
    return len(x) > 4 * LONGEST and p.hold == 1 and left < (0.7 if white else 0.1 * smooth)


def useful_columns(table: Floats) -> tuple[list[int], dict[int, str]]:
    """At least one column to keep, and why each of the others is left out.

    A column with no noise of its own makes the covariance singular. That rewards long segments
    without limit, and hides the changes in every other column.
    """
    counts = np.count_nonzero(~np.isnan(table), axis=0)
    left_out = dict.fromkeys(np.flatnonzero(2 * counts < counts.max()).tolist(), "mostly missing")
    present = [j for j in range(len(counts)) if j not in left_out]
    rows = ~np.isnan(table[:, present]).any(axis=1)
    if not rows.any():
        raise ValueError(
            "every row has a missing value: fill the gaps, or give the columns to detect_many"
        )
    kept: list[int] = []
    lines = []
    basis = np.empty((len(present), np.count_nonzero(rows)))
    for j in present:
        x = table[rows, j]
        if np.count_nonzero(x != middle(x)) <= LONGEST * (len(x) > 4 * LONGEST):
            left_out[j] = "constant"
            continue
        p, known = Profile.of(x), basis[: len(kept)]
        z = (x - p.centre) / p.sd
        z -= known @ z @ known
        if _is_line(x, np.flatnonzero(rows), p):
            left_out[j] = "a straight line"
            lines.append(j)
        elif root_mean_square(z) < max(_COPY * p.noise / p.sd, 1e-12):
            left_out[j] = "given by other columns"
        else:
            basis[len(kept)] = z / np.linalg.norm(z)
            kept.append(j)
    if not kept:
        kept = (lines or present)[:1]
        del left_out[kept[0]]
    return kept, dict(sorted(left_out.items()))
