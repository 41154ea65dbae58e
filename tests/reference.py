"""Writes the parts of the manual that are generated from the code: `python -m tests.reference`, or `make docs`.

A part stands between the lines `<!--NAME-->` and `<!--/NAME-->`. To change its words, change the option's help or the
model's docstring.
"""

import re
import textwrap
from pathlib import Path

import typer

from foretell.catalog import PRESETS
from foretell.cli.commands import app

DOCS = Path(__file__).parents[1] / "docs"
COMMANDS = typer.main.get_command(app).commands
MAIN = ("forecast", "predict", "backtest")  # their options are listed together, and the other commands refer to them
LINE_LENGTH = 120


def commands():
    rows = []
    for name, command in COMMANDS.items():
        arguments = [each.metavar for each in command.params if each.param_type_name == "argument"]
        rows.append((f"`{' '.join([name, *arguments])}`", _marked_up(command.help)))
    return _table(("Command", "What it does"), rows)


def options():
    panels = {}
    for name in MAIN:
        for option in _options_of(name):
            panels.setdefault(_panel(option), {}).setdefault(_row(option), []).append(name)
    sections = []
    for panel, rows in panels.items():
        usual = ["backtest"] if panel == "Backtest" else list(MAIN)  # that heading says whose they are
        limited = [(flag, meaning + _only(takers, usual)) for (flag, meaning), takers in rows.items()]
        sections += [f"### {panel}", _table(("Option", "Meaning"), limited)]
    shared = {panel: set(rows) for panel, rows in panels.items()}
    sections.append("## Options of the other commands")
    for name in COMMANDS:
        if name not in MAIN:
            sections += _other_command(name, shared)
    return "\n\n".join(sections)


def presets():
    rows = [(f"`{name}`", f"`{type(entry.make()).__name__}`", entry.summary) for name, entry in PRESETS.items()]
    return _table(("Preset", "Class", "What it is"), rows)


def without_covariates():
    models = {name: entry.make() for name, entry in PRESETS.items()}
    abilities = {name: model.abilities for name, model in models.items() if hasattr(model, "abilities")}  # not curves
    lacking = [name for name, able in abilities.items() if not able.covariates]
    known_only = [name for name in lacking if abilities[name].known]
    text = (
        f"Every forecasting preset takes all three kinds except {_listed(lacking)}. "
        f"Of those, only {_listed(known_only)} can use known columns."
    )
    return textwrap.fill(text, LINE_LENGTH)


PARTS = {
    "commands.md": (commands, options),
    "models.md": (presets,),
    "covariates.md": (without_covariates,),
}


def regenerated(name):
    """The page's text, with its generated parts as the code now has them."""
    text = (DOCS / name).read_text("utf-8")
    for part in PARTS[name]:
        before, opening, rest = text.partition(f"<!--{part.__name__}-->\n")
        _, closing, after = rest.partition(f"<!--/{part.__name__}-->\n")
        assert closing, f"{name} has no place for {part.__name__}"
        text = f"{before}{opening}{part()}\n\n{closing}{after}"
    return text


def _other_command(name, shared):
    """Its own options in a table, and those that it shares with the main commands by name."""
    taken = {_row(option): option.opts[0] for option in _options_of(name)}
    whole = [panel for panel, rows in shared.items() if rows <= taken.keys()]
    singly = [flag for row, flag in taken.items() if any(row in shared[panel] for panel in shared.keys() - whole)]
    own = [row for row in taken if not any(row in rows for rows in shared.values())]
    links = [f"[{panel}](#{panel.lower()})" for panel in whole]
    borrowed = [*(f"`{flag}`" for flag in singly), *([f"the options under {_joined(links)}"] if links else [])]
    blocks = [_table(("Option", "Meaning"), own)] if own else []
    if borrowed:
        sentence = f"It {'also takes' if own else 'takes'} {_joined(borrowed)}."
        blocks.append(textwrap.fill(sentence, LINE_LENGTH, break_on_hyphens=False))
    return [f"### `{name}`", *blocks] if blocks else []


def _options_of(name):
    """Without --config, which every command takes and the page explains by itself."""
    found = [each for each in COMMANDS[name].params if each.param_type_name == "option" and each.name != "config"]
    return sorted(found, key=lambda option: option.name == "query")  # it is declared beside DATA, and read less often


def _panel(option):
    """Its heading in --help, without the remark in brackets."""
    panel, _, _ = option.rich_help_panel.partition(" (")
    return "Reading" if panel == "Database" else panel


def _row(option):
    return f"`{' '.join(filter(None, [option.opts[0], option.metavar]))}`", _marked_up(option.help)


def _only(takers, usual):
    return "" if takers == usual else f" For {_listed(takers)}."


def _marked_up(text):
    """Options and quoted values as code."""
    text = re.sub(r"(?<!\w)'([^']+)'(?!\w)", r"`\1`", text)
    return re.sub(r"(?<![`\w-])(--[a-z-]+)", r"`\1`", text)


def _listed(names):
    return _joined([f"`{name}`" for name in names])


def _joined(words):
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    for page in PARTS:
        (DOCS / page).write_text(regenerated(page), "utf-8")
