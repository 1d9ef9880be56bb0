"""A model chosen in text, as by `--model`: a name, and any arguments as Python literals."""

import ast
import inspect
import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..engine.models import CLASSES, Model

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
        wanted = inspect.signature(self.kind).parameters.values()
        return all(p.name in self.given for p in wanted if p.default is p.empty)

    @property
    def is_labelled(self) -> bool:
        """Whether it reads categories. Counts that differ, with no labels, are those of codes."""
        if not hasattr(self.kind, "labels"):
            return False
        model: Any = self(None) if self.is_complete else None
        return model is None or bool(model.labels) or not np.ptp(model.alpha0)

    def fitted_to(self, inputs: dict[str, Any]) -> Any:
        """For `compare`: the model, or a function from the data to it."""
        return self(None) if self.is_complete else partial(self, **inputs)

    def __call__(self, data: Any, **inputs: Any) -> Model:
        known = inspect.signature(self.kind.from_data).parameters
        try:
            if self.is_complete:
                return self.kind(**self.given)
            options = {k: v for k, v in self.given.items() if k in known}
            return replace(self.kind.from_data(data, **options, **inputs), **self.given)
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
    return choice


def _arguments(text: str, rest: str) -> dict[str, Any]:
    try:
        call = ast.parse(f"model({rest}", mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args:
            return {word.arg or "**": ast.literal_eval(word.value) for word in call.keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError):
        pass
    raise ValueError(f"cannot read --model {text!r}: name each argument, as in 'student-t(nu=5)'")
