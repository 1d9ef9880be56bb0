"""What every observation model provides."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeAlias

from ...plumbing.checks import Floats, check_instance
from ..observations import REAL, Support
from ..steps import Input, Inputs, Layout
from ..steps.layout import layout_of

if TYPE_CHECKING:
    from bocpd_reference import Pair

Twin: TypeAlias = "Pair"
"""A model's pair in the reference, which loads only when one is asked for."""

Stats = dict[str, Any]
"""Named statistics. For a set of runs, each is an array whose first axis is the run."""

Contrasts = dict[str, tuple[Floats, Floats, Floats]]
"""For each quantity: before, after, and about sqrt(2 KL) a step for that change alone."""


class Kernel(NamedTuple):
    """How to run a model in C: the kernel's name, its prior statistics and its constants."""

    name: str
    prior: list[Any]
    constants: list[Any] | tuple[float, ...] = ()


class Model(ABC):
    """An observation model: a likelihood, and a prior for each segment's parameters."""

    @property
    def support(self) -> Support:
        """The values that it can explain."""
        return REAL

    @property
    def observation_shape(self) -> tuple[int, ...]:
        """`()` for one number a step."""
        return ()

    @property
    def unknowns(self) -> int:
        """How many parameters a segment has, if more than 2."""
        return 2

    lags: int = 0
    """Earlier observations that each step depends on."""
    partial: bool = False
    """Whether a partly missing row informs through the values that it has."""
    timed: ClassVar[bool] = False
    """Whether the time between steps matters to it. If so, it has a `spacing`."""

    @property
    def ages(self) -> bool:
        """Whether a segment's prior changes with the time since it began, as a line's does."""
        return self.timed

    @property
    def inputs(self) -> tuple[Input, ...]:
        """What it takes beside each observation. Every model takes `times` and `change_prior`."""
        return ()

    @property
    def widest_support(self) -> Support:
        """The values that it can explain, given the right inputs."""
        return self.support

    def layout(self) -> Layout:
        """Of its records."""
        return layout_of(self.observation_shape, self.inputs)

    def adapted(self, data: Any, inputs: Inputs) -> Self:
        """This model, once it has noted any names that come with the data."""
        return self

    def numbers(self, data: Any, inputs: Inputs, first: int = 0) -> tuple[Any, Inputs]:
        """The data and its inputs, with those names turned into numbers and places."""
        return data, inputs

    def code_of(self, label: str) -> int | None:
        """The number for one label, if it has noted that."""
        return None

    def row_of(self, named: Any) -> Any:
        """The values of a pandas row of covariates, if it has the noted names in their order."""
        return None

    @abstractmethod
    def reference(self) -> Twin:
        """The same model in plain NumPy."""

    def estimates(self, stats: Stats) -> Stats:
        """Named point estimates from a run's statistics. `mean` is that of an observation."""
        return stats

    def contrasts(self, before: Stats, after: Stats) -> Contrasts | None:
        """How neighbouring segments differ, where their `estimates` do not tell it."""
        return None


def check_model(model: object, name: str = "model") -> None:
    """Refuse anything but a `Model`."""
    check_instance(name, model, Model, "GaussianNIG.from_data(data)")


class Compiled(Model):
    """A model that C can run."""

    @abstractmethod
    def kernel(self) -> Kernel:
        """What the C engine needs."""

    @abstractmethod
    def decode(self, columns: Any) -> Stats:
        """The reference's statistics from the kernel's, each a number or an array of runs."""

    @abstractmethod
    def encode(self, stats: Stats) -> list[Any]:
        """The reverse of `decode`."""
