"""A pipe or a file, in batches of steps as they come."""

import os
import stat
from collections.abc import Iterator
from copy import deepcopy
from itertools import chain
from typing import Any, BinaryIO

from .cells import Column, column_kind
from .options import Options
from .series import read_steps
from .source import JSON_LIST, MAGIC
from .steps import Steps
from .stream import StreamReader
from .times import time_order


def read_batches(
    file: BinaryIO, chunks: Iterator[bytes], options: Options, habits: dict[str, Any]
) -> Iterator[list[Steps]]:
    """The steps in `chunks`, which come from `file`. `habits` is that of `Converter`.

    A file that is not plain text in the order of time is read whole, as `detect` would.
    """
    source = file.fileno()
    start = file.tell() if stat.S_ISREG(os.fstat(source).st_mode) else None
    batches = StreamReader(options, habits).batches(chunks)
    if start is None:
        if options.skip_footer:
            raise ValueError("a pipe has no known end: leave out --skip-footer")
        yield from batches
        return
    top = os.pread(source, 512, start)
    if not (options.skip_footer or MAGIC.match(top) or JSON_LIST.match(top.decode("latin_1"))):
        known = deepcopy(habits)
        first = next(batches, [])
        if all(_is_sorted(steps, options) for steps in first):
            yield from chain([first], batches)
            return
        habits.clear()
        habits.update(known)
    os.lseek(source, start, os.SEEK_SET)
    yield read_steps(file, options, habits)


def _is_sorted(steps: Steps, options: Options) -> bool:
    if (labels := steps.labels) is None:
        return True
    kind = column_kind(labels[:1]) if steps.times is None else "number"
    label = Column(1, steps.time_name or "", kind, labels, steps.lines)
    order = time_order(label, steps.times, [slice(None)], options, steps.is_local)
    return bool((order[1:] > order[:-1]).all())
