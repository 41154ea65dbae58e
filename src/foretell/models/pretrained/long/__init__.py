"""The network for long series and short steps: attention over whole cycles, which forecasts mostly by copying them.

A view passes through `folding`, `reading` and `features` on its way to `network`. From `reading` on, time
runs backwards: cycle 0 ends at the cutoff, and phase 0 is a cycle's latest step.

Saved models hold weights that were trained on these very features, so no number that shapes one can change.
"""
