"""The five recipes as written, each as a foretell script and a Keras script that do the same work. Neither draws."""

from pathlib import Path

BESTSELLERS = Path(__file__).parents[2] / "examples" / "bestsellers.csv"
