"""What a unit says: its size, and whether more of it is better."""

import re
from collections.abc import Sequence
from fnmatch import translate
from functools import lru_cache
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from ...reading.choosing import fitting, likeness
from ...reading.units import scale_of

Patterns = str | Sequence[str]

_PER = re.compile(r" ?/ ?|[ _-]per[ _-]", re.I)
_WORDS = re.compile(r"[^\W_]+")
_RATES = re.compile(r"[kmgt]?(?:bps|flops|hz)|iops|[fqrt]ps|mips|throughput|bandwidth|speedup")
_GOOD = {"ops", "ipc", "score", "points"}  # too common in names to count there
_COSTS = {"time", "timeraw", "latency", "duration", "elapsed", "test"}
_BRACKETS = re.compile(r" [(\[]([^()\[\]]+)[)\]]$")


def _simple(word: str) -> tuple[str, float]:
    return (scale[0], scale[1] / scale[2]) if (scale := scale_of(word)) else (word.lower(), 1.0)


@lru_cache(maxsize=4096)
def measure(unit: str) -> tuple[str, float]:
    """The unit as a multiple of one in seconds and bytes: MB/ms is 1e9 of B/s."""
    (base, size), *below = map(_simple, _PER.split(normalize("NFKC", unit).strip(" .()[]")))
    for word, divisor in below:
        base, size = f"{base}/{word}", size / divisor
    return base, size


@lru_cache(maxsize=4096)
def is_rate(unit: str) -> bool:
    """Whether more is better, as with ops/s, items_per_second and MFLOPS."""
    top, *below = measure(unit)[0].split("/")
    if below:
        return top != "s" and not {"s", "cycle"}.isdisjoint(below)
    return top in _GOOD or bool(_RATES.fullmatch(top))


@lru_cache(maxsize=2**15)
def unit_in(heading: str) -> str:
    """The unit in a heading such as 'parse (ms)', 'heap_bytes' or 'requests per second'."""
    heading = normalize("NFKC", heading)
    if (found := _BRACKETS.search(heading)) and (is_rate(found[1]) or _is_cost(found[1])):
        return found[1].strip()
    if not (heading := heading.rstrip(")]"))[-1:].isalpha():
        return ""
    words = _WORDS.findall(heading)
    above, *below = _PER.split(heading)
    rate = "/".join([*_WORDS.findall(above)[-1:], *below]) if len(below) == 1 else words[-1]
    if is_rate(rate) and (rate.lower() not in _GOOD or rate == heading):
        return rate if _COSTS.isdisjoint(map(str.lower, words)) else ""
    return rate if len(rate) > 1 and _is_cost(rate) and rate.lower() != "min" else ""


def stem(name: str) -> str:
    """The same for the spellings of a name, and for 'parse (ms)' and 'parse (s)'."""
    return likeness(_BRACKETS.sub(lambda found: f" ({measure(found[1])[0]})", name))


def _is_cost(unit: str) -> bool:
    return measure(unit)[0].partition("/")[0] in ("s", "B")


def directions(
    names: Sequence[str], rates: NDArray[np.bool_], higher: Patterns, lower: Patterns
) -> NDArray[np.bool_]:
    """`rates`, overridden for the names that match a pattern. `lower` has the last word."""
    rates = rates.copy()
    for better, patterns in ("higher", higher), ("lower", lower):
        for pattern in [patterns] if isinstance(patterns, str) else patterns:
            fits = fitting(pattern, lambda p: translate(p.replace("[", "[[]")), names)  # sum[10]
            if not (at := [j for j, name in enumerate(names) if fits(name)]):
                remedy = f"give a whole name, such as {names[0]!r}, with * for any text"
                raise ValueError(f"{better}-is-better {pattern!r} matches no benchmark: {remedy}")
            rates[at] = better == "higher"
    return rates
