"""What each tuned number of the defaults is worth: right answers with it halved, and doubled."""

import argparse
import sys
from collections.abc import Sequence
from unittest.mock import patch

import pandas as pd

from bocpd.answers.defaults import constants as tuned
from bocpd.workbench import Table

from . import ordinary

NAMES = [name for name in vars(tuned) if name.isupper()]
NEUTRAL = {"MARGIN": 1, "ROUGH": 1}
"""These are ratios that mean nothing below 1, so it is their excess over 1 that is scaled."""


def neighbours(name: str) -> list[float]:
    """Half and twice the constant, of its own type."""
    value, neutral = getattr(tuned, name), NEUTRAL.get(name, 0)
    return [type(value)(neutral + factor * (value - neutral)) for factor in (0.5, 2)]


def answers_with(name: str, value: float, seeds: int) -> pd.Series:
    with patch.object(tuned, name, value):
        return ordinary.answers(seeds)


def moves(base: pd.Series, other: pd.Series) -> list[str]:
    """Each way's gain in points of right answers, and the kind that loses most, if two or more."""
    gain = other - base
    by_kind = gain.groupby("kind").sum()
    points = [100 * gain.xs(way).mean() for way in ordinary.WAYS]
    worst = str(by_kind.idxmin()) if by_kind.min() <= -2 else ""
    return [*(f"{p:+.1f}" if p else "0" for p in points), worst]


def report(names: Sequence[str], seeds: int) -> str:
    base, rows = ordinary.answers(seeds), []
    for name in names:
        print(f"Varying {name}", file=sys.stderr)
        row = [name, f"{getattr(tuned, name):g}"]
        for value in neighbours(name):
            row += [f"{value:g}", *moves(base, answers_with(name, value, seeds))]
        rows.append(row)
    columns = [*ordinary.WAYS, "hurts most"]
    table = Table(["constant", "value", "lower", *columns, "higher", *columns], rows)
    offline, stream = (base.xs(way) for way in ordinary.WAYS)
    return (
        f"`detect` gets {offline.mean():.1%} of {len(offline)} made-up series right, and the "
        f"stream {stream.mean():.1%} of {len(stream)}. Half of the series have a change.\n"
        "The table gives the percentage points gained when one constant moves. "
        f"One series is about {100 / len(offline):.1f} points.\n\n{table.to_markdown()}"
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.tuning.constants", description=__doc__
    )
    parser.add_argument("names", nargs="*", type=str.upper, help="constants to vary; all if none")
    parser.add_argument("--seeds", type=int, default=2, help="pairs of series of each kind")
    args = parser.parse_args(arguments)
    if args.seeds < 1:
        parser.error(f"--seeds is {args.seeds}: give 1 or more")
    for name in args.names:
        if name not in NAMES:
            parser.error(f"no constant is called {name}: choose from {', '.join(NAMES)}")
    print(report(args.names or NAMES, args.seeds))


if __name__ == "__main__":
    main()
