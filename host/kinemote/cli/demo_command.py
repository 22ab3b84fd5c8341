"""The command that shows Kinemote at work without a board or any data."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from kinemote.cli.options import Json
from kinemote.cli.output import note, print_json, progress_bars, say
from kinemote.cli.scores import show_training
lazy from kinemote.demo import Demo, run_demo

app = typer.Typer()


@app.command()
def demo(
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="Where to keep what it makes.")
    ] = Path("kinemote-demo"),
    json: Json = False,
) -> None:
    """Train on the shipped smartwatch data, build for a Pico, and run the firmware."""
    with progress_bars() as progress:
        done = run_demo(output, progress)
    if json:
        if done.skipped:
            note(f"The simulator was skipped. {done.skipped}")
        print_json(done.as_dict())
        return
    say("Seven shoulder exercises, recorded with a smartwatch by Burns et al. (arXiv:1802.01489).")
    show_training(done.model)
    say()
    say("One wearer's sets, counted:")
    for counted in done.sets:
        say(f"  {counted.file:32} {counted.count:3} x {counted.label}")
    say()
    _show_run(done)
    say(f"The recordings, model, report (model.html) and Pico files are in {output}.")


def _show_run(done: Demo) -> None:
    run = done.simulation
    if run:
        say("The firmware, on MicroPython with a simulated MPU-6050:")
    else:
        say(f"The simulator was skipped. {done.skipped}")
        say("The host's predictions:")
    for row in done.predictions:
        say(f"  {row.file:32} {row.end_s:5.2f} s  {row.label:18} {row.confidence:4.0%}")
    if run:
        say(
            f"{run.windows} windows, {run.mismatches} mismatches with the host, "
            f"{run.heap_bytes_per_window} bytes allocated a window."
        )
