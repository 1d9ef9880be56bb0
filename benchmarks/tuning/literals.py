"""The tuned numbers in the defaults' source, and the package with one of them moved."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import NamedTuple
from unittest.mock import patch

import bocpd

ANSWERS = Path(bocpd.__file__).parent / "answers"
_UNITS = "robust", "sizes", "timeline", "words"  # their numbers are units and limits
FILES = [path for path in sorted(ANSWERS.glob("defaults/*.py")) if path.stem not in _UNITS]
FILES.append(ANSWERS / "offline" / "placing.py")
# Their arguments are sizes of arrays, or limits on saved state.
_UNTUNED = "empty", "zeros", "full", "reshape", "check_integer", "check_number", "check_numbers"


class Literal(NamedTuple):
    """`name` is its module's, then that of the constant or the function that holds it."""

    path: Path
    line: int
    column: int
    name: str
    value: float

    def neighbours(self) -> list[float]:
        """Half and twice it. For a ratio or a share near 1, its distance from 1 is scaled."""
        neutral = 0.5 < self.value <= 2
        return sorted(type(self.value)(neutral + f * (self.value - neutral)) for f in (0.5, 2))


def _numbers(node: ast.AST, name: str) -> Iterator[tuple[ast.Constant, str]]:
    """Less indices, exponents and the sizes of arrays."""
    match node:
        case ast.Constant(int() | float()):
            yield node, name
        case ast.Subscript(value) | ast.BinOp(value, ast.Pow()):
            yield from _numbers(value, name)
        case ast.Call(ast.Attribute(attr=called) | ast.Name(called)) if called in _UNTUNED:
            pass
        case _:
            match node:
                case ast.FunctionDef(own) | ast.ClassDef(own):
                    name = own
                case ast.Assign([target]) if not name:
                    name = ast.unparse(target).strip("()")
            for child in ast.iter_child_nodes(node):
                yield from _numbers(child, name)


def literals() -> list[Literal]:
    """All of constants.py. Elsewhere 0, 1, 2 and the guards against underflow are no choices."""
    return [
        Literal(path, node.lineno, node.col_offset, f"{path.stem}.{name}", value)
        for path in FILES
        for node, name in _numbers(ast.parse(path.read_bytes()), "")
        if isinstance(value := node.value, int | float)
        and (path.stem == "constants" or (value not in (1, 2) and 1e-8 < value < 1e8))
    ]


@contextmanager
def moved(literal: Literal, value: float) -> Iterator[None]:
    """Meanwhile `import bocpd` gives a fresh package, in which the literal has that value."""
    usual = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        if Path(loader.path) != literal.path:
            return usual(loader, name)
        tree, place = ast.parse(literal.path.read_bytes()), (literal.line, literal.column)
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and (node.lineno, node.col_offset) == place:
                node.value = value
        return compile(tree, literal.path, "exec")

    def unload() -> dict[str, object]:
        return {k: sys.modules.pop(k) for k in [*sys.modules] if k.partition(".")[0] == "bocpd"}

    kept = unload()
    try:
        with patch.object(SourceFileLoader, "get_code", get_code):
            yield
    finally:
        unload()
        sys.modules.update(kept)
