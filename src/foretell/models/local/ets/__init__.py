"""Exponential smoothing: the recursion, its estimation, and the model that averages its forms."""

from foretell.models.local.ets.model import ETS

__all__ = ["ETS"]
