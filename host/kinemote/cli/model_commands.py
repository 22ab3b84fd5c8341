"""Commands that make and use a model."""

import typer

app = typer.Typer()
