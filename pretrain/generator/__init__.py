"""Series from nothing but a seed.

The numbers in these files are the chances and ranges that parameters are drawn from. Together they are the networks'
prior. None is an estimate, and none is sharp: a wider range covers more kinds of series, and teaches each less well.
"""
