"""The distribution of the next observation."""

from .forecast import Forecast, look_ahead
from .table import check_quantiles, forecast_table

__all__ = ["Forecast", "check_quantiles", "forecast_table", "look_ahead"]
