"""How long files take to read: the table of docs/files.md."""

import io
import time

import numpy as np
import pandas as pd

from bocpd.plumbing.tables import Table
from bocpd.reading import read_series


def _seconds(text: str) -> float:
    stream, start = io.BytesIO(text.encode()), time.process_time()
    read_series(stream)
    return time.process_time() - start


def table(rows: int = 1_000_000) -> Table:
    dates = pd.date_range("2024-01-13", periods=rows, freq="min")
    frame = pd.DataFrame({"time": dates, "value": np.random.default_rng(0).normal(size=rows)})
    spellings: dict[str, dict] = {
        "a bare column": {"columns": ["value"], "header": False},
        "with ISO dates and times": {},
        "the same, with semicolons and decimal commas": {"sep": ";", "decimal": ","},
        "the same, with every date quoted": {"quoting": 2},
        "with dates like 31/01/2024 10:00:00": {"date_format": "%d/%m/%Y %H:%M:%S"},
    }
    texts = ((name, frame.to_csv(index=False, **own)) for name, own in spellings.items())
    cells = [[name, f"{min(_seconds(text), _seconds(text)):.1f}"] for name, text in texts]
    return Table([f"{rows:,} rows of 17-digit values", "CPU seconds"], cells)
