"""How good forecasts are: backtests, metrics, the verdict, importance and anomalies."""
