"""Models, priors and hazards that need no tuning.

`choice` decides for a whole series, and `opening` for a stream.
"""
