"""A forecast that was written earlier, read back and set beside the data.

`reading` finds what its columns are, `series` which of the data's series its rows are of, and `times` which of the
data's steps each row covers.
"""
