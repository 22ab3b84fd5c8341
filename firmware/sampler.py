"""Numbered samples at a steady rate, from a sensor that has its own clock and may fail."""

from array import array
from time import sleep_ms, ticks_diff, ticks_ms

import micropython
from micropython import const

from . import settings
from .bus import open_bus
from .imu import Imu, SensorError
from .lines import Console
from .resampler import Resampler, append, convert, frames_wanted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FAILURES = (OSError, SensorError)
NUMBERS = const(0x1FFFFFFF)  # Sample numbers wrap while they are still small integers.

_RETRY_MS = const(1000)
_LONGEST_WAIT_MS = const(1400)
_LONGEST_TICK_MS = const(100)
_SILENCE_MS = const(400)
_MEASURE_MS = const(600_000)
_FIRST_LOOK_MS = const(400)
_LAST_LOOK_MS = const(10_000)
_SLACK = const(2_000_000)  # Two frames, in millihertz times milliseconds.
_SPARE_FRAMES = const(16)  # what a poll may bring beyond the end of a window
_EVERYTHING = const(10_000)  # samples: more than can be held
_AHEAD_FRAMES = const(512)  # 6 KB, and ten seconds at 50 Hz


class Sampler:
    """`number` counts samples, lost ones too. `chip_mhz` is the chip's true rate in millihertz."""

    def __init__(
        self,
        console: Console,
        rate_hz: int,
        channels: int,
        accel_g: int,
        gyro_dps: int,
        accel_lsb: float,
        gyro_lsb: float,
    ) -> None:
        self.number = 0
        self.chip_mhz = 0
        self.nominal_mhz = 0
        self.running = False
        self._console = console
        self._rate_hz = rate_hz
        self._channels = channels
        self._ranges = accel_g, gyro_dps if channels == 6 else 0  # 0 switches the gyroscope off.
        self._units = accel_lsb, gyro_lsb
        self._fault = ""
        self._chip_id = -1
        self._retry_ms = 0
        self._missing_ms = 0
        self._unused = 0  # Samples that had been read, but not converted, when the fault came.
        self._frames = 0  # since _measured_from
        self._measure_at = 0  # in frames; 0 until the first have come
        self._measured_from = self._polled_at = ticks_ms()
        # When the FIFO was last emptied, and what _frames was then.
        self._drained_at = ticks_ms()
        self._drained_frames = 0
        self._timer: Any = None
        self._reading = False  # While it is set, the timer keeps off.
        self._postponed: Any = None  # an exception for read() to raise
        self._poll = self._take_frames  # Bound once, it is found sooner.

    def fill(self, samples: "array[int]", start: int, stop: int) -> bool:
        """Wait for the samples from index `start` up to `stop`.

        False means a gap: what `samples` holds is of no use, and the next call starts afresh.
        """
        try:
            while start < stop:
                sleep_ms(self.due_ms(stop - start))
                start = self.read(samples, start, stop)
        except FAILURES as error:
            self.recover(error)
            return False
        return True

    @micropython.native
    def read(self, samples: "array[int]", start: int, stop: int) -> int:
        """Write the samples that have come, from index `start` up to `stop` at most.

        Return the index reached. If it raises one of FAILURES, there is a gap: call recover().
        """
        self._reading = True
        if not self.running:
            self._start()
        elif not self._postponed and frames_wanted(self._state, stop - start) > 0:
            self._poll()
        reached = convert(self._held, start, self._state, samples, stop)
        self.number = self.number + reached - start & NUMBERS
        self._reading = False
        if reached < stop and self._postponed:
            raise self._postponed
        return reached

    def recover(self, error: Exception) -> None:
        """Take note of what read() raised. The next read() sets the chip up again."""
        fault = "I2C error %s" % error if isinstance(error, OSError) else str(error)
        if self.running:
            self.running = False
            self._fault = fault
            self._retry_ms = 0
            self._unused = self._resampler.pending(self._frames - self._drained_frames)
        else:
            self._console.error("SDA %d, SCL %d: %s" % (settings.SDA, settings.SCL, fault))
            self._retry_ms = _RETRY_MS
        self._polled_at = ticks_ms()
        self._count_missing(self._polled_at)

    @micropython.native
    def due_ms(self, count: int) -> int:
        """How long to wait before the next read(), when `count` samples are wanted."""
        if self.running:
            missing = frames_wanted(self._state, count)
            if missing <= 0 or self._imu.backlog or self._postponed:
                return 0
            if missing < self._poll_frames:
                wait = missing * self._frame_us // 1000 + 1
            else:
                wait = self._poll_ms
        else:
            wait = self._retry_ms
        wait -= ticks_diff(ticks_ms(), self._polled_at)
        return wait if wait > 0 else 0

    def read_ahead(self) -> None:
        """Have a timer empty the FIFO whenever other code keeps read() waiting too long.

        Call it before the first read(). A timer's callback runs between any two steps of Python
        code, and during sleeps and waits for the network.
        """
        from machine import Timer

        self._timer = Timer(settings.TIMER)

    def interrupt(self, cause: str) -> None:
        """Let go of the chip. The next reads give a gap and then set it up again."""
        self._postponed = SensorError(cause)

    def close(self) -> None:
        if self._timer:
            self._timer.deinit()

    @micropython.native
    def _take_frames(self) -> None:
        imu = self._imu
        self._polled_at = now = ticks_ms()
        count = self._poll_imu()
        if count:
            if not self._measure_at:
                self._resampler.prime(imu.buffer)
                self._measure_at = 1
            append(imu.buffer, self._held, self._state, count)
            self._frames = frames = self._frames + count
            if not imu.backlog:
                self._drained_at = now
                self._drained_frames = frames
                if frames >= self._measure_at:
                    self._measure(now)
        elif ticks_diff(now, self._drained_at) > _SILENCE_MS:
            # After a moment without power a chip answers, but has lost its settings.
            raise SensorError("no samples")

    def _on_timer(self, _: object) -> None:
        try:
            if self._reading or self._postponed or not self.running:
                return
            if ticks_diff(ticks_ms(), self._drained_at) > self._poll_ms:
                while frames_wanted(self._state, _EVERYTHING) > 0:
                    self._poll()
                    if not self._imu.backlog:
                        break
        except BaseException as error:  # MicroPython would print it and go on, Ctrl-C included.
            self._postponed = error

    def _measure(self, now: "Any") -> None:
        """Correct the rate once it fails to explain the count. An exact clock is left alone."""
        elapsed = ticks_diff(now, self._measured_from) or 1
        mhz = _scale(self._frames * 1000, 1000, elapsed)
        if abs(mhz - self.chip_mhz) > _SLACK // elapsed:
            if not self.nominal_mhz // 2 < mhz < self.nominal_mhz * 2:
                raise SensorError("sampling at %d Hz" % (mhz // 1000))
            self._set_rate(mhz)
            self._resampler.set_step(_scale(mhz, 0x10000 // 8, self._rate_hz * 1000 // 8))
        if elapsed > _MEASURE_MS:
            self._measured_from = now
            self._frames = self._drained_frames = 0
        # The longer it has been measured, the less there is to learn from another look.
        interval_ms = min(max(elapsed // 2, _FIRST_LOOK_MS), _LAST_LOOK_MS)
        self._measure_at = self._frames + self.nominal_mhz // 1000 * interval_ms // 1000 + 1

    def _set_rate(self, mhz: int) -> None:
        self.chip_mhz = mhz
        self._frame_us = 1_000_000_000 // mhz

    def _start(self) -> None:
        imu = settings.Driver(open_bus())
        imu.start(self._rate_hz, *self._ranges)
        if imu.id != self._chip_id:
            self._adopt(imu)  # This takes long enough to overflow a small FIFO, so start afresh.
            imu.start(self._rate_hz, *self._ranges)
        self._measured_from = self._polled_at = now = ticks_ms()
        self._count_missing(now)
        if self._fault:
            self._report_gap()
        self._imu: Imu = imu
        self._poll_imu: Any = imu.poll
        self._resampler.clear()
        self._frames = self._drained_frames = self._measure_at = self._missing_ms = 0
        self._postponed = None
        self.running = True

    def _adopt(self, imu: Imu) -> None:
        self._chip_id = imu.id
        gains = [self._units[0] / imu.accel_lsb] * 3
        if self._channels == 6:
            gains += [self._units[1] / imu.gyro_lsb] * 3
        spare = _AHEAD_FRAMES if self._timer else _SPARE_FRAMES
        self._resampler: Resampler = Resampler(imu, self._rate_hz, gains, settings.AXES, spare)
        self._state, self._held = self._resampler.state, self._resampler.frames
        self.nominal_mhz = round(imu.rate_hz * 1000)
        self._set_rate(self.nominal_mhz)
        self._poll_frames = min(imu.poll_frames, int(_LONGEST_WAIT_MS * imu.rate_hz / 1000))
        self._poll_ms = int(1000 * self._poll_frames / imu.rate_hz)
        if self._timer:
            # The FIFO then waits this much longer than usual at most.
            period = min(self._poll_ms // 4 + 1, _LONGEST_TICK_MS)
            self._timer.init(mode=self._timer.PERIODIC, period=period, callback=self._on_timer)

    def _count_missing(self, now: "Any") -> None:
        self._missing_ms += ticks_diff(now, self._drained_at)
        self._drained_at = now

    def _report_gap(self) -> None:
        """The samples that were due since the FIFO was last emptied are lost, as are any unused."""
        due = (self._missing_ms * self._rate_hz + 500) // 1000
        lost = max(0, due + self._unused)
        console = self._console
        console.begin(b"gap")
        console.number(b" sample=", self.number)
        console.number(b" lost=", lost)
        console.text(b" cause=", self._fault)
        console.end()
        self.number = self.number + lost & NUMBERS


def _scale(value: int, times: int, over: int) -> int:
    """`value * times // over`, by steps that stay within small integers."""
    return value // over * times + value % over * times // over
