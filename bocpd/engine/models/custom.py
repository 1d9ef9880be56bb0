"""Pairs that users write."""

from bocpd_reference import Pair

from .model import Model


class CustomPair(Model, Pair):
    """Base class for a conjugate pair of your own, in NumPy alone.

    Write `prior_stats`, `update_stats` and `predictive_logpdf`. The C engine calls them. The rest
    is optional.

    Attributes:
        support: A `Support`, if the data is not any real number. Other values are refused. Its
            `integral` tells `compare` and `check_pair` that scores are masses, not densities.
        observation_shape: `(columns,)` for vectors.
        lags: How many earlier observations a step depends on. `x` is then those and its own.
        partial: True to take rows that are partly NaN, which otherwise count as missing.
        inputs: Such as `(bocpd.steps.EXPOSURE,)`. Each method that gets `x` or `past` gets them as
            keywords. With `bocpd.steps.WEIGHTS` it gets `weight` whenever that is not 1.
        advance: `advance(stats, elapsed)` moves the statistics on in time after every step.
        timed: True if `advance` should also make up any gap in `times`.
        from_data: A class method, for passing the class to `compare` and `study`.
        estimates: `estimates(stats)` names the values, such as `mean`, in alarms and segments.
        predictive: `predictive(stats, past)` is the next observation's frozen SciPy distribution,
            with an entry for each run, and must agree with `predictive_logpdf`. `past` holds the
            last `lags` values. For vectors it gives the marginals along a last axis. Without it,
            forecasts have scores but no mean or quantiles.
        level: `level(stats, past)` is the same for the posterior of an observation's mean. Without
            it, `curve` uses each segment's average, with the doubt that Normal noise would leave.
        draw_segment: `draw_segment(rng, length, past)` draws parameters from the prior, and then
            `length` observations to follow `past`, for `regimes.from_prior` and `check_against`.
        distance: `distance(a, b)` is about the symmetric Kullback-Leibler divergence of two
            posteriors. Without it, age alone decides which run lengths merge.
        merge: `merge(a, b, share)` is one posterior for two. By default, statistics are averaged.
        limits: Ranges by name for `fit`, which moves the dataclass fields whose names end in 0. A
            positive field stays positive unless its range allows less.
    """

    def reference(self) -> Pair:
        return self
