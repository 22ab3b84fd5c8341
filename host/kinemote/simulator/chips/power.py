"""The chips that power a board and its backlight."""

from typing import ClassVar

from kinemote.simulator.chips.chip import bits
from kinemote.simulator.device import Device
lazy from kinemote.simulator.bench import Bench

_CHARGE_MA = (100, 190, 280, 360, 450, 550, 630, 700, 780, 880, 960, 1000, 1080, 1160, 1240, 1320)
_LP5562_STARTUP_S = 500e-6


class _RegisterFile(Device):
    defaults: ClassVar[dict[int, int]] = {}

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.registers = bytearray(self.defaults.get(register, 0) for register in range(256))

    def i2c_read(self, register: int, count: int) -> bytes:
        return bytes(self.registers[register : register + count]).ljust(count, b"\0")

    def i2c_write(self, data: bytes) -> None:
        if len(data) > 1:
            self.registers[data[0]] = data[1]


class Axp192(_RegisterFile):
    """X-Powers' AXP192, as an M5StickC has it: DCDC1 feeds the processor, LDO2 the backlight and
    LDO3 the panel. It keeps its settings while the battery lasts, so this one starts as badly as
    an earlier program could have left it, with the backlight on and the panel off.
    """

    address = 0x34
    defaults: ClassVar = {0x03: 0x03, 0x12: 0x47, 0x28: 0xCF, 0x33: 0xC8}

    @property
    def charge_ma(self) -> int:
        return _CHARGE_MA[bits(self.registers[0x33], 3, 0)] if self.registers[0x33] & 0x80 else 0

    @property
    def charge_volts(self) -> float:
        return (4.1, 4.15, 4.2, 4.36)[bits(self.registers[0x33], 6, 5)]

    @property
    def powers_processor(self) -> bool:
        return bool(self.registers[0x12] & 0x01)

    @property
    def powers_panel(self) -> bool:
        """The panel needs 2.5 V."""
        return bool(self.registers[0x12] & 0x08) and _ldo_mv(self.registers[0x28] & 0x0F) >= 2500

    @property
    def lit(self) -> bool:
        """The backlight's LEDs need about 2.5 V."""
        return bool(self.registers[0x12] & 0x04) and _ldo_mv(self.registers[0x28] >> 4) >= 2500


class Lp5562(_RegisterFile):
    """TI's LP5562, whose white channel is an AtomS3R's backlight."""

    address = 0x30
    defaults: ClassVar = {0x0F: 0xAF, 0x70: 0x39}
    _ready_at = 0.0

    @property
    def lit(self) -> bool:
        running = self.registers[0x00] & 0x40 and self.registers[0x08] & 0x01
        follows_its_register = bits(self.registers[0x70], 7, 6) == 0
        return bool(running and follows_its_register and self.registers[0x0E])

    def i2c_write(self, data: bytes) -> None:
        if self.bench.now < self._ready_at:
            return
        was_enabled = self.registers[0x00] & 0x40
        super().i2c_write(data)
        if self.registers[0x00] & 0x40 and not was_enabled:
            self._ready_at = self.bench.now + _LP5562_STARTUP_S


def _ldo_mv(code: int) -> int:
    return 1800 + 100 * code
