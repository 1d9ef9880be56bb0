"""The tuned numbers of tracking, beside those that it shares with `bocpd.answers.defaults`."""

PLAIN = 3.5
"""Noise sds beyond which a step is *plain*: no slow wave of the noise explains it."""
SHIFT = 1.5
"""Noise sds: the prior's size for a faint step."""
REVERTED = 0.05
"""The prior probability that a change is undone at any one commit soon after."""
EXACT = 1e-4
"""Values that differ by a smaller share are the same count. No timing repeats so well."""
SHARED = 0.2
"""The share of a typical benchmark's noise variance for which the runs' speed is taken out."""
EVERYTHING = 0.9
"""The share of a machine's benchmarks that make a shift in everything."""
CROWD = 8
"""The fewest benchmarks that can speak for a machine."""
HOPPING = 0.15
"""The prior share of series whose noise hops between two levels, or comes in bursts."""
