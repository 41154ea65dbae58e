"""From a window to features: first `cycles`; then `errors`, `offsets` and `last_year`; last `tokens` and `summary`."""
