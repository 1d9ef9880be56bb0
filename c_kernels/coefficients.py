"""Print src/math/coefficients.h: near-minimax polynomials for the vector log2 and exp2."""

from collections.abc import Callable

import mpmath as mp


def table(name: str, f: Callable[[mp.mpf], mp.mpf], low: str, high: str, terms: int) -> str:
    """A C array of ascending coefficients, headed by the fit's own error estimate."""
    coefficients, error = mp.chebyfit(f, [mp.mpf(low), mp.mpf(high)], terms, error=True, asc=True)
    rows = "".join(f"    {float(c).hex()},\n" for c in coefficients)
    return (
        f"/* {f.__doc__} on [{low}, {high}], within {float(error):.0e}. */\n"
        f"static const double {name}[{terms}] = {{\n{rows}}};\n"
    )


def log2_series(z: mp.mpf) -> mp.mpf:
    """log2((1 + s) / (1 - s)) / s in z = s^2"""
    return 2 * mp.hyp2f1(0.5, 1, 1.5, z) / mp.ln2


def log1p_series(u: mp.mpf) -> mp.mpf:
    """log2(1 + u) / u"""
    return mp.hyp2f1(1, 1, 2, -u) / mp.ln2


def exp2_series(r: mp.mpf) -> mp.mpf:
    """(2^r - 1) / r"""
    return mp.ln2 * mp.hyp1f1(1, 2, r * mp.ln2)


if __name__ == "__main__":
    mp.mp.dps = 50
    print("/* Written by c_kernels/coefficients.py. */\n#pragma once\n")
    print(table("LOG2_SERIES", log2_series, "0", "0.0401", 8))
    print(table("LOG1P_SERIES", log1p_series, "0", "0.125", 10))
    print(table("EXP2_SERIES", exp2_series, "-0.5", "0.5", 10), end="")
