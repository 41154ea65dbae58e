"""What known-ahead columns, holidays and dates do to a series.

A plain regression would credit them with any trend or season that they happen to share with the target. This one
explains the errors of a simple forecast of the target by the errors of the same forecast of each candidate term, and
keeps only the terms that the data bears out.

`terms` and `dates` say what a term is, `candidates` which are tried, `prewhitening` takes the simple forecast out,
`selection` chooses and `pooling` estimates. `gates` finds what shuts a series. `learning` runs them in turn, and gives
the `Regression` of `adapter`.
"""
