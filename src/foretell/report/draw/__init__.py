"""A chart as plain data, and its drawing as SVG or as text. Nothing here knows about forecasts."""
