"""Names that load on first use, so that importing a package stays quick."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def on_first_use(
    package: str, homes: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The package's `__getattr__` and `__dir__`.

    `homes` gives each name's module, relative to the package. A name that ends its own home stands
    for that module.
    """
    names = vars(sys.modules[package])

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(homes[name], package)
        names[name] = module if homes[name].endswith(f".{name}") else getattr(module, name)
        return names[name]

    return find, lambda: sorted({*names, *homes})
