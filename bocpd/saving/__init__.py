"""Filters and detectors on disk, in a format that holds data and no code."""

import os
from typing import Any, ClassVar

FilePath = str | os.PathLike[str]


class Saveable:
    """Adds `save` to a class with `__getstate__` and `__setstate__`, under the name `kind`."""

    _kinds: ClassVar[dict[type, str]] = {}

    def __init_subclass__(cls, kind: str | None = None, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if kind:
            Saveable._kinds[cls] = kind

    def save(self, path: FilePath) -> None:
        """Write the whole state to exactly `path`, for `bocpd.load`.

        After a failure or a crash, `path` holds either the old file or the new one.
        """
        from . import codec, container

        if type(self) not in self._kinds:
            raise codec.unsaveable(type(self).__name__)
        arrays: list[Any] = []
        state = codec.encode(self.__getstate__(), arrays)
        container.write(path, {"kind": self._kinds[type(self)], "state": state}, arrays)


def load(path: FilePath) -> Any:
    """The `BOCPD` or `OnlineChangeDetector` that `save` wrote. It runs no code from the file.

    Raises:
        ValueError: The file is truncated, damaged, too large or from a newer version.
        OSError: It cannot be opened.
    """
    from . import codec, container

    text, numbers = container.read(path)
    classes = {kind: cls for cls, kind in Saveable._kinds.items()}
    try:
        kind, state = codec.parse(text, numbers)
        loaded: Any = object.__new__(classes[kind])
        loaded.__setstate__(state)
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as e:
        reason = f"{e} is missing or unknown" if type(e) is KeyError else str(e)[:200]
        raise container.refusal(path, f"holds no valid state ({reason})") from e
    return loaded
