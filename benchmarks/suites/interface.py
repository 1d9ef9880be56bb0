"""asv: everything but the filter's long runs."""

from . import cases
from .calls import BENCHMARKS


class Calls:
    params = ([name for name in BENCHMARKS if name.partition("/")[2] not in cases.CASES],)
    param_names = ("call",)

    def setup(self, name: str) -> None:
        try:
            self.call = BENCHMARKS[name].prepare()
            self.call()
        except (AttributeError, ImportError, TypeError) as missing:
            raise NotImplementedError(f"{name} is newer than this commit") from missing

    def time_call(self, name: str) -> None:
        self.call()


def timeraw_import() -> tuple[str, str]:
    return "import bocpd", "import numpy"
