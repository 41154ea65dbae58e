"""Plots, the terminal chart and the HTML page, from results alone.

A chart is plain data (`chart`), which `svg` draws for files, notebooks and the page, and `terminal` draws in text.
"""
