"""QST QMI8658A and QMI8658C."""

from time import sleep_ms

from micropython import const

from .imu import BURST, Imu, SensorError, overflow, slowest

_CTRL1 = const(0x02)
_CTRL2 = const(0x03)
_CTRL3 = const(0x04)
_CTRL5 = const(0x06)
_CTRL7 = const(0x08)
_CTRL8 = const(0x09)
_CTRL9 = const(0x0A)
_FIFO_CTRL = const(0x14)
_FIFO_SMPL_CNT = const(0x15)
_FIFO_STATUS = const(0x16)
_FIFO_DATA = const(0x17)
_STATUSINT = const(0x2D)
_RESET = const(0x60)

_RST_FIFO = const(0x04)
_REQ_FIFO = const(0x05)
_STREAM_128 = const(0x0E)
_FRAME_US = const(270)  # on a 400 kHz bus

_RATES = (28.025, 56.05, 112.1, 224.2)


class Driver(Imu):
    NAME = "QMI8658"
    ADDRESSES = (0x6B, 0x6A)
    ID_REGISTER = 0x00
    IDS = (0x05,)

    def start(self, rate_hz: int, accel_g: int, gyro_dps: int) -> None:
        step = slowest(_RATES, rate_hz)
        gyro_code = (250, 500, 1000, 2000).index(gyro_dps)
        self.rate_hz = _RATES[step]
        self.accel_lsb = 32768 / accel_g
        self.gyro_lsb = 128 >> gyro_code
        self._period_ms = int(1000 / self.rate_hz) + 1
        most = min(BURST, int(450_000 / self.rate_hz) // _FRAME_US)
        self.poll_frames = most - 2
        self.reserve(self.frame, most)

        self.put(_RESET, 0xB0)
        sleep_ms(20)
        self.put(_CTRL1, 0x00)  # No address increment: a burst stays on the FIFO's register.
        self.put(_CTRL8, 0x80)  # Commands are acknowledged in STATUSINT.
        self.put(_CTRL2, (2, 4, 8, 16).index(accel_g) << 4 | 8 - step)
        self.put(_CTRL3, 4 + gyro_code << 4 | 8 - step)
        self.put(_CTRL5, 0x00)  # Unfiltered, the bandwidth is 27.5% of the rate; filtered, 13%.
        self.put(_FIFO_CTRL, _STREAM_128)
        self.put(_CTRL7, 0x03)
        sleep_ms(160 + 4 * self._period_ms)
        self._command(_RST_FIFO)

    def poll(self) -> int:
        # The FIFO takes nothing in while it is being read. So wait for a sample to land, and read
        # no more than takes half the time until the next.
        before = self.get(_FIFO_SMPL_CNT)
        for _ in range(self._period_ms + 1):
            sleep_ms(1)
            if self.get(_FIFO_SMPL_CNT) != before:
                break
        status = self.get(_FIFO_STATUS)
        if status & 0xA0:  # full or overflowed
            raise overflow()
        words = (status & 0x03) << 8 | self.get(_FIFO_SMPL_CNT)
        try:
            self._command(_REQ_FIFO)
            return self.burst(_FIFO_DATA, words // 6)
        finally:
            self.put(_FIFO_CTRL, _STREAM_128)  # Leave read mode.

    def _command(self, command: int) -> None:
        self.put(_CTRL9, command)
        self._await_done(0x80)
        self.put(_CTRL9, 0x00)
        self._await_done(0x00)

    def _await_done(self, state: int) -> None:
        for _ in range(200):
            if self.get(_STATUSINT) & 0x80 == state:
                return
        raise SensorError("QMI8658 command timed out")
