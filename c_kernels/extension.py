"""The cffi extension, in API mode. setup.py names `builder`."""

import re
import sysconfig
from pathlib import Path

from cffi import FFI

# Relative, because setuptools wants paths from the project's root.
SOURCE = Path("c_kernels/src")
GENERATED = Path("build/generated")


def write_registry() -> None:
    """Every file of `pairs/` defines a `pair` of its own name, by which Python finds it."""
    names = sorted(path.stem for path in (SOURCE / "pairs").glob("*.h"))
    lines = [f'#include "pairs/{name}.h"\n' for name in names]
    lines.append(f"#define EACH_PAIR(X) {' '.join(f'X({name})' for name in names)}\n")
    (GENERATED / "registry.h").write_text("".join(lines))


def write_routes() -> None:
    """For `learner/calls.h`, from the names that `learner/api.h` declares."""
    names = re.findall(r"\b(bocpd_\w+)\(", (SOURCE / "learner/api.h").read_text())
    each = " ".join(f"X({name})" for name in names)
    (GENERATED / "learner_calls.h").write_text(f"#define EACH_CALL(X) {each}\n")
    routes = "".join(f"#define {name} ROUTED({name})\n" for name in names)
    (GENERATED / "learner_routes.h").write_text(routes)


GENERATED.mkdir(parents=True, exist_ok=True)
write_registry()
write_routes()

# No -march=native, which would not run elsewhere, and no -ffast-math, which would flush
# subnormals in the whole process.
FLAGS = [
    f"-I{GENERATED.as_posix()}",
    "-std=gnu11",
    "-O2",
    "-ffp-contract=fast",
    "-fno-math-errno",
    "-fno-wrapv",
    "-fvisibility=hidden",
    "-Wall",
    "-Wextra",
    "-Wno-unused-parameter",
]

# cffi would ask for the oldest stable ABI, which lacks the calls of python.h. Free-threaded and
# debug builds of Python use none.
STABLE = not any(map(sysconfig.get_config_var, ("Py_GIL_DISABLED", "Py_DEBUG")))

builder = FFI()
HEADERS = "api.h", "defaults/api.h", "defaults/stream.h", "posterior/api.h"
builder.cdef("".join((SOURCE / name).read_text() for name in (*HEADERS, "learner/api.h")))
builder.cdef('void add_steps(void); extern "Python" bool serve_guest(void *, int, int, double);')
builder.set_source(
    "bocpd_kernels._native",
    "#include <stdbool.h>\n#include <stdint.h>\n"
    + "".join(f'#include "{name}"\n' for name in ("python.h", *HEADERS[1:], "learner/calls.h")),
    sources=sorted(path.as_posix() for path in SOURCE.rglob("*.c")),
    depends=sorted(path.as_posix() for path in SOURCE.rglob("*.h")),
    include_dirs=[SOURCE.as_posix()],
    define_macros=[("Py_LIMITED_API", "0x030B0000")] if STABLE else [],
    libraries=["m"],
    extra_compile_args=FLAGS,
)
