"""Observations a second, alone or beside a peer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from ...plumbing.checks import Floats, check_choice, check_integer
from . import cases
from .cases import CASES, EXACT_STEPS, TABLE, BenchCase, Call, Error
from .peers import DOCTOR, FAST, Feed, Peer
from .timing import Spread, TimedJob, interleave

ERROR_STEPS = 2000
MOST_STEPS = 10**8


@dataclass(frozen=True)
class BenchSettings:
    """What to measure.

    Attributes:
        models: Keys of `CASES`.
        steps: Observations in one of our samples.
        peer_steps: The most in one of a peer's, whose cost a step is constant past its cap.
        repeats: Samples of each.
        seed: Of the data.
        peers: Whether to make the comparisons.
    """

    models: tuple[str, ...] = TABLE
    steps: int = 100_000
    peer_steps: int = 3000
    repeats: int = 5
    seed: int = 0
    peers: bool = False

    def __post_init__(self) -> None:
        for name in self.models:
            check_choice("model", name, CASES)
        check_integer("steps", self.steps, 2 * EXACT_STEPS, MOST_STEPS)
        check_integer("peer_steps", self.peer_steps, 1, MOST_STEPS)
        check_integer("repeats", self.repeats, 1, 1000)
        check_integer("seed", self.seed, 0, 2**64)


@dataclass(frozen=True)
class PeerComparison:
    """One way to run a model beside a peer."""

    title: str
    ours: Callable[[BenchCase, Floats], Call]
    peer: Peer = FAST
    regime: str = "table"
    models: tuple[str, ...] = TABLE


COMPARISONS = {
    "batch": PeerComparison("Batch", cases.batch),
    "online": PeerComparison("Online", cases.online),
    "exact": PeerComparison(f"Exact on {EXACT_STEPS} steps", cases.exact),
    "stationary": PeerComparison("Stationary stream", cases.batch, regime="stationary"),
    "doctor": PeerComparison("Gaussian batch", cases.batch, DOCTOR, models=("gaussian",)),
}


@dataclass(frozen=True)
class Measurement:
    """One model in one of `COMPARISONS`. Rates are observations a second of CPU time."""

    comparison: str
    model: str
    steps: int
    checksum: str
    error: Error
    rate: Spread
    peer_rate: Spread | None = None
    ratio: Spread | None = None
    peer_disagreement: float | None = None


@cache
def _error(name: str, regime: str, n: int, seed: int, exact: bool) -> Error:
    case, options = CASES[name], {"max_hypotheses": None} if exact else {}
    return cases.error(case, case.series(n, regime, seed).data, against="reference", **options)


def _past_the_cap(feed: Feed, data: Floats) -> Call:
    """Leave out the first steps, which are cheaper and would weigh too much in a short run."""
    feed(data[:EXACT_STEPS])
    return partial(feed, data[EXACT_STEPS:])


def _peer_job(key: str, case: BenchCase, data: Floats, most: int) -> TimedJob:
    peer = COMPARISONS[key].peer
    if key == "exact":
        return TimedJob(lambda: partial(peer.batch(case), data), len(data), calls=3)
    start = peer.online if key == "online" and peer.online else peer.batch
    data = data[: EXACT_STEPS + most]
    return TimedJob(lambda: _past_the_cap(start(case), data), len(data) - EXACT_STEPS)


def _measure(key: str, name: str, settings: BenchSettings, with_peer: bool) -> Measurement:
    comparison, case, exact = COMPARISONS[key], CASES[name], key == "exact"
    n = EXACT_STEPS if exact else settings.steps
    series = case.series(n, comparison.regime, settings.seed)
    error = _error(name, comparison.regime, min(n, ERROR_STEPS), settings.seed, exact)
    jobs = [TimedJob(partial(comparison.ours, case, series.data), n, calls=50 if exact else 1)]
    if with_peer:
        gap = comparison.peer.disagreement(case, series.data)
        jobs.append(_peer_job(key, case, series.data, settings.peer_steps))
    times = interleave([job.seconds for job in jobs], settings.repeats)
    rates = [Spread.of(1 / t for t in samples) for samples in times]
    found = partial(Measurement, key, name, n, series.checksum, error, rates[0])
    return found(rates[1], Spread.of_ratios(times[1], times[0]), gap) if with_peer else found()


def measure(name: str, settings: BenchSettings) -> Iterator[Measurement]:
    """One model in batch and online, and with `settings.peers` in every comparison that has it."""
    for key, comparison in COMPARISONS.items():
        with_peer = settings.peers and name in comparison.models
        if with_peer or key in ("batch", "online"):
            yield _measure(key, name, settings, with_peer)
