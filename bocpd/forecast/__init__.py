"""The distribution of the next observation."""

from .forecast import Forecast, look_ahead

__all__ = ["Forecast", "look_ahead"]
