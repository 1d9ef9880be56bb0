"""Filters and detectors on disk, in a format that holds data and no code."""

import os
from collections.abc import Mapping
from contextvars import ContextVar
from copy import deepcopy
from typing import Any, ClassVar, Self

from ...plumbing.checks import FilePath

_NOTED = "noted"

COPYING = ContextVar("COPYING", default=False)
"""Whether a `__getstate__` is for this very build, which needs no more than its engine's state."""


class Saveable:
    """Adds `save` to a class with `__getstate__` and `__setstate__`, under the name `kind`."""

    _kinds: ClassVar[dict[type, str]] = {}

    def __init_subclass__(cls, kind: str | None = None, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if kind:
            Saveable._kinds[cls] = kind

    def __deepcopy__(self, memo: dict[int, Any] | None) -> Self:
        token = COPYING.set(True)
        try:
            state = self.__getstate__()
        finally:
            COPYING.reset(token)
        twin: Any = object.__new__(type(self))
        twin.__setstate__(state if memo is None else deepcopy(state, memo))
        return twin

    def __copy__(self) -> Self:
        return self.__deepcopy__(None)

    def save(self, path: FilePath) -> None:
        """Write the whole state to exactly `path`, for `bocpd.load`.

        After a failure or a crash, `path` holds either the old file or the new one.
        """
        _write(path, *_parts(self))


def _parts(thing: Saveable) -> tuple[str, Any]:
    from . import codec

    if type(thing) not in Saveable._kinds:
        raise codec.unsaveable(type(thing).__name__)
    return Saveable._kinds[type(thing)], thing.__getstate__()


def _write(path: FilePath, kind: str, state: Any) -> None:
    from . import codec, container

    arrays: list[Any] = []
    container.write(path, {"kind": kind, "state": codec.encode(state, arrays)}, arrays)


def save_with_notes(path: FilePath, things: Mapping[str | None, Saveable], notes: Any) -> None:
    """Write several objects by name, and plain data about them, in one step.

    A lone object has the name `None`.
    """
    named = [[name, *_parts(thing)] for name, thing in things.items()]
    _write(path, _NOTED, {"things": named, "notes": notes})


def load_with_notes(path: FilePath) -> tuple[dict[str | None, Any], Any]:
    """What `save_with_notes` wrote. A file from `save` gives a lone object, and no notes."""
    from . import codec, container

    text, numbers = container.read(path)
    classes = {kind: cls for cls, kind in Saveable._kinds.items()}
    things: dict[str | None, Any] = {}
    try:
        kind, state = codec.parse(text, numbers)
        whole: Any = state if kind == _NOTED else {"things": [[None, kind, state]], "notes": None}
        for name, kind, state in whole["things"]:
            things[name] = object.__new__(classes[kind])
            things[name].__setstate__(state)
        return things, whole["notes"]
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as e:
        reason = f"{e} is missing or unknown" if type(e) is KeyError else str(e)[:200]
        raise container.refusal(path, f"holds no valid state ({reason})") from e


def load(path: FilePath) -> Any:
    """The `BOCPD` or `OnlineChangeDetector` that `save` wrote. It runs no code from the file.

    The state of `bocpd watch` gives its detector or, after `--by` or `--each`, a dict of them.

    Raises:
        ValueError: The file is truncated, damaged, too large or from a newer version.
        OSError: It cannot be opened.
    """
    things, _ = load_with_notes(path)
    if not things:
        raise ValueError(f"{os.fspath(path)!r} holds no detector yet: give bocpd watch more rows")
    return things.get(None, things)
