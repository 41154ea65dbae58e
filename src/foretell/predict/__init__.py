"""From a fitted model to a forecast that obeys the rules: hold-out, calibration, bounds and sums."""
