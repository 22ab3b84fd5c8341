"""The command that trades missed events against false alarms."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from kinemote.cli.options import ModelFile
from kinemote.cli.output import say
lazy from kinemote.evaluation.event_threshold import threshold_of, with_threshold
lazy from kinemote.model.model import load

app = typer.Typer()


@app.command()
def threshold(
    model: ModelFile,
    value: Annotated[
        float, Argument(help="0.1 to 1. Lower misses fewer events; higher has fewer false alarms.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The copy's file.")],
) -> None:
    """Copy an event model with another threshold, without training again."""
    original = load(model)
    with_threshold(original, value).save(output)
    say(f"Saved {output}, with a threshold of {value:g} in place of {threshold_of(original):g}.")
