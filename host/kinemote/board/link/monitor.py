"""Listening to a running board."""

import contextlib
import re
import time
from collections import Counter, deque
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import NamedTuple

from kinemote.board.link.channel import Listener, Notice
from kinemote.board.link.mounting import Mounting
from kinemote.board.link.protocol import SEQUENCE, Line
from kinemote.support.errors import KinemoteError

FIRST_LINE_S = 15.0
PREDICTION_S = 60.0
WINDOW_KINDS = ("activity", "fault")
"""The kinds of report that a running board sends at a steady rate, one or the other."""

_BANNER = re.compile(r"MicroPython .*?more information\.|>>>")
_REMEMBERED = 500
_NEAR_WRAP = 1000  # lines
_FAULT_REMEDIES = {
    "stuck": "Its readings do not change: check its wires and supply.",
    "saturated": "Its readings stay at the end of their range.",
}


class Report(NamedTuple):
    """What a board says of the motion up to its sample number `sample`.

    `kind` is activity, event, count (the running count of a set), set (its total) or fault.
    `confidence` is from 0 to 1. While the sensor has a fault, the label is unknown.
    """

    kind: str
    label: str
    confidence: float | None
    sample: int
    repetitions: int | None = None
    cause: str | None = None


@dataclass
class Tally:
    """What a board's lines add up to. `counting`, `fault` and `armed` are set while they apply."""

    model: str | None = None
    report_s: float | None = None
    true_rate_hz: float | None = None
    lost_lines: int = 0
    lost_samples: int = 0
    counting: Report | None = None
    fault: str | None = None
    armed: bool = False
    only_activities: bool = False
    mounting: Mounting = field(default_factory=Mounting)
    windows: Counter[str] = field(default_factory=Counter)
    events: Counter[str] = field(default_factory=Counter)
    sets: dict[str, list[int]] = field(default_factory=dict)
    recent: deque[Report] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    latest_event: Report | None = None
    _expected: int | None = None

    def take(self, line: Line) -> list[Report | Notice]:
        """Add a line to the totals, and return what it has to tell."""
        self._count_lost(line.sequence)
        match line.kind:
            case "activity" | "fault":
                return self._window(line)
            case "event":
                self.events[line["label"]] += 1
                self.latest_event = _classified(line)
                return [self.latest_event]
            case "count":
                self.counting = Report("count", line["label"], None, line["sample"], line["count"])
                return [self.counting]
            case "set":
                self.counting = None
                self.sets.setdefault(line["label"], []).append(line["count"])
                return [Report("set", line["label"], None, line["end"], line["count"])]
            case "status":
                self._describe(line)
                self.true_rate_hz = line["chip_mhz"] / 1000
                warned = self.mounting.warning
                self.mounting.check(line["gravity_mg"], line.fields.get("trained_pct"))
                if self.mounting.warning and not warned:
                    return [Notice(self.mounting.warning)]
            case "hello":
                self._describe(line)
                self.mounting, self.counting, self.armed = Mounting(), None, False
                return [Notice(f"The board started model {self.model}.")]
            case "gap" if line["cause"] == "recording":
                return [Notice("The model paused while the board recorded.")]
            case "gap":
                self.lost_samples += line["lost"]
                return [Notice(f"{line['lost']} samples were lost: {line['cause']}.")]
            case "error":
                return [Notice(f"The board reports: {line['text']}.")]
            case "ready" | "recording":
                self.armed = True
                return [Notice(f"The board is armed to record: take {line['take']}, {line.kind}.")]
        return []

    def _describe(self, line: Line) -> None:
        samples = line.fields.get("report")
        self.model = line["model"]
        # Firmware from before events and counts sends none of these three fields.
        outputs = line.fields.get("events"), line.fields.get("counted")
        self.only_activities = samples is None or outputs == (0, 0)
        self.report_s = (samples if isinstance(samples, int) else line["hop"]) / line["rate_hz"]

    def _window(self, line: Line) -> list[Report | Notice]:
        before = self.fault
        if line.kind == "fault":
            report = Report("fault", "unknown", 0.0, line["sample"], cause=line["cause"])
        else:
            report = _classified(line)
            self.windows[report.label] += 1
        self.fault, self.armed = report.cause, False
        self.recent.append(report)
        if self.fault and self.fault != before:
            remedy = _FAULT_REMEDIES.get(self.fault, "")
            return [Notice(f"The sensor is {self.fault}. {remedy}".strip()), report]
        return [report]

    def _count_lost(self, sequence: int) -> None:
        if self._expected is not None:
            skipped = (sequence - self._expected) % SEQUENCE
            # Going back means a restart, unless the numbers were about to wrap.
            if sequence > self._expected or (sequence and skipped < _NEAR_WRAP):
                self.lost_lines += skipped
        self._expected = sequence + 1


def _classified(line: Line) -> Report:
    return Report(line.kind, line["label"], line["confidence"] / 100, line["sample"])


def monitor(
    port: str | None = None,
    tally: Tally | None = None,
    timeout_s: float | None = None,
    *,
    ble: bool = False,
) -> Generator[Report | Notice]:
    """Follow a board through resets and absences, until it reports nothing for `timeout_s`."""
    tally = tally or Tally()
    listener = Listener(port, ble=ble)
    patience_s = timeout_s or FIRST_LINE_S
    reported_at, latest_notice = None, ""
    with contextlib.closing(listener.listen()) as hearing:
        for heard in hearing:
            reported_at = reported_at or time.monotonic()  # Finding the board does not count.
            if isinstance(heard, Line):
                patience_s = timeout_s or PREDICTION_S
            for told in tally.take(heard) if isinstance(heard, Line) else [heard]:
                if isinstance(told, Report):
                    yield told
                    reported_at, latest_notice = time.monotonic(), ""
                elif told and told.text != latest_notice:
                    latest_notice = told.text
                    yield told
            if time.monotonic() - reported_at > patience_s:
                advice = _why_silent(listener, tally, latest_notice)
                raise KinemoteError(f"No prediction for {patience_s:g} s. {advice}")


def _why_silent(listener: Listener, tally: Tally, latest_notice: str) -> str:
    """The cause and its remedy. Flashing disarms a board, so only an idle one is told to flash."""
    if listener.absence:
        return listener.absence
    if tally.armed:
        return (
            f"{latest_notice}\nAn armed board runs its model once the takes are made. "
            "Then fetch them with kinemote pull."
        )
    if "no model" in latest_notice:
        return f"{latest_notice}\nInstall one with kinemote flash MODEL --ble."
    words = listener.reader.last_words()
    if not words.endswith(">>>"):
        cause = latest_notice or f"The board printed: {words}"
        # A board that 0.1.0 armed says so only as it starts.
        return f"{cause}\nCheck the board with kinemote doctor, unless it is armed to record."
    # What came since the last restart is main.py's own, but for MicroPython's banners.
    said = _BANNER.sub("", words.rpartition("soft reboot")[2]).strip()
    cause = f"The board's program ended with: {said}" if said else "The board runs no program."
    return f"{cause}\nInstall a model with kinemote flash, or check the board with kinemote doctor."
