"""The value of `--model`: a name, and any arguments as Python literals."""

import ast
import inspect
import re
from dataclasses import dataclass, replace
from typing import Any

from ..models import CLASSES, Model

_SHORT = {"trend": "linear", "ar": "autoregressive"}


def _fold(name: str) -> str:
    return re.sub(r"[-_\s]", "", name).lower()


@dataclass(frozen=True)
class Choice:
    """A model's class, and the arguments that the user gave. The data supplies the rest."""

    kind: Any
    given: dict[str, Any]

    @property
    def is_complete(self) -> bool:
        """Whether it needs no data."""
        return not self.lacks(self.kind)

    def lacks(self, function: Any) -> list[str]:
        """The arguments that `function` needs and the user left out."""
        wanted = inspect.signature(function).parameters.values()
        needed = (p for p in wanted if p.default is p.empty and p.kind is not p.VAR_KEYWORD)
        return [p.name for p in needed if p.name not in self.given]

    def __call__(self, data: Any) -> Model:
        known = inspect.signature(self.kind.from_data).parameters
        try:
            if self.is_complete:
                return self.kind(**self.given)
            weak = self.kind.from_data(data, **{k: v for k, v in self.given.items() if k in known})
            return replace(weak, **self.given)
        except TypeError as error:
            raise ValueError(f"--model {self.kind.__name__}: {error}") from error


def parse_model(text: str) -> Choice:
    """A name is any start of a class's name that fits no other, in any letter case."""
    name, bracket, rest = text.partition("(")
    start = _SHORT.get(_fold(name), _fold(name))
    found = [kind for known, kind in CLASSES.items() if _fold(known).startswith(start)]
    if len(found) != 1:
        names = ", ".join(sorted(CLASSES))
        raise ValueError(f"--model {name!r} names no one model: give the start of one of {names}")
    choice = Choice(found[0], _arguments(text, rest if bracket else ")"))
    accepted = inspect.signature(choice.kind).parameters
    if unknown := [key for key in choice.given if key not in accepted]:
        raise ValueError(f"--model {name} has no {unknown[0]}: it takes {', '.join(accepted)}")
    if lacking := choice.lacks(choice.kind.from_data)[1:]:
        raise ValueError(
            f"the data cannot tell {lacking[0]}: give --model '{name}({lacking[0]}=...)'"
        )
    return choice


def _arguments(text: str, rest: str) -> dict[str, Any]:
    try:
        call = ast.parse(f"model({rest}", mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args:
            return {word.arg or "**": ast.literal_eval(word.value) for word in call.keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError):
        pass
    raise ValueError(f"cannot read --model {text!r}: name each argument, as in 'student-t(nu=5)'")
