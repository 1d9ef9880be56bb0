"""Units of time and of bytes, however they are spelt."""

import re
from functools import lru_cache

_SCALES: dict[str, dict[str, float]] = {
    "s": {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9, "min": 6e10, "h": 36e11},
    "B": {"B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30},
}
_SPELLINGS = {
    "ns": "ns|nsecs?|nanos|nanoseconds?",
    "us": "[uµμ](?:s|secs?)|micros|microseconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "s": "s|secs?|seconds?",
    "min": "mins?|minutes?",
    "h": "h|hrs?|hours?",
    "B": "bytes?",
    "kB": "kb",
    "MB": "mb",
    "GB": "gb",
    "KiB": "kib",
    "MiB": "mib",
    "GiB": "gib",
}
_SPELT = re.compile("|".join(f"(?P<{unit}>{ways})" for unit, ways in _SPELLINGS.items()), re.I)


@lru_cache(maxsize=256)
def scale_of(word: str) -> tuple[str, float, float] | None:
    """The base, "s" or "B", and the sizes of the unit and of the base on one scale."""
    if (spelt := _SPELT.fullmatch(word)) and not re.fullmatch("[kKMG]b", word):  # those are bits
        word = str(spelt.lastgroup)
    return next(((base, s[word], s[base]) for base, s in _SCALES.items() if word in s), None)
