"""Wild values, one-off events and lasting shifts, and what a model is shown in their place.

`departures` measures how far each value lies from what came just before it. `episodes` follows each large departure
until it ends or has lasted, and says how the series should be edited for each cutoff. `screening` makes those edits,
and `doubts` allows for their being wrong.
Whatever is done for a cutoff depends only on the values up to it, and on the training part.
"""
