"""ST LSM6DS3 and LSM6DS3TR-C: a FIFO of untagged 16-bit words."""

from time import sleep_ms

from micropython import const

from .imu import SensorError, overflow
from .imu_lsm6 import Lsm6

_FIFO_CTRL3 = const(0x08)
_FIFO_CTRL5 = const(0x0A)
_CTRL4_C = const(0x13)
_FIFO_STATUS1 = const(0x3A)
_FIFO_DATA_OUT_L = const(0x3E)

_LSM6DS3 = const(0x69)


class Driver(Lsm6):
    NAME = "LSM6DS3"
    IDS = (_LSM6DS3, 0x6A)
    poll_frames = 60

    def start(self, rate_hz: int, accel_g: int, gyro_dps: int) -> None:
        self._status = bytearray(4)
        self.reserve(self.frame)
        self.reset()
        analog_filter = 0
        if self.id == _LSM6DS3:
            self.put(_CTRL4_C, 0x80)  # Obey the choice of analog filter: 100 or 50 Hz.
            analog_filter = 2 if rate_hz > 110 else 3
        code = self.switch_on(rate_hz, accel_g, gyro_dps, analog_filter)
        self.put(_FIFO_CTRL3, 0x09)  # both sensors, every sample
        self.put(_FIFO_CTRL5, code << 3 | 0x06)  # continuous
        sleep_ms(int(1200 / self.rate_hz) + 1)
        self.poll()  # The first sample after a change of mode is not to be trusted.

    def poll(self) -> int:
        status = self._status
        self.i2c.readfrom_mem_into(self.address, _FIFO_STATUS1, status)
        if status[1] & 0x60:  # Overrun or full, when the count wraps to 0.
            raise overflow()
        if status[2] or status[3] & 0x03:
            raise SensorError("FIFO out of step")
        words = (status[1] & (0x0F if self.id == _LSM6DS3 else 0x07)) << 8 | status[0]
        return self.burst(_FIFO_DATA_OUT_L, words // 6)
