"""Values on their way to a table, a terminal or a file."""

import json
import math
from collections.abc import Mapping
from typing import Any


def one_line(text: str) -> str:
    """Line breaks would end a row, and control characters would drive a terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def finite(value: Any) -> Any:
    """`value`, with `None` for each number in it that is not finite."""
    if isinstance(value, Mapping):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON, in which a number that is not finite is null."""
    return json.dumps(finite(value), allow_nan=False, indent=indent)


def grouped(group: str | None, record: Mapping[str, Any]) -> dict[str, Any]:
    """The record, led by the name of its series if the input has several."""
    return dict(record) if group is None else {"group": group, **record}


def about(group: str | None, message: object) -> str:
    """The message, led by the name of its series if the input has several."""
    return str(message) if group is None else f"series {group!r}: {message}"
