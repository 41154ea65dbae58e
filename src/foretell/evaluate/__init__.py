"""What a run shows: backtests, metrics, the verdict, importance, anomalies, and a series' trend and season."""
