"""pytest-benchmark: `make microbench`. The ordinary test run does not collect this folder."""

import pytest

from .suites.calls import BENCHMARKS


@pytest.mark.benchmark(max_time=0.3)
@pytest.mark.parametrize("name", BENCHMARKS)
def test_call(benchmark, name):
    call = BENCHMARKS[name].prepare()
    call()  # loads what it needs
    benchmark.group = name.partition("/")[0]
    benchmark(call)
