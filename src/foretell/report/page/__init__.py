"""The HTML page of a forecast, a backtest or a curve."""
