"""What a cell holds, and a column of cells that are not yet converted."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Any, Literal

import numpy as np

from .options import show

Kind = Literal["missing", "number", "measure", "date", "text"]  # a measure has a unit, as 5 ms

NUMERIC, TYPED = {"number", "measure"}, {"number", "measure", "date"}
SAMPLE = 200  # rows that a guess looks at
MISSING = {"", "?", ".", "..", "...", "-", "--", "\u2013", "\u2014", "#n/a", "#na", "#nv", "\\n"}
MISSING |= {"na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "nil", "missing", "<na>"}
TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
CURRENCIES = "$€£¥₹"
GROUPING = " '\u2019\xa0\u202f\u2009"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
CLOCK = re.compile(r"\s*\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?\s*", re.I)
# A short word after a space. With no space only a usual unit, as 12ab may be a name.
_USUAL = "(?:[nuµμmckgt]i?)?(?:s|b|g|m|w|v|hz|bps)|k|sec|min|h"
UNIT = rf"(?i:[ \xa0\u202f]°?[^\W\d_]{{1,9}}|°[cf]?|{_USUAL})(?:/[^\W\d_]{{1,9}}[23]?)?"
_SIGNS = rf"[-+\u2212\u2013(%{CURRENCIES}]"
_NUMBER = re.compile(
    rf"(?:{_SIGNS}\s?){{0,3}}(?:(?:\d+(?:[{GROUPING},.]\d{{2,3}})*[{GROUPING},.]\d{{3}}|\d+)"
    rf"(?:[.,]\d*)?|[.,]\d+|inf|infinity)(?:e[-+]?\d+)?"
    rf"(?:(?:\s?[%{CURRENCIES})]){{0,2}}|(?!\s{MONTH}$|\s[ap]m$)(?P<unit>{UNIT})\)?)"
)
_DATE = re.compile(
    r"(?:\d{1,4}([-/.]) ?\d\d?\1 ?\d{1,4}|\d{8}(?=T))(?:[T_, ]+\d[\d:.,]*[ \w:+/-]*)?"
    r"|\d{4}[-/]\d\d?|\d\d?[-/]\d{4}|\d{4}[- ]?[QWM]\d\d?|Q\d[- ]\d{4}"
    rf"|(?:[a-z]{{3,9}},? )?(?:\d{{1,4}}(?:st|nd|rd|th)?[-/. ]*)?{MONTH}[-/., ]*\d[ \w:,.+/-]*",
    re.I,
)
_PLAIN_COLUMN = re.compile(r"(?:-?\d{1,30}+(?:\.\d{1,30}+)?+(?:[eE][-+]?\d{1,9}+)?+\n)++")
HASH = re.compile(r"[0-9a-f]{7,64}")
CYCLES = "day|week|month|quarter"
TIMES = "t|ts|ds|index|step|period|epoch|frame|year|yr|jahr|date|datum|zeit|time|datetime|timestamp"
TIMES += f"|{CYCLES}"
_LABELS = f"|{TIMES}|i|n|no|nr|#|id|idx|row|rownames|obs|unnamed: 0|sample|label|name"


@lru_cache(maxsize=1024)  # each guess about a layout asks about the same cells
def kind_of(cell: str) -> Kind:
    if (cell := cell.strip().lower()) in MISSING or len(cell) > 80:
        return "missing" if cell in MISSING else "text"
    if (number := _NUMBER.fullmatch(cell)) or cell in TRUTH:
        return "measure" if number and number["unit"] else "number"
    return "date" if _DATE.fullmatch(cell) or CLOCK.fullmatch(cell) else "text"


def column_kind(cells: Any) -> Kind:
    """The commonest kind. Numbers and dates count double, so stray words do not hide them."""
    top = [*islice(filter(None, cells), SAMPLE)]
    if _PLAIN_COLUMN.fullmatch("\n".join([*top, ""])):  # the same result, several times sooner
        return "number"
    filled = (kind for kind in map(kind_of, filter(None, cells)) if kind != "missing")
    votes = Counter(islice(filled, SAMPLE))
    if (votes["text"] or votes["measure"]) and all(HASH.fullmatch(cell.strip()) for cell in top):
        return "text"  # though some, such as 1234567 or 12e4567, look like numbers
    return max(votes, key=lambda k: votes[k] * (1 if k == "text" else 2.1), default="missing")


def names_time(name: str, words: str = _LABELS) -> bool:
    """Whether a heading such as 'Year' or 'time (s)' is one that labels go by."""
    return bool(re.fullmatch(words, re.split(r" ?[(\[]|_m?s$", name.strip().lower())[0]))


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` holds strings, or a typed file's own values, whose dates are in UTC if `zone`."""

    number: int
    name: str
    kind: Kind
    cells: np.ndarray
    lines: np.ndarray
    counts: str = "line"
    zone: Any = None
    unit: str = ""  # from a row of units under the header

    def take(self, at: slice | np.ndarray) -> "Column":
        return replace(self, cells=self.cells[at], lines=self.lines[at])

    def describe(self, i: Any) -> str:
        return f"{self.counts} {self.lines[i]}: {show(self.cells[i])} in {self}"

    def __str__(self) -> str:
        plain = f"column {self.number}"
        return plain if self.name in ("", plain) else f"column {show(self.name)}"
