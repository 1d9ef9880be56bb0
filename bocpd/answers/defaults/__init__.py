"""What counts as a change when no model is given: a lasting departure from the ordinary.

`learner` finds what a series ordinarily does. `views` turns that into questions for the engine,
about a whole series, and `stream` into a monitor for the steps to come.
"""
