"""Samples over the serial port, for `record` and `doctor`."""

from micropython import const

from .controls import hold_power
from .lines import Console
from .resampler import zeros
from .sampler import Sampler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_BLOCK = const(5)


def run(sensor: "dict[str, Any]") -> None:
    hold_power()
    console = Console(512)
    sampler = Sampler(console, **sensor)
    block = zeros("h", _BLOCK * sensor["channels"])
    while True:
        if sampler.fill(block, 0, _BLOCK):
            console.begin(b"samples")
            console.number(b" sample=", sampler.number - _BLOCK)
            console.number(b" chip_mhz=", sampler.chip_mhz)
            console.number(b" nominal_mhz=", sampler.nominal_mhz)
            for at in range(len(block)):
                console.number(b"," if at else b" counts=[", block[at])
            console.add(b"]")
            console.end()
