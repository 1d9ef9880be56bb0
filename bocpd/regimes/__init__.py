"""Seeded synthetic series with known changepoints."""

from .emitters import SUPPORTS
from .regime import Regime
from .streams import STREAMS, stream
from .workloads import WORKLOADS, workload

__all__ = ["STREAMS", "SUPPORTS", "WORKLOADS", "Regime", "stream", "workload"]
