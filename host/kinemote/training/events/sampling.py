"""Training windows cut from a stream: those that frame an event, and all the rest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from kinemote.data.sensor import SensorSpec
from kinemote.model.augmentation import Augmentation, is_still
from kinemote.model.windows import CUT, Windows
from kinemote.training.events.bursts import liveliness
from kinemote.training.events.stream import Stream

AFTER_S = 0.25
"""A window frames an event if it is centred on it or, if sooner, ends this long after it.

In a long trial it is always centred, since what follows a fall tells as much as the impact.
"""

FRAMED_SHARE = 0.08
"""A window may be off by this share of its length, and still be learnt as the event."""

TRIAL_LEEWAY = 0.05
"""An event in a long trial has no sharp ends, so it may be off by this share more."""

EARLY_SHARE, LATE_SHARE = 0.26, 0.32
"""Windows that are off by more than this are background. Those between are not learnt."""

TEMPO, SIZE = 1.35, 1.35
"""Copies are up to this many times faster or slower, and larger or smaller."""

LEVEL_SLOPE, KEPT_LEVEL = 0.004, 10
"""Of the moving windows whose gravity is this close to an axis, one in that many is not altered.
Their horizontal features vanish, which no tilted copy shows."""

UNEVEN_TEMPO = 0.03
"""How far a copy's middle runs ahead of its ends, as a deviation in shares of the window."""

MIN_CLASS_ROWS = 100
MIN_EVENT_SHARE = 0.15
"""The least share of the rows that go to events."""

NEAR_SHARE, NEAR_REACH = 0.5, 0.9
"""This share of the background is off an event's framing by up to this share of a window."""

DECOY_SHARE, DECOY_REACH = 0.3, 0.3
"""Further windows, as a share of the rows, lie this near to bursts that are no event."""

DRAW = np.dtype([("code", int), ("end", float), ("speed", float), ("near", bool)])
"""A window's class, where it ends in the stream, the stream's samples for each of its own, and
whether it holds a part of an event or of a burst like one."""

_PROBES = 5
_ODDS_CAP = 0.99


@dataclass(frozen=True, eq=False)
class Sampler:
    """Draws windows of `sensor` from `stream`. Background has the code `classes`.

    Each of the `brief` classes has spans too short to fill a window.
    """

    stream: Stream
    sensor: SensorSpec
    classes: int
    brief: tuple[int, ...] = ()

    def draw(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        """About `rows` windows, half of them background, and then some decoys."""
        events, codes = self.stream.events, self.stream.codes
        most = max(rows // (2 * max(self.classes, 2)), MIN_CLASS_ROWS)
        framed = max(most, round(MIN_EVENT_SHARE * rows / len(np.unique(events["code"]))))
        parts = []
        for code in range(self.classes):
            own = events[events["code"] == code]
            if len(own):
                parts.append(
                    self._around(np.resize(rng.permutation(own), framed), FRAMED_SHARE, rng)
                )
            else:
                draws = self._centred_on(np.flatnonzero(codes == code), 3 * most, rng)
                draws["code"] = code
                parts.append(draws[self._steady_codes(draws) == code][:most])
        parts.append(self._decoys(round(DECOY_SHARE * rows), rng))
        near = self._around(rng.choice(events, rows), NEAR_REACH, rng)
        near = near[self._is_background(near)][: round(NEAR_SHARE * rows / 2)]
        near["code"], near["near"] = self.classes, True
        elsewhere = np.flatnonzero((codes < 0) | np.isin(codes, events["code"]))
        far = self._centred_on(elsewhere, rows, rng)
        far["code"] = self.classes
        return np.concatenate(
            [*parts, near, far[self._is_background(far)][: rows // 2 - len(near)]]
        )

    def framing_ends(self, events: np.ndarray, speeds: np.ndarray | float = 1) -> np.ndarray:
        """Where the window that best frames each event ends."""
        centred = (events["first"] + events["last"] + self.sensor.window * speeds) / 2
        prompt = events["last"] + AFTER_S * self.sensor.rate_hz * speeds
        return np.where(events["trial"], centred, np.minimum(centred, prompt))

    def samples(
        self, draws: np.ndarray, augmentation: Augmentation, rng: np.random.Generator
    ) -> NDArray[np.int16]:
        """The windows' counts, each at its own tempo and size, and altered by `augmentation`."""
        size, signal = self.sensor.window, self.stream.signal[:, : self.sensor.channels]
        phase = np.linspace(0, np.pi, size)
        bends = rng.normal(0, UNEVEN_TEMPO * size, (len(draws), 2))
        steps = np.arange(-size, 0) + bends @ np.array([np.sin(phase), np.sin(2 * phase) / 2])
        places = (draws["end"][:, None] + steps * draws["speed"][:, None]).clip(0, len(signal) - 2)
        before = places.astype(int)
        cut = signal.take(before, axis=0)
        cut += (signal.take(before + 1, axis=0) - cut) * (places - before).astype("f4")[..., None]
        sizes = _ratios(SIZE, len(draws), rng).astype("f4")[:, None, None]
        posture = cut[..., :3].mean(axis=1, keepdims=True)
        cut[..., :3] = (cut[..., :3] - posture) * sizes + posture
        cut[..., 3:] *= sizes * draws["speed"].astype("f4")[:, None, None]
        cuts = np.zeros(len(draws), CUT)
        cuts["start"] = cuts["low"] = size * np.arange(len(draws))
        cuts["high"] = cuts["low"] + size
        counts = self.sensor.counts(cut).reshape(-1, self.sensor.channels)
        windows = Windows(size, counts, cuts)
        altered = augmentation.apply(windows, self.sensor, rng)
        some = windows[::KEPT_LEVEL].samples()
        _, across, along = np.sort(np.abs(some[..., :3].mean(axis=1))).T
        is_level = (across < LEVEL_SLOPE * along) & ~is_still(some, self.sensor)
        altered[::KEPT_LEVEL][is_level] = some[is_level]
        return altered

    def owners(self, draws: np.ndarray) -> np.ndarray:
        """The recording that each window is mostly from, or follows."""
        middles = draws["end"] - self.sensor.window * draws["speed"] / 2
        return self.stream.owners.take(middles.astype(int), mode="clip")

    def _decoys(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Windows around motion that stands out from its surroundings as an event would.

        Such moments are rare, so even draws miss them, and they cause most false alarms.
        """
        size = self.sensor.window
        power = liveliness(self.stream.signal, self.sensor.rate_hz).astype(float) ** 2
        odds = uniform_filter1d(power, size // 4) ** 2 / (uniform_filter1d(power, 2 * size) + 1)
        odds = np.minimum(odds, np.quantile(odds, _ODDS_CAP))
        draws = self._centred_on(
            rng.choice(len(odds), 3 * count, p=odds / odds.sum()), 3 * count, rng
        )
        draws["end"] += size * rng.uniform(-DECOY_REACH, DECOY_REACH, len(draws))
        draws = draws[self._is_unframed(draws)][:count]
        draws["code"], draws["near"] = self._steady_codes(draws), True
        return draws

    def _around(self, events: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
        """A window for each event, off its framing by up to `share` of a window."""
        draws = np.zeros(len(events), DRAW)
        draws["code"], draws["speed"] = events["code"], _ratios(TEMPO, len(events), rng)
        reach = share * self.sensor.window * draws["speed"] + self._slack(events, draws["speed"])
        offsets = reach * rng.uniform(-1, 1, len(events))
        draws["end"] = self.framing_ends(events, draws["speed"]) + offsets
        return draws

    def _slack(self, events: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """How far a window can move either way in a trial, or inside an event longer than it."""
        reach = self.sensor.window * speeds
        excess = np.maximum(events["last"] - events["first"] - reach, 0)
        return excess / 2 + np.where(events["trial"], TRIAL_LEEWAY * reach, 0)

    def _is_unframed(self, draws: np.ndarray) -> np.ndarray:
        """Which windows are too far from framing any event to be taken for it."""
        events, speeds = self.stream.events, draws["speed"]
        following = np.searchsorted(self.framing_ends(events), draws["end"])
        unframed = np.ones(len(draws), bool)
        for nearest in events.take([following - 1, following], mode="clip"):
            offsets = draws["end"] - self.framing_ends(nearest, speeds)
            shares = np.where(offsets < 0, EARLY_SHARE, LATE_SHARE)
            reach = shares * self.sensor.window * speeds + self._slack(nearest, speeds)
            unframed &= np.abs(offsets) > reach
        return unframed

    def _steady_codes(self, draws: np.ndarray) -> np.ndarray:
        """The steady class that each window shows, or else the background's code."""
        reach = self.sensor.window * draws["speed"][:, None] * np.linspace(0, 1, _PROBES)
        codes = self.stream.codes.take((draws["end"][:, None] - reach).astype(int), mode="clip")
        middle = codes[:, [_PROBES // 2]]
        fits = (codes == middle) | (np.isin(middle, self.brief) & (codes < 0))
        is_steady = (middle >= 0) & ~np.isin(middle, self.stream.events["code"])
        return np.where((is_steady & fits).all(axis=1), middle[:, 0], self.classes)

    def _is_background(self, draws: np.ndarray) -> np.ndarray:
        return self._is_unframed(draws) & (self._steady_codes(draws) == self.classes)

    def _centred_on(self, places: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Windows whose middles are drawn from these places in the stream."""
        draws = np.zeros(count, DRAW)
        draws["speed"] = _ratios(TEMPO, count, rng)
        draws["end"] = rng.choice(places, count) + self.sensor.window * draws["speed"] / 2
        return draws


def _ratios(limit: float, count: int, rng: np.random.Generator) -> np.ndarray:
    return limit ** rng.uniform(-1, 1, count)
