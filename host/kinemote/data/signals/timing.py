"""From time stamps to stretches of evenly spaced samples.

A sensor samples evenly, so stamps that jitter, repeat or come in bursts are taken as noise on an
even clock. Stamps that are regular apart from holes are believed, and the holes filled or split at.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
lazy from scipy.ndimage import uniform_filter1d

from kinemote.data import limits
from kinemote.data.problems import BrokenClock, Counted, Note

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_SLOWEST_HZ = 0.99 * limits.MIN_RATE_HZ  # Allows for a clock's error.
_STRAY_ROWS = 10  # A run of up to this many rows at an absurd rate is dropped, not refused.
_NEARLY_ALL = 0.9
_BRIDGE_S, _BRIDGE_PERIODS = 0.1, (3, 25)  # Holes this long, within these bounds, are filled.
_RESTART_PERIODS = 3.5  # A clock that steps back by more has started again.
_FEW = 3
_SHUFFLED_ROWS, _SHUFFLED_RESTARTS = 1 / 3, 1 / 8  # With more, the rows are in no order at all.
_COARSE_CLOCK = 0.85  # If a larger share of stamps repeat, equal rows are chance.
_JUMP_PERIODS = 2.5  # A longer step is a wait between bursts, a hole or a gap.
_BURST_S, _BURST_PAUSE_S = 0.25, 2.0  # The longest burst, and the longest wait for the next.
_PAUSE_MARGIN, _LONGEST_PAUSE = 1.75, 3  # Times the longer, and times the usual, of those waits.
_RUSHED_SHARE = 0.8  # Of the samples that a stall delayed, those that must arrive at once.
_JITTER_PERIODS = 0.4  # Stamps this near an even clock are on it.
_DRIFT_BURSTS = 4  # A clock's drift is averaged over this many bursts.
_REGULAR_SHARE = 0.7  # If so many steps are alike, the others are holes.
_ROUNDING_PERIODS, _RATE_DIGITS = 0.1, 7
_NOTES = {
    "sorted": "sorted {} by time",
    "repeated": "skipped {} as repeats of the row before",
    "stray": "skipped {} with no neighbour in time by the same wearer",
    "filled": "filled in {} missing from short holes",
}


@dataclass(frozen=True, eq=False)
class Run:
    """Rows with no gap among them. `times` is None if they lie `1 / rate_hz` apart from `start`."""

    rows: Indices
    start: float
    rate_hz: float
    times: Floats | None = None

    @property
    def count(self) -> int:
        """The samples that the run has at its rate."""
        if self.times is None:
            return len(self.rows)
        return round((self.times[-1] - self.start) * self.rate_hz) + 1

    @property
    def end(self) -> float:
        return self.start + (self.count - 1) / self.rate_hz

    def positions(self, times: Floats) -> Floats:
        """Where moments fall among the run's rows."""
        if self.times is None:
            return ((times - self.start) * self.rate_hz).clip(0, len(self.rows) - 1)
        return np.interp(times, self.times, np.arange(len(self.rows)))


def find_runs(
    time: Floats, groups: list[Indices], values: NDArray[np.float32]
) -> tuple[list[Run], list[Note]]:
    """Split each group of rows into runs. Also return notes on what that took."""
    tally: Counter[str] = Counter()
    runs, kept = [], []
    for group in groups:
        for rows in _in_order(time, group, tally):
            runs += _split_at_gaps(time, _without_repeats(time, rows, values, tally), tally)
    for run in runs:
        if _SLOWEST_HZ <= run.rate_hz <= limits.MAX_RATE_HZ:
            kept.append(run)
            tally["filled"] += max(0, run.count - len(run.rows))
        elif len(run.rows) > _STRAY_ROWS or len(runs) == 1:
            span = f"{limits.MIN_RATE_HZ:g} to {limits.MAX_RATE_HZ:,g}"
            raise BrokenClock(f"has times that give a rate outside {span} Hz")
        else:
            tally["stray"] += len(run.rows)
    notes: list[Note] = [Counted(text, tally[key]) for key, text in _NOTES.items()]
    if tally["bursts"]:
        notes.append("time stamps repeat or come in bursts, so the samples are spaced evenly")
    return kept, notes


def _in_order(time: Floats, rows: Indices, tally: Counter[str]) -> list[Indices]:
    """Sort rows that are a little out of place, and split where the clock starts again."""
    steps = np.diff(time[rows])
    back = int(np.count_nonzero(steps < 0))
    if not back:
        return [rows]
    if back > _NEARLY_ALL * np.count_nonzero(steps):
        tally["sorted"] += len(rows)
        return _in_order(time, rows[::-1], tally)
    far_back = max(_BRIDGE_S, _RESTART_PERIODS * float(np.median(np.abs(steps))))
    restarts = np.flatnonzero(steps < -far_back) + 1
    often_back = back > max(_FEW, _SHUFFLED_ROWS * len(rows))
    if often_back or len(restarts) > max(_FEW, _SHUFFLED_RESTARTS * len(rows)):
        if len(np.unique(time[rows])) < _NEARLY_ALL * len(rows):
            raise BrokenClock("has times that often go backwards")
        restarts = restarts[:0]
    tally["sorted"] += back - len(restarts)
    return [part[np.argsort(time[part], kind="stable")] for part in np.split(rows, restarts)]


def _without_repeats(
    time: Floats, rows: Indices, values: NDArray[np.float32], tally: Counter[str]
) -> Indices:
    """Drop rows written twice. Under a coarse clock equal rows are chance, and they stay."""
    tied = np.flatnonzero(np.diff(time[rows]) == 0) + 1
    copies = tied[(values[rows[tied]] == values[rows[tied - 1]]).all(axis=1)]
    if len(copies) < max(1, _NEARLY_ALL * len(tied)) or len(tied) > _COARSE_CLOCK * len(rows):
        return rows
    tally["repeated"] += len(copies)
    return np.delete(rows, copies)


def _split_at_gaps(time: Floats, rows: Indices, tally: Counter[str]) -> list[Run]:
    stamps = time[rows]
    if len(rows) < 2 or stamps[0] == stamps[-1]:
        tally["stray"] += len(rows)
        return []
    steps = np.diff(stamps)
    period, pause = _rhythm(steps)
    low, high = _BRIDGE_PERIODS
    bridge = min(max(_BRIDGE_S, low * period), high * period) + period / 2
    long = np.flatnonzero(steps > max(bridge, pause))
    # After a stall the delayed samples arrive in a rush; after a gap they never do.
    owed = np.minimum(_RUSHED_SHARE * steps[long] / period, len(rows)).astype(np.intp)
    later = long + 1 + owed
    rushed = stamps[np.minimum(later, len(rows) - 1)] - stamps[long + 1] < owed * period / 2
    gaps = long[~(rushed & (later < len(rows)))] + 1
    runs = []
    for part, times in zip(np.split(rows, gaps), np.split(stamps, gaps), strict=True):
        if times[0] == times[-1]:
            tally["stray"] += len(part)
        else:
            runs.append(_fit_clock(part, times, period, tally))
    return runs


def _rhythm(steps: Floats) -> tuple[float, float]:
    """Return the mean time between samples, and the longest pause that is only between bursts."""
    usual = float(np.median(steps))
    jumps = steps[steps > _JUMP_PERIODS * usual]
    pause = 0.0
    if len(jumps) >= (_FEW if usual else 1) and usual * len(steps) / len(jumps) < _BURST_S:
        typical = float(np.median(jumps))
        if typical <= _BURST_PAUSE_S or not usual:
            longer = float(np.quantile(jumps, _NEARLY_ALL))
            pause = min(_PAUSE_MARGIN * longer, _LONGEST_PAUSE * typical)
    return float(steps[steps <= max(pause, _JUMP_PERIODS * usual)].mean()), pause


def _fit_clock(rows: Indices, stamps: Floats, period: float, tally: Counter[str]) -> Run:
    count = len(rows)
    index = np.arange(count) - (count - 1) / 2
    error = stamps - stamps[0]
    slope = float(index @ error) / float(index @ index)
    middle = float(error.mean())
    error -= middle + index * slope
    if np.abs(error).max() < _JITTER_PERIODS * slope:
        return Run(rows, float(stamps[0]), _round_rate(1 / slope, count))
    steps = np.diff(stamps)
    if steps.min() < _JITTER_PERIODS * period:
        tally["bursts"] += 1
        longest = float(steps.max())
        if len(ticks := np.flatnonzero(steps > longest / 2)) > 2 and np.median(steps) < slope / 2:
            # A line through a few whole stairs is too flat; one through their edges is not.
            slope = float(np.polyfit(ticks, stamps[ticks] - stamps[0], 1)[0])
            error = stamps - stamps[0] - middle - index * slope
        width = min(count, _DRIFT_BURSTS * round(longest / slope)) | 1
        drift = uniform_filter1d(error, width, mode="reflect")
        if np.abs(drift).max() < longest / 2:
            return Run(rows, float(stamps[0]), _round_rate(1 / slope, count))
        times = np.maximum.accumulate(stamps - error + drift)
        return Run(rows, float(times[0]), _round_rate(1 / slope, count), times)
    usual = np.quantile(steps, 0.5, method="lower")
    regular = steps[np.abs(steps - usual) < usual / 2]
    rate_hz = 1 / float(regular.mean()) if len(regular) > _REGULAR_SHARE * len(steps) else 1 / slope
    return Run(rows, float(stamps[0]), _round_rate(rate_hz, count), stamps)


def _round_rate(rate_hz: float, count: int) -> float:
    """Return the roundest rate that moves no sample by more than a tenth of a period."""
    rounded = (round(rate_hz, digits) for digits in range(_RATE_DIGITS))
    tolerance = _ROUNDING_PERIODS * rate_hz / count
    return next((r for r in rounded if r and abs(r - rate_hz) < tolerance), rate_hz)
