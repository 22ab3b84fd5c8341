"""What ST's LSM6DS3 and LSM6DSOX share."""

from time import sleep_ms

from micropython import const

from .imu import Imu, slowest

_CTRL1_XL = const(0x10)
_CTRL2_G = const(0x11)
_CTRL3_C = const(0x12)

_RATES = (12.5, 26, 52, 104, 208)


class Lsm6(Imu):
    ADDRESSES = (0x6A, 0x6B)
    ID_REGISTER = 0x0F
    gyro_at = 0
    accel_at = 6

    def reset(self) -> None:
        self.put(_CTRL3_C, 0x01)
        sleep_ms(20)
        self.put(_CTRL3_C, 0x44)  # block data update, address increment

    def switch_on(self, rate_hz: int, accel_g: int, gyro_dps: int, accel_filter: int = 0) -> int:
        """Start both sensors and let them settle. Return the code of their rate."""
        code = 1 + slowest(_RATES, rate_hz)
        self.rate_hz = _RATES[code - 1]
        self.accel_lsb = 1000 / (0.0305 * accel_g)
        self.gyro_lsb = 1000 / (0.035 * gyro_dps)
        self.put(_CTRL1_XL, code << 4 | (2, 16, 4, 8).index(accel_g) << 2 | accel_filter)
        self.put(_CTRL2_G, code << 4 | (250, 500, 1000, 2000).index(gyro_dps) << 2)
        sleep_ms(100 + int(5000 / self.rate_hz))
        return code
