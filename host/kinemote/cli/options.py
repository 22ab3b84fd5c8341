"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[Path, Argument(metavar="DATA", help="A recording, a folder or a zip.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file made by train.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of text.")]

Rate = Annotated[float | None, Option(help="Sample rate in Hz, for files with no time column.")]
AccelUnit = Annotated[str | None, Option(help="g, mg, m/s2, or the counts per g.")]
GyroUnit = Annotated[str | None, Option(help="deg/s, rad/s, or the counts per deg/s.")]
Columns = Annotated[
    str | None, Option(help="Which column is which, with signs: time=t,ax=X,ay=Y,az=-Z")
]
Spans = Annotated[Path | None, Option(help="A table of labelled time spans.")]
