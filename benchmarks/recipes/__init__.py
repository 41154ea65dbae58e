"""The five recipes as written, each as a foretell script and a Keras script that do the same work. Neither draws.

Run the interpreter with a job's arguments from the top of the repository. The files come from FORETELL_DATA.
"""

JOBS = [
    (name, ["-m", f"{__name__}.{name}_foretell"], ["-m", f"{__name__}.{name}_keras"])
    for name in ("airline", "laser", "pollution", "curve", "gas")
]
