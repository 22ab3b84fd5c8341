"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinemote.cli.option_groups import option_group
lazy from kinemote.data.options import ReadOptions

type Reading = ReadOptions
"""For a command's parameter. Reading its signature would load the class, but not an alias."""

Data = Annotated[Path, Argument(metavar="DATA", help="A recording, a folder or a zip.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file made by train.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of text.")]


def _reading_options(
    rate: Annotated[
        float | None, Option(help="The sample rate in Hz. It overrides any clock.")
    ] = None,
    accel_unit: Annotated[str | None, Option(help="g, mg, m/s2, or the counts per g.")] = None,
    accel_offset: Annotated[
        float | None, Option(metavar="COUNTS", help="The accelerometer's reading at 0 g.")
    ] = None,
    gravity: Annotated[
        str | None,
        Option(metavar="included|removed", help="Whether the acceleration has gravity in it."),
    ] = None,
    gyro_unit: Annotated[str | None, Option(help="deg/s, rad/s, or the counts per deg/s.")] = None,
    columns: Annotated[
        str | None, Option(help="Which column is which, with signs: time=t,ax=X,ay=Y,az=-Z")
    ] = None,
    paths: Annotated[
        str | None,
        Option(
            metavar="PATTERN",
            help="Labels and wearers from paths, as in '{subject}/{label}_*.csv'.",
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Leave out files whose name or path matches. May be repeated."),
    ] = None,
    spans: Annotated[
        Path | None, Option(help="A table of labelled time spans, perhaps with counts.")
    ] = None,
    unlabelled: Annotated[
        str | None, Option(metavar="LABEL", help="A label for all time outside the spans.")
    ] = None,
    relabel: Annotated[
        str | None,
        Option(metavar="OLD=NEW,...", help="Rename and merge labels, as in 'F*=fall,D*=daily'."),
    ] = None,
    skip_faulty: Annotated[
        bool, Option("--skip-faulty", help="Leave out recordings that would stop the command.")
    ] = False,
) -> Reading:
    return ReadOptions(
        rate=rate,
        accel_unit=accel_unit,
        accel_offset=accel_offset,
        gravity=gravity,
        gyro_unit=gyro_unit,
        columns=columns,
        paths=paths,
        exclude=tuple(exclude or ()),
        spans=spans,
        unlabelled=unlabelled,
        relabel=relabel,
        skip_faulty=skip_faulty,
    )


with_reading = option_group("reading", _reading_options)
"""Gives a command every reading option, in place of its parameter `reading`."""
