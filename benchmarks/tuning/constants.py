"""What each tuned number of the defaults is worth: right answers with it halved, and doubled."""

import argparse
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pandas as pd

from bocpd.plumbing.parallel import Failure, map_in_order
from bocpd.workbench import Table

from . import ordinary
from .literals import Literal, literals, moved


def answers_with(kinds: Sequence[str], seeds: int, move: tuple[Literal, float]) -> pd.Series:
    with moved(*move):
        return ordinary.answers(kinds, seeds)


def moves(base: pd.Series, other: pd.Series | Failure) -> list[str]:
    """Each way's gain in points of right answers, and the kind that loses most, if two or more."""
    if isinstance(other, Failure):
        return ["", "", f"raises {type(other.error).__name__}"]
    gain = other - base
    by_kind = gain.groupby("kind").sum()
    points = [100 * gain.xs(way).mean() for way in ordinary.WAYS]
    worst = str(by_kind.idxmin()) if by_kind.min() <= -2 else ""
    return [*(f"{p:+.1f}" if p else "0" for p in points), worst]


def report(chosen: Sequence[Literal], kinds: Sequence[str], seeds: int) -> str:
    base, rows = ordinary.answers(kinds, seeds), []
    tries = [(literal, value) for literal in chosen for value in literal.neighbours()]
    with ProcessPoolExecutor() as pool:
        work = partial(answers_with, kinds, seeds)
        found = iter(map_in_order(work, tries, executor=pool, progress="Varying"))
    for literal in chosen:
        rows.append(row := [literal.name, str(literal.line), f"{literal.value:g}"])
        for value in literal.neighbours():
            row += [f"{value:g}", *moves(base, next(found))]
    columns = [*ordinary.WAYS, "hurts most"]
    table = Table(["number", "line", "value", "lower", *columns, "higher", *columns], rows)
    offline, stream = (base.xs(way) for way in ordinary.WAYS)
    return (
        f"`detect` gets {offline.mean():.1%} of {len(offline)} made-up series right, and the "
        f"stream {stream.mean():.1%} of {len(stream)}. Half of the series have a change.\n"
        "The table gives the percentage points gained when one number moves. "
        f"One series is about {100 / len(offline):.1f} points.\n\n{table.to_markdown()}"
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.tuning.constants", description=__doc__
    )
    parser.add_argument("names", nargs="*", help="such as FAR, search or as_swell; all if none")
    parser.add_argument("--kinds", nargs="+", choices=ordinary.KINDS, metavar="KIND")
    parser.add_argument("--seeds", type=int, default=2, help="pairs of series of each kind")
    args, every = parser.parse_args(arguments), literals()
    if args.seeds < 1:
        parser.error(f"--seeds is {args.seeds}: give 1 or more")
    for name in args.names:
        if not any(name in literal.name.split(".") for literal in every):
            parser.error(f"{name} holds no tuned number: name a constant, a module or a function")
    chosen = [own for own in every if not args.names or {*own.name.split(".")} & {*args.names}]
    print(report(chosen, args.kinds or [*ordinary.KINDS], args.seeds))


if __name__ == "__main__":
    main()
