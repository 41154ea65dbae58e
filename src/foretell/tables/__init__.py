"""Files and frames to a Panel, and results back.

`read.read_table` takes a table through these stages, in order. Each has a folder:

1. `opening`: files, a query or a table in memory, to named columns of cells.
2. `shaping`: a wide, pivoted or outlined table to one with a row for each time; then several files to one table.
3. `times`: which columns hold the time, and each row's time.
4. `roles`: which columns are ids, targets and covariates, and each row's series.
5. `values`: the cells of those columns to numbers.
6. `grid`: the calendar, each row's tick on it, and the panel, less what is to be ignored.
7. `future`: the rows of a future table, joined to the panel; and which series to forecast, for which times.

`cells` says what a cell means, for all of them. `options.ReadOptions` is what the user asked for, and no stage changes
it: each returns what it decided, and reports it in a `journal.Journal`. The result is a `table.Table`, and `layout` is
the part of it that a saved model keeps. `columns` reads a table that has no time, and `locations` says what a
name given as DATA stands for.

On the way back, `write` and `files` write results, and `native` returns them in the caller's library.
"""
