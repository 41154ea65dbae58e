"""A forecast that was written earlier, read back and set beside the data.

`reading` finds what its columns are, `series` which of the data's series its rows are of, and `times` which of the
data's steps each row covers.

Subtotals are scored against the sums of the forecast's own series, and are left out of the overall scores. A period is
scored once it has all its values. Paths are scored by their median and their ranges. A backtest's table is refused,
since it has its scores already.
"""
