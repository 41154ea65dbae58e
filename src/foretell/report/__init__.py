"""The summary, plots, the terminal chart and the HTML page, from results alone. Nothing here runs a model.

`charts` turns findings into charts, which are plain data. `draw` draws those, and `page` sets them among words.
"""
