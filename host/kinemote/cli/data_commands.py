"""Commands that look at data."""

import typer

app = typer.Typer()
