"""Ctrl-C stops running work, which here would otherwise outlast the tests' patience."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest
from scipy import stats

import bocpd
from bocpd.plumbing import parallel
from bocpd.plumbing.jobs import Threads
from bocpd.plumbing.parallel import map_ahead, map_in_order

MODEL = bocpd.GaussianNIG(0, 1, 1, 1)
PATIENCE = 60  # seconds; only a failure waits this long


class Endless:
    """Presses Ctrl-C once two calls are running."""

    def __init__(self):
        self.filter = partial(bocpd.BOCPD, MODEL, bocpd.ConstantHazard(50))
        self.begun, self.ended = [], threading.Semaphore(0)
        self.both = threading.Barrier(2, self.press, PATIENCE)
        self.deadline = time.monotonic() + 2 * PATIENCE

    def press(self):
        # Not during `submit`: an interrupt inside Python's own semaphores can become another error.
        main = threading.main_thread().ident
        while sys._current_frames()[main].f_code is not parallel._next.__code__:
            time.sleep(0.001)
        signal.pthread_kill(main, signal.SIGINT)

    def __call__(self, item):
        self.begun.append(item)
        try:
            self.both.wait()
            while time.monotonic() < self.deadline:
                with suppress(Exception):
                    self.filter().batch_update([0.0] * 10)
        finally:
            self.ended.release()

    def assert_stopped(self):
        assert all(self.ended.acquire(timeout=PATIENCE) for _ in range(2))
        assert len(self.begun) == 2
        assert time.monotonic() < self.deadline


@pytest.fixture
def work():
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield Endless()
    signal.signal(signal.SIGINT, usual)


@pytest.mark.parametrize(
    "run",
    [
        lambda work: map_in_order(work, range(5000), workers=2),
        lambda work: list(map_ahead(work, range(5000), 2)),
        lambda work: map_in_order(
            lambda n: map_in_order(work, range(n), workers=2), [0, 9], workers=2
        ),
    ],
    ids=["in order", "ahead", "nested"],
)
def test_threads_stop_and_drop_the_rest(run, work, monkeypatch):
    monkeypatch.setattr(parallel, "available_cores", lambda: 2)
    with pytest.raises(KeyboardInterrupt):
        run(work)
    work.assert_stopped()


def test_the_users_pool_stops_and_keeps_its_threads(work):
    with ThreadPoolExecutor(2) as pool:
        with pytest.raises(KeyboardInterrupt):
            map_in_order(work, range(5000), executor=pool)
        work.assert_stopped()
        meeting = threading.Barrier(2, timeout=PATIENCE)
        assert sorted(map_in_order(lambda _: meeting.wait(), "ab", executor=pool)) == [0, 1]


@pytest.mark.parametrize(
    "hazard", [bocpd.ConstantHazard(50), bocpd.DurationHazard(stats.geom(0.02))], ids=repr
)
def test_either_backend_stops(work, backend, hazard):
    work.filter = partial(bocpd.BOCPD, MODEL, hazard, backend=backend)
    with pytest.raises(KeyboardInterrupt):
        map_in_order(work, "ab", workers=2)
    work.assert_stopped()


@pytest.mark.parametrize("started", [False, True])
def test_a_thread_that_was_starting_is_waited_for(started, monkeypatch):
    start, joined, release = threading.Thread.start, [], threading.Event()

    def interrupted(thread):
        if started:
            start(thread)
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Thread, "start", interrupted)
    monkeypatch.setattr(threading.Thread, "join", lambda thread, _: joined.append(thread))
    with pytest.raises(KeyboardInterrupt), Threads(1) as pool:
        pool.submit(release.wait)
    release.set()
    assert len(joined) == started


PROGRAM = """
import multiprocessing, os, signal, sys
from concurrent.futures import ProcessPoolExecutor
import numpy as np
import bocpd

class EndlessSeries:
    def __init__(self, asks):
        self.asks = asks

    def __array__(self, dtype=None, copy=None):
        noise = np.random.default_rng(0).normal(size=50_000)
        bocpd.detect(noise[:50])
        try:
            os.write(1, b"running\\n")
            while True:
                bocpd.detect(noise) if self.asks else np.sort(noise)
        finally:
            os.write(1, b"stopped\\n")

def detect(asks=True, **keywords):
    bocpd.detect_many(dict.fromkeys(range(6), EndlessSeries(asks)), **keywords)

def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        detect(executor=pool)

def dask():
    from distributed import Client, LocalCluster
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None,
            scheduler_kwargs=quiet,
        ) as cluster,
        Client(cluster) as client,
    ):
        try:
            detect(executor=client.get_executor())
        except KeyboardInterrupt:
            if sys.argv[2] == "parent":
                print(client.submit(str, "the cluster is free").result())
            raise

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    exec(sys.argv[1])
"""


@pytest.mark.parametrize(
    ("call", "target"),
    [
        ("detect(workers=2)", "parent"),
        ("detect(workers=2, asks=False)", "parent"),
        ("processes()", "group"),
        ("dask()", "group"),
        ("dask()", "parent"),
    ],
)
def test_the_process_ends(call, target, tmp_path):
    if "dask" in call:
        pytest.importorskip("distributed")
    (script := tmp_path / "program.py").write_text(PROGRAM)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, script, call, target]
    with subprocess.Popen(command, start_new_session=True, **pipes) as child:
        try:
            assert [child.stdout.readline() for _ in range(2)] == ["running\n"] * 2
            (os.killpg if target == "group" else os.kill)(child.pid, signal.SIGINT)
            out, errors = child.communicate(timeout=PATIENCE)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
    assert child.returncode == -signal.SIGINT
    assert out.count("stopped") >= 2 or "asks=False" in call, errors  # and not killed
    assert ("the cluster is free" in out) == ((call, target) == ("dask()", "parent"))
