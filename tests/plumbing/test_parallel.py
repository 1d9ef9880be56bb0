"""The map that studies and `detect_many` run on."""

import io
import math
import multiprocessing
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from bocpd.plumbing.parallel import Failure, map_in_order, map_or_raise


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("count", [0, 1, 7, 1001])
def test_results_keep_their_order(workers, count):
    assert map_in_order(str, range(count), workers=workers) == list(map(str, range(count)))


def test_items_run_at_once():
    meeting = threading.Barrier(3, timeout=30)
    assert sorted(map_in_order(lambda _: meeting.wait(), "abc", workers=3)) == [0, 1, 2]


def test_a_failure_costs_only_its_item():
    results = map_in_order(lambda x: 1 / (x - 500), range(1000), workers=2)
    assert [i for i, result in enumerate(results) if isinstance(result, Failure)] == [500]
    assert isinstance(results[500].error, ZeroDivisionError)
    with pytest.raises(ZeroDivisionError):
        map_or_raise(lambda x: 1 / x, [1, 0])


def test_tiny_tasks_are_batched_and_the_executor_stays_open():
    submitted = []

    class Counting(ThreadPoolExecutor):
        def submit(self, *args):
            submitted.append(args)
            return super().submit(*args)

    with Counting(2) as pool:
        assert map_in_order(abs, range(10**5), executor=pool) == list(range(10**5))
        assert len(submitted) < 2000
        assert pool.submit(abs, -1).result() == 1


def test_processes_report_errors_and_unpicklable_items():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        root, negative, lock = map_in_order(math.sqrt, [4, -1, threading.Lock()], executor=pool)
    assert root == 2
    assert isinstance(negative.error, ValueError)
    assert "pickle" in str(lock.error)


@pytest.mark.parametrize("terminal", [False, True])
def test_the_bar_shows_on_a_terminal_only(terminal, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    map_in_order(abs, range(5), progress="[/bold] label")
    assert ("[/bold] label" in screen.getvalue()) == terminal


def test_bad_arguments():
    with pytest.raises(ValueError, match="workers is 0"):
        map_in_order(abs, [1], workers=0)
    with pytest.raises(TypeError, match="get_executor"):
        map_in_order(abs, [1], executor="dask")
    with ThreadPoolExecutor(1) as pool, pytest.raises(ValueError, match="only one"):
        map_in_order(abs, [1], workers=2, executor=pool)
