"""Commands that talk to a board."""

import typer

app = typer.Typer()
