"""Files and frames to a Panel, and results back."""
