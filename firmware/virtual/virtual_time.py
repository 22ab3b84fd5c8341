"""Stands in for `time`. Sleeps and ticks_ms() follow the host's clock. The rest is real."""

import time as _real
from time import *  # noqa: F403

from micropython import const
from virtual_hardware import ask, ticks_ms  # noqa: F401

_SLEEP = const(0)
_MASK = const(0x3FFFFFFF)  # Ticks wrap as on a board.
_HALF = const(0x20000000)


def sleep_ms(ms: int) -> None:
    ask(_SLEEP, ms)


def sleep(seconds: float) -> None:
    ask(_SLEEP, int(1000 * seconds))


def sleep_us(us: int) -> None:
    ask(_SLEEP, us // 1000)


def ticks_us() -> int:
    return _real.ticks_us() & _MASK


def ticks_add(ticks: int, delta: int) -> int:
    return ticks + delta & _MASK


def ticks_diff(later: int, earlier: int) -> int:
    return ((later - earlier & _MASK) ^ _HALF) - _HALF
