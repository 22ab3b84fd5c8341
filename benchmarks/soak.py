"""The firmware for hours of simulated time, with faults injected.

    python benchmarks/soak.py MODEL [--hours 24] [--imu mpu6050]

The simulated chip feels a slowly turning gravity, so each sample tells when it was taken. That
shows whether a window spans a gap, and whether the firmware counted its lost samples rightly.
"""

import argparse
import itertools
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import kinemote
from kinemote.board.firmware import app_files, windows_per_line
from kinemote.board.link.protocol import SEQUENCE, Line, LineReader
from kinemote.simulator.bench import Bench
from kinemote.simulator.motion import Signal
from kinemote.simulator.observer import Observer
from kinemote.support.boards.loading import load_board, with_changes

FAULTS = ("stall", "bus error", "stuck bus", "unplug", "brown-out", "unread port")
_TURN_S = 10
_SLACK_SAMPLES = 4


@dataclass
class Soaked:
    """`miscount` is the largest error, in samples, in the firmware's count across a gap."""

    faults: Counter[str] = field(default_factory=Counter)
    windows: int = 0
    gaps: int = 0
    lost: int = 0
    torn_windows: int = 0
    unexplained_jumps: int = 0
    miscount: float = 0.0
    heap_growth: int = 0

    @property
    def passed(self) -> bool:
        sound = not self.torn_windows and not self.unexplained_jumps
        return sound and self.miscount <= _SLACK_SAMPLES and self.heap_growth <= 1024


def turning(times: Signal) -> Signal:
    angle = 2 * np.pi * times / _TURN_S
    return np.column_stack([np.cos(angle), np.sin(angle), np.zeros((len(times), 4))])


class Rig(Observer):
    """Checks each line against the window that came before it."""

    def __init__(
        self, bench: Bench, model: kinemote.Model, arch: str, command: Sequence[str]
    ) -> None:
        super().__init__(bench, app_files(model, bench.board, arch, log_bytes=4096), command)
        self.result = Soaked()
        self.port_unread = False
        self._sensor = model.sensor
        self._reader = LineReader()
        self._last: tuple[Line, float] | None = None
        self._since: list[Line] = []

    def on_output(self, data: bytes) -> None:
        self.output = (self.output + data)[-400:]
        for line in self._reader.feed(data):
            self._since.append(line)
            if line.kind == "gap":
                self.result.gaps += 1
                self.result.lost += line["lost"]
            elif line.kind == "activity":
                self._check(line)
        if self.port_unread:
            self.bench.wait(0.5)

    def inject(self, fault: str, rng: random.Random) -> None:
        self.result.faults[fault] += 1
        bench = self.bench
        if fault == "stall":
            bench.wait(rng.choice([0.3, 3, 20]))
        elif fault in ("bus error", "stuck bus"):
            bench.bus_errors = rng.randint(1, 4)
            if fault == "stuck bus":
                bench.sda_stuck = rng.randint(1, 8)
        elif fault in ("unplug", "brown-out"):
            bench.unplug_sensor(rng.uniform(1, 15) if fault == "unplug" else 0)
        else:
            self.port_unread = True
            bench.at(bench.now + 12, lambda: setattr(self, "port_unread", False))

    def _check(self, line: Line) -> None:
        sensor, result = self._sensor, self.result
        taken = [self._times(window) for window in self.windows]
        result.windows += len(taken)
        # Chips with coarse steps blur the times, so this looks for a jump of two samples or more.
        result.torn_windows += sum(np.abs(np.diff(times) - 1).max() > 1.5 for times in taken)
        end = float(taken[-1][-1])
        if self._last:
            before, end_before = self._last
            counted = line["sample"] - before["sample"]
            turn = _TURN_S * sensor.rate_hz
            error = (counted - (end - end_before) + turn / 2) % turn - turn / 2
            result.miscount = max(result.miscount, abs(error))
            gaps = [gap for gap in self._since if gap.kind == "gap"]
            expected = before["sample"] + sensor.hop * windows_per_line(sensor)
            if gaps:
                expected = gaps[-1]["sample"] + gaps[-1]["lost"] + sensor.window
            none_dropped = (line.sequence - before.sequence) % SEQUENCE == len(self._since)
            result.unexplained_jumps += none_dropped and line["sample"] != expected
        self._last = line, end
        self.forget()
        self._since.clear()

    def _times(self, window: bytes) -> Signal:
        """When each sample was taken, in samples, within a turn."""
        x, y = np.frombuffer(window, "<i2").reshape(-1, self._sensor.channels).T[:2].astype(float)
        return np.unwrap(np.arctan2(y, x)) / (2 * np.pi) * _TURN_S * self._sensor.rate_hz


def growth(heap: Sequence[int]) -> int:
    """The lasting rise in the heap, but for its largest step.

    Garbage stays while a stale word on the stack points at it. That can keep one replaced driver
    for good, whereas a leak comes again with each round of faults.
    """
    floors = [min(heap[start:]) for start in range(len(heap) - 1)]
    steps = np.diff(floors)
    return int(steps.sum() - steps.max())


def soak(
    model: kinemote.Model,
    imu: str,
    seconds: float,
    clock_error: float = 0.0,
    arch: str = "x64",
    command: Sequence[str] = (),
) -> Soaked:
    rng = random.Random(0)
    bench = Bench(with_changes(load_board("pico"), imu=imu), turning, clock_error)
    bench.ticks_start_ms = 2**30 - int(500 * seconds)  # The ticks wrap halfway.
    with Rig(bench, model, arch, command) as rig:
        rig.power_on("observe")
        rig.run_for(30)
        for fault in itertools.cycle(FAULTS):
            if bench.now >= seconds:
                break
            rig.inject(fault, rng)
            rig.run_for(rng.uniform(30, 90))
            measured = len(rig.heap_in_use)
            rig.measure_heap, deadline = True, bench.now + 60
            rig.run(lambda: len(rig.heap_in_use) > measured or bench.now > deadline)  # noqa: B023
            rig.measure_heap = False
            if len(rig.heap_in_use) == measured:
                raise SystemExit(f"No recovery from a {fault}: {rig.last_words()}")
        rig.result.heap_growth = growth(rig.heap_in_use)
        return rig.result


def main() -> None:
    parser = argparse.ArgumentParser(description="Soak the firmware in faults.")
    parser.add_argument("model", type=Path)
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--imu", default="mpu6050")
    parser.add_argument("--clock-error", type=float, default=2, help="the chip's, in percent")
    arguments = parser.parse_args()
    model = kinemote.load(arguments.model)
    result = soak(model, arguments.imu, 3600 * arguments.hours, arguments.clock_error / 100)
    for name, value in vars(result).items():
        print(f"{name}: {value}")
    raise SystemExit(0 if result.passed else "Failed.")


if __name__ == "__main__":
    main()
