"""Names that load on first use, so that importing a package stays quick."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def on_first_use(
    package: str, offers: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The package's `__getattr__` and `__dir__`.

    `offers` gives the names in each module, relative to the package. Those in "." are submodules.
    """
    known = vars(sys.modules[package])
    homes = {name: home for home, names in offers.items() for name in names.split()}

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if homes[name] == ".":
            return import_module(f".{name}", package)
        return known.setdefault(name, getattr(import_module(homes[name], package), name))

    return find, lambda: sorted({*known, *homes})
