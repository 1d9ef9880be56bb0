"""What a unit says: its size, and whether more of it is better."""

import re
from collections.abc import Sequence
from fnmatch import translate
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Patterns = str | Sequence[str]

_TIME = r"(?:nano|micro|milli|[nuµμm])?(?:s|secs?|seconds?)|min|minutes?|h|hours?"
_RATE = rf"(?:/ ?|(?<![^\W_])per[ _-])(?:{_TIME}|cycle)"
_GOOD = r"[kmgt]?(?:bps|flops|hz|iops)|fps|qps|rps|tps|mips|ops|ipc|score|throughput|speedup"
_HIGHER = re.compile(rf"(?:{_RATE}|^(?:{_GOOD}))$", re.I)
_HEADING = re.compile(r" [(\[]([^()\[\]]+)[)\]]$")


@lru_cache(maxsize=4096)
def is_rate(unit: str) -> bool:
    """Whether more is better, as with ops/s, items_per_second and MFLOPS."""
    return bool(_HIGHER.search(unit.strip()))


def unit_in(heading: str) -> str:
    """The unit of a heading such as 'parse (ms)', or of one that is itself a rate."""
    if found := _HEADING.search(heading):
        return found[1]
    return heading if _HIGHER.search(heading) else ""


def directions(
    names: Sequence[str], rates: NDArray[np.bool_], higher: Patterns, lower: Patterns
) -> NDArray[np.bool_]:
    """`rates`, overridden for the names that match a pattern. `lower` has the last word."""
    rates = rates.copy()
    for better, patterns in ("higher", higher), ("lower", lower):
        for pattern in [patterns] if isinstance(patterns, str) else patterns:
            fits = re.compile(translate(pattern)).match
            if not (at := [j for j, name in enumerate(names) if name == pattern or fits(name)]):
                remedy = f"give a whole name, such as {names[0]!r}, with * for any text"
                raise ValueError(f"{better}-is-better {pattern!r} matches no benchmark: {remedy}")
            rates[at] = better == "higher"
    return rates
