"""The tuned numbers that the defaults share. `benchmarks.tuning.constants` shows their worth."""

FAR = 5.0
"""Noise sds beyond which a value is no ordinary noise."""
LASTING = 12
"""Steps. Levels that typically last no longer are noise, and so are bursts that recur."""
ODDS = 3.0
"""The prior expects a segment to last this many times as long as the series."""
SURE = 6.0
"""Nats by which a scale, a cycle or a richer kind of segment must beat chance."""
TURNS = 4
"""Of a cycle, before it is believed."""
SETTLED = 8.0
"""Independent observations that a segment needs for each number fitted to it."""
REVERTS = 20.0
"""Times that a series must forget where it was, or else it wanders."""
ROUGH = 2.0
"""Noise whose variance is this many times as hard to measure as a Normal's goes by its ranks."""
FLOOR = 0.002
"""A turn must explain about this share of a wandering series' sum of squares."""
MISFIT = 2e-3
"""Of a cycle's size: its profile is no more exact than that."""
SUMMED = 1e-9
"""Of a line's range: the rounding that adds up along it."""
ROUNDED = 1e-13
"""Of a series' size: what arithmetic on its values may lose."""
MARGIN = 1.3
"""The factor by which an event on a stream must beat every earlier one of its length."""
FLEETING = 200
"""Steps. In an untidy stream, a level that lasts no longer joins its ordinary behaviour."""
