"""Which devices each simulated board carries."""

from kinemote.simulator.chips.power import Axp192, Lp5562
from kinemote.simulator.device import Device
from kinemote.simulator.panel import Panel
from kinemote.simulator.radio import Radio
lazy from kinemote.simulator.bench import Bench


def fitted(bench: Bench) -> list[Device]:
    """The devices of `bench.board`, besides its IMU."""
    devices: list[Device] = []
    screen = bench.board.screen
    backlight = screen and screen.backlight
    if "axp192" in (bench.board.power_chip, backlight):
        devices.append(Axp192(bench))
    if backlight == "lp5562":
        devices.append(Lp5562(bench))
    if screen:
        devices.append(Panel(bench, screen))
    if bench.board.ble:
        devices.append(Radio(bench))
    return devices
