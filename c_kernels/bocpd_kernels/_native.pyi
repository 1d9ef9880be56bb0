"""The cffi extension. `src/api.h` declares the members of `lib`."""

from typing import Any

ffi: Any
lib: Any

def update(address: int, x: float, /) -> float: ...
def watch(address: int, x: float, /) -> int: ...
