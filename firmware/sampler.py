"""Numbered samples at a steady rate, from a sensor that has its own clock and may fail."""

from array import array
from time import sleep_ms, ticks_diff, ticks_ms

from machine import I2C, Pin
from micropython import const

from . import settings
from .imu import Imu, SensorError
from .lines import Console
from .resampler import Resampler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_RETRY_MS = const(1000)
_SILENCE_MS = const(400)
_MEASURE_MS = const(600_000)
_SLACK = const(2_000_000)  # Two frames, in millihertz times milliseconds.
_NUMBERS = const(0x1FFFFFFF)  # Sample numbers wrap while they are still small integers.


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
        self._ranges = accel_g, gyro_dps
        self._units = accel_lsb, gyro_lsb
        self._fault = ""
        self._chip_id = -1
        self._missing_ms = 0
        self._unused = 0  # Samples that had been read, but not converted, when the fault came.
        self._frames = 0  # since _measured_from
        self._measured_from = ticks_ms()
        self._measure_at = 0
        # When the FIFO was last emptied, and what _frames was then.
        self._drained_at = ticks_ms()
        self._drained_frames = 0

    def fill(self, samples: "array[int]", start: int, stop: int) -> bool:
        """Wait for the samples from index `start` up to `stop`.

        False means a gap: what `samples` holds is of no use, and the next call starts afresh.
        """
        try:
            if not self.running:
                self._start()
            imu, resampler = self._imu, self._resampler
            away_ms = ticks_diff(ticks_ms(), self._drained_at)  # The FIFO has been filling since.
            while True:
                reached = resampler.convert(samples, start, stop)
                self.number = self.number + reached - start & _NUMBERS
                start = reached
                if start == stop:
                    return True
                if not imu.backlog:
                    due_ms = (stop - start) * 1000 // self._rate_hz + 1
                    due_ms = (due_ms if due_ms < self._poll_ms else self._poll_ms) - away_ms
                    sleep_ms(due_ms if due_ms > 0 else 0)
                away_ms = 0
                now = ticks_ms()
                count = imu.poll()
                if count:
                    resampler.push(imu.buffer, count)
                    self._frames = frames = self._frames + count
                    if not imu.backlog:
                        self._drained_at = now
                        self._drained_frames = frames
                        if frames >= self._measure_at:
                            self._measure(now)
                elif ticks_diff(now, self._drained_at) > _SILENCE_MS:
                    # After a moment without power a chip answers, but has lost its settings.
                    raise SensorError("no samples")
        except OSError as error:
            self._fail("I2C error %s" % error)
        except SensorError as error:
            self._fail(str(error))
        return False

    def _measure(self, now: "Any") -> None:
        """Correct the rate once it fails to explain the count. An exact clock is left alone."""
        elapsed = ticks_diff(now, self._measured_from) or 1
        mhz = _scale(self._frames * 1000, 1000, elapsed)
        if abs(mhz - self.chip_mhz) > _SLACK // elapsed:
            if not self.nominal_mhz // 2 < mhz < self.nominal_mhz * 2:
                raise SensorError("sampling at %d Hz" % (mhz // 1000))
            self.chip_mhz = mhz
            self._resampler.step = _scale(mhz, 0x10000 // 8, self._rate_hz * 1000 // 8)
        if elapsed > _MEASURE_MS:
            self._measured_from = now
            self._frames = self._drained_frames = 0
        self._measure_at = self._frames + self.nominal_mhz // (2500 if elapsed < 5000 else 500)

    def _start(self) -> None:
        imu = settings.Driver(_open_bus())
        imu.start(self._rate_hz, *self._ranges)
        if imu.id != self._chip_id:
            self._adopt(imu)  # This takes long enough to overflow a small FIFO, so start afresh.
            imu.start(self._rate_hz, *self._ranges)
        now = ticks_ms()
        self._count_missing(now)
        if self._fault:
            self._report_gap()
        self._imu: Imu = imu
        self._resampler.clear()
        self._measured_from = now
        self._frames = self._drained_frames = self._measure_at = self._missing_ms = 0
        self.running = True

    def _adopt(self, imu: Imu) -> None:
        self._chip_id = imu.id
        gains = [self._units[0] / imu.accel_lsb] * 3
        if self._channels == 6:
            gains += [self._units[1] / imu.gyro_lsb] * 3
        self._resampler: Resampler = Resampler(imu, self._rate_hz, gains, settings.AXES)
        self.chip_mhz = self.nominal_mhz = round(imu.rate_hz * 1000)
        self._poll_ms = min(int(1000 * imu.poll_frames / imu.rate_hz), 1000)

    def _fail(self, fault: str) -> None:
        if self.running:
            self.running = False
            self._fault = fault
            self._unused = self._resampler.pending(self._frames - self._drained_frames)
        else:
            self._console.error("SDA %d, SCL %d: %s" % (settings.SDA, settings.SCL, fault))
            sleep_ms(_RETRY_MS)
        self._count_missing(ticks_ms())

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
        self.number = self.number + lost & _NUMBERS


def _scale(value: int, times: int, over: int) -> int:
    """`value * times // over`, by steps that stay within small integers."""
    return value // over * times + value % over * times // over


def _open_bus() -> I2C:
    # A chip cut off in the middle of a read holds SDA low until it has clocked out its byte.
    sda = Pin(settings.SDA, Pin.IN, Pin.PULL_UP)
    scl = Pin(settings.SCL, Pin.OPEN_DRAIN, Pin.PULL_UP, value=1)
    for level in (0, 1) * 9:
        if level == 0 and sda.value():
            break
        scl.value(level)
        sleep_ms(1)
    return I2C(settings.BUS, sda=sda, scl=scl, freq=400_000)
