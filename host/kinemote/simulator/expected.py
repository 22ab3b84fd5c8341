"""The lines that a board should print for a program's outputs, worked out on the host."""

from collections.abc import Mapping
from typing import Any

from kinemote.board.firmware import windows_per_line
from kinemote.model.prediction import UNKNOWN
from kinemote_codegen.op import Ints
lazy from kinemote.model.model import Model

KINDS = ("activity", "fault", "event", "count", "set")
_FAULTS = {1: "stuck", 2: "saturated"}

Said = tuple[str, dict[str, Any]]
"""A line's kind and fields."""


def expected_lines(model: Model, outputs: Mapping[str, Ints], first: int) -> list[list[Said]]:
    """The lines of each window after a reset. `first` is the sample at which the first ends."""
    names = [*model.labels, UNKNOWN]
    classes, confidences = model.shown(dict(outputs))
    every = windows_per_line(model.sensor)
    running: dict[str, Any] | None = None
    windows = []
    for number, values in enumerate(zip(*(row.tolist() for row in outputs.values()), strict=True)):
        output = dict(zip(outputs, values, strict=True))
        sample = first + number * model.sensor.hop
        lines: list[Said] = []
        if number % every == 0:
            if fault := output.get("fault"):
                lines.append(("fault", {"cause": _FAULTS[fault], "sample": sample}))
            else:
                shown = {"label": names[classes[number]], "confidence": confidences[number]}
                lines.append(("activity", shown | {"sample": sample}))
        if event := output.get("event"):
            fired = {"label": names[event - 1], "confidence": output["event_confidence"]}
            lines.append(("event", fired | {"sample": sample}))
        before, running = running, None
        if label := output.get("set_label"):
            running = {"label": names[label - 1], "count": output["set_count"]}
            if running != before:
                lines.append(("count", running | {"sample": sample}))
            if output["set_done"]:
                span = {"start": sample - output["set_start"], "end": sample - output["set_end"]}
                lines.append(("set", running | span))
                running = None
        windows.append(lines)
    return windows
