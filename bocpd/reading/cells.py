"""What a cell holds: nothing, a number, a date or text."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Literal

Kind = Literal["missing", "number", "date", "text"]

SAMPLE = 200  # rows that a guess looks at
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "nil", "missing", "<na>"}
    | {"#n/a", "#na", "#nv", "\\n", "?", ".", "..", "...", "-", "--", "\u2013", "\u2014"}
)
TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
UNITS = "$€£¥₹%"
GROUPING = " '\u2019\xa0\u202f\u2009"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
CLOCK = re.compile(r"\s*\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?\s*", re.I)

_SIGNS = rf"[-+\u2212\u2013({UNITS}]"
_NUMBER = re.compile(
    rf"(?:{_SIGNS}\s?){{0,3}}(?:(?:\d+(?:[{GROUPING},.]\d{{2,3}})*[{GROUPING},.]\d{{3}}|\d+)"
    rf"(?:[.,]\d*)?|[.,]\d+|inf|infinity)(?:e[-+]?\d+)?(?:\s?[{UNITS})]){{0,2}}",
    re.I,
)
_DATE = re.compile(
    r"(?:\d{1,4}([-/.]) ?\d\d?\1 ?\d{1,4}|\d{8}(?=T))(?:[T_, ]+\d[\d:.,]*[ \w:+/-]*)?"
    r"|\d{4}[-/]\d\d?|\d\d?[-/]\d{4}|\d{4}[- ]?[QWM]\d\d?|Q\d[- ]\d{4}"
    rf"|(?:[a-z]{{3,9}},? )?(?:\d{{1,4}}(?:st|nd|rd|th)?[-/. ]*)?{MONTH}[-/., ]*\d[ \w:,.+/-]*",
    re.I,
)
_TIME_NAME = re.compile(
    r"|t|i|n|no|nr|#|id|idx|index|row|rownames|obs|unnamed: 0|sample|step|period|epoch|frame|day"
    r"|week|month|quarter|year|yr|jahr|date|datum|ds|time|datetime|timestamp|ts|zeit|label|name"
)


def kind_of(cell: str) -> Kind:
    cell = cell.strip().lower()
    if cell in MISSING:
        return "missing"
    if len(cell) > 80:
        return "text"
    if cell in TRUTH or _NUMBER.fullmatch(cell):
        return "number"
    return "date" if _DATE.fullmatch(cell) or CLOCK.fullmatch(cell) else "text"


def column_kind(cells: Iterable[str]) -> Kind:
    """The commonest kind. Numbers and dates count double, so stray words do not hide them."""
    filled = (kind for kind in map(kind_of, filter(None, cells)) if kind != "missing")
    votes = Counter(islice(filled, SAMPLE))
    return max(votes, key=lambda k: votes[k] * (1 if k == "text" else 2.1), default="missing")


def names_time(name: str) -> bool:
    """Whether a heading such as 'Year' or 'time (s)' is one that labels go by."""
    return bool(_TIME_NAME.fullmatch(re.split(r" ?[(\[]|_m?s$", name.strip().lower())[0]))
