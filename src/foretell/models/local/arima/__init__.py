"""ARIMA: differencing, the filters, the likelihood, the search for orders, and the model that joins them."""

from foretell.models.local.arima.model import ARIMA

__all__ = ["ARIMA"]
