"""Scores of a set of changepoints (van den Burg and Williams 2020, arXiv:2003.06222)."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from ...plumbing.checks import Indices, check_integer, distinct
from .inputs import MAX_INDEX, Truth, annotators, indices


@dataclass(frozen=True)
class Accuracy:
    """Precision, recall and their harmonic mean."""

    precision: float
    recall: float
    f1: float


def _matches(marked: Indices, predicted: Indices, margin: int) -> int:
    """How many marked points, taken in order, find an unused predicted point within `margin`.

    Each takes the nearest, and the earlier of two as near. The unused points are two stacks
    that meet at the marked point, so the time is linear for any margin.
    """
    before: list[int] = []
    after: list[int] = predicted[::-1].tolist()
    count = 0
    for point in marked.tolist():
        while after and after[-1] <= point:
            before.append(after.pop())
        back = point - before[-1] if before else margin + 1
        ahead = after[-1] - point if after else margin + 1
        if min(back, ahead) <= margin:
            (before if back <= ahead else after).pop()
            count += 1
    return count


def _share(count: int, points: Indices) -> float:
    return count / len(points) if len(points) else 1.0


def accuracy(
    predicted: Iterable[int], truth: Truth, *, margin: int = 5, include_start: bool = True
) -> Accuracy:
    """Precision, recall and F1, where a match lies within `margin` steps.

    Precision is the matches against the union of all annotators' points, over the number
    predicted. Recall is the mean over annotators of matches over the number marked. Marks take
    their matches in ascending order, so where they cluster the count can differ from that of the
    Turing study's own code.

    Args:
        truth: One annotator's indices, or a sequence or mapping of several annotators'.
        include_start: Add index 0 to every set, as the published scores do. That is one free
            match. Without it index 0 is ignored, an empty prediction has precision 1, and an
            annotator who marked nothing has recall 1.
    """
    check_integer("margin", margin, 0, MAX_INDEX)
    found, *marks = (
        distinct(points, [0]) if include_start else points[points > 0]
        for points in (indices("predicted", predicted), *annotators(truth))
    )
    p = _share(_matches(distinct(*marks), found, margin), found)
    r = fmean(_share(_matches(points, found, margin), points) for points in marks)
    return Accuracy(p, r, 2 * p * r / (p + r) if p + r else 0.0)


def _cover(marked: Indices, predicted: Indices) -> float:
    """Cover, from two sets of segment edges that both hold 0 and `n`."""
    # Two segments that overlap do so in exactly one piece of the common refinement.
    edges = distinct(marked, predicted)
    overlap = np.diff(edges)
    a, b = (np.searchsorted(side, edges[:-1], side="right") - 1 for side in (marked, predicted))
    lengths = np.diff(marked)
    jaccard = overlap / (lengths[a] + np.diff(predicted)[b] - overlap)
    best = np.maximum.reduceat(jaccard, np.searchsorted(edges, marked[:-1]))
    return float(lengths @ best / marked[-1])


def cover(predicted: Iterable[int], truth: Truth, n: int) -> float:
    """sum_A |A| max_B |A & B| / |A or B| / n, averaged over annotators.

    A runs over an annotator's segments, and B over the predicted segments, of `n` steps in all.
    """
    check_integer("n", n, high=MAX_INDEX)
    found = distinct(indices("predicted", predicted, n), [0, n])
    return fmean(_cover(distinct(points, [0, n]), found) for points in annotators(truth, n))
