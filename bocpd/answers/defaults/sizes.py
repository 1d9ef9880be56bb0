"""`min_size`: the least change that matters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...plumbing.checks import NotNumericError, check_number

ROUNDING = 1 - 1e-9  # 100 to 102 is a change of 2%


@dataclass(frozen=True)
class MinSize:
    """In the data's units, or as a share of the level before the change."""

    size: float = 0.0
    relative: bool = False

    @classmethod
    def of(cls, min_size: Any) -> "MinSize":
        """From `None`, a number, or text such as `"5%"`."""
        if min_size is None:
            return cls()
        if not isinstance(min_size, str):
            return cls(check_number("min_size", min_size, 0, 1e300))
        text = min_size.strip()
        try:
            size = float(text.removesuffix("%"))
        except ValueError:
            raise NotNumericError(
                f"min_size is {min_size!r}: give a number in the data's units, or text such as '5%'"
            ) from None
        percent = text.endswith("%")
        return cls(check_number("min_size", size, 0, 1e300) / (100 if percent else 1), percent)

    def at(self, level: Any) -> Any:
        """In the data's units, for a change from `level`."""
        return self.size * (np.abs(level) if self.relative else 1)

    def share(self, size: Any, level: Any) -> Any:
        """Of this minimum, that a change of `size` from `level` reaches."""
        with np.errstate(all="ignore"):
            share = np.abs(size) / self.at(level)
        return np.fmin(share, 1e6)  # any change from a level of 0 is large

    def separates(self, before: Any, after: Any) -> Any:
        """Whether each two levels are at least this far apart."""
        return self.share(after - before, before) >= ROUNDING

    def reached(self, before: dict[str, Any], after: dict[str, Any]) -> bool:
        """Whether the level or the noise of any column moved that far between these estimates."""
        names = [name for name in ("mean", "sd", "scale") if name in before]
        gaps = [np.subtract(after[name], before[name]) for name in names]
        return not gaps or bool((self.share(np.array(gaps), before.get("mean", 1)) >= 1).any())
