"""Checks what a wheel holds, and runs the main job with the environment that it was installed into."""

import csv
import math
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"


def check_contents(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = (path for path in (SOURCE / "foretell").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    package = {path.relative_to(SOURCE).as_posix() for path in files}
    assert held == package, f"The wheel and the package differ in {held ^ package}"
    for ending in ("py.typed", "templates/page.html", "short/weights.safetensors", "long/weights.safetensors"):
        assert any(name.endswith(ending) for name in held), f"The wheel has no {ending}"


def check_main_job(folder: Path) -> None:
    months = (f"{2015 + n // 12}-{n % 12 + 1:02},{100 + n + 10 * math.sin(n * math.pi / 6):.0f}\n" for n in range(96))
    (folder / "sales.csv").write_text("month,sales\n" + "".join(months), encoding="utf-8")
    command = Path(sys.executable).with_name("foretell")
    outputs = ["--out", "next.csv", "--report", "next.html", "--plot", "next.png", "--save", "sales.foretell"]
    subprocess.run([command, "--version"], cwd=folder, check=True)
    subprocess.run([command, "forecast", "sales.csv", *outputs], cwd=folder, check=True)
    subprocess.run([command, "predict", "sales.foretell", "sales.csv", "--out", "again.csv"], cwd=folder, check=True)

    table = (folder / "next.csv").read_text(encoding="utf-8-sig")
    rows = list(csv.DictReader(table.splitlines()))
    assert len(rows) == 12 and all(180 < float(row["forecast"]) < 230 for row in rows), table
    assert (folder / "again.csv").read_bytes() == (folder / "next.csv").read_bytes()
    assert "<svg" in (folder / "next.html").read_text(encoding="utf-8")
    assert (folder / "next.png").read_bytes().startswith(b"\x89PNG")


if __name__ == "__main__":
    check_contents(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as scratch:
        check_main_job(Path(scratch))
