"""The watcher's input and output. A signal ends the run only while it waits for one of them, when
the state is whole."""

import io
import os
import select
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

CHUNK = 2**18
_FULL_PIPE = 2**16  # after so much, more is likely within a moment
_STOPS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


class Pipes:
    """Reads from a descriptor, and writes to standard output."""

    def __init__(self, source: int) -> None:
        if sys.stdout is None:
            raise ValueError("standard output is closed: give the alarms somewhere to go")
        self.source, self.waiting, self.signal = source, False, 0
        self.size = CHUNK  # bytes to gather, if they are there

    def gather_for(self, series: int) -> None:
        """Read more at once for many series, since each has a fixed cost a batch."""
        self.size = max(CHUNK, 1024 * series)

    def _stop(self, number: int, frame: Any) -> None:
        self.signal = self.signal or number
        if self.waiting:
            self.waiting = False
            raise SystemExit(128 + self.signal)

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        heeded = [n for n in _STOPS if n != signal.SIGHUP or signal.getsignal(n) != signal.SIG_IGN]
        usual = {number: signal.signal(number, self._stop) for number in heeded}  # nohup holds
        try:
            yield
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)

    def _wait(self, reading: list[int], writing: list[int], seconds: float | None) -> bool:
        self.waiting = True
        try:
            if self.signal:
                raise SystemExit(128 + self.signal)
            return any(select.select(reading, writing, [], seconds))
        finally:
            self.waiting = False

    def chunks(self, idle: Callable[[], float | None]) -> Iterator[bytes]:
        """The bytes as they arrive. `idle` runs between them, and says how soon to run it again."""
        while True:
            if self._wait([self.source], [], idle()):
                data = bytearray(more := os.read(self.source, self.size))
                while more and len(data) < self.size:
                    moment = 0.002 if len(data) >= _FULL_PIPE else 0
                    if not select.select([self.source], [], [], moment)[0]:
                        break
                    data += (more := os.read(self.source, self.size))
                yield bytes(data)
                if not more:
                    return

    def write(self, line: str, before_waiting: Callable[[], None]) -> None:
        """Write a whole line, past any buffer, or raise."""
        try:
            target, data = sys.stdout.fileno(), f"{line}\n".encode()
        except io.UnsupportedOperation:  # the caller's own object
            return print(line, flush=True)
        if len(data) > select.PIPE_BUF or not select.select([], [target], [], 0)[1]:
            before_waiting()
        done = 0
        try:
            while done < len(data):
                if select.select([], [target], [], 0)[1] or self._wait([], [target], None):
                    done += os.write(target, data[done : done + select.PIPE_BUF])
        except OSError:
            if done:  # on a full disk, half a line would spoil the next one
                with suppress(OSError):
                    os.ftruncate(target, os.lseek(target, -done, os.SEEK_CUR))
            raise
