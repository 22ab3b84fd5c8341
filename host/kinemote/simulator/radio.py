"""A board's Bluetooth stack, after MicroPython's bindings for NimBLE and BTstack.

Like them it protects nothing by itself: anyone may pair, and a notification goes to whoever is
connected, subscribed and encrypted or not.
"""

import errno
import json
import uuid
from collections import deque
from collections.abc import Callable
from enum import IntEnum
from typing import Any

from kinemote.simulator.device import Device, Reply
from kinemote.simulator.radio_connection import (
    DEFAULT_MTU,
    Characteristic,
    Connection,
    Irq,
    LinkSpeed,
)
lazy from kinemote.simulator.bench import Bench

_START_S = 1.0
_IDLE_TICK_S = 0.1
_ADVERTISEMENT_BYTES = 31
_FIRST_HANDLE = 10  # The stack's own services come before.
_PAIRING_SETTINGS = ("bond", "mitm", "io", "le_secure")
_NIMBLE_NOTIFICATIONS = 6  # Measured: each takes two of the stack's twelve buffers.
_QUEUED_ON_HEAP = 1


class Call(IntEnum):
    """What firmware/virtual/virtual_bluetooth.py asks for."""

    METHOD = 0
    NOTIFY = 1
    EVENT = 2


class Radio(Device):
    """A test plays the central through `connect`, and walks away by clearing `in_range`.

    `on_tick` is called at each connection event, or ten times a second while there is none.
    """

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.is_nimble = bench.board.ble == "nimble"  # Stock BTstack builds cannot pair.
        self.in_range = True
        self.on_tick: Callable[[], None] = lambda: None
        self.connection: Connection | None = None
        self._ticking = False
        self._events: deque[list[Any]] = deque()
        self.reset()

    def reset(self) -> None:
        if self.connection:
            self.connection.connected = False
        self.connection = None
        self.active = self.advertising = self.handling_events = False
        self.advertisement = self.scan_response = b""
        self.characteristics: dict[int, Characteristic] = {}
        self.settings: dict[str, Any] = {"mtu": 256}
        self._events.clear()

    @property
    def connectable(self) -> bool:
        return self.advertising and self.in_range

    def connect(self, speed: LinkSpeed | None = None) -> Connection:
        if not self.connectable:
            raise TimeoutError("The board is not advertising.")
        self.advertising = False
        self.connection = Connection(self, speed or LinkSpeed())
        self.raise_irq(Irq.CENTRAL_CONNECT, Connection.HANDLE, 0, None)
        if self.connection.mtu > DEFAULT_MTU:
            self.raise_irq(Irq.MTU_EXCHANGED, Connection.HANDLE, self.connection.mtu)
        return self.connection

    def raise_irq(self, event: Irq, *data: int | None) -> None:
        self._events.append([event, *data])
        self.handling_events = True
        self.bench.interrupt()

    def call(self, a: int, b: int, data: bytes, count: int) -> Reply:
        try:
            if a == Call.NOTIFY:
                return self._notify(b >> 8, b & 0xFF, data), b""
            answer = self._next_event() if a == Call.EVENT else self._run(*json.loads(data))
        except OSError as error:
            return -(error.errno or errno.EIO), b""
        text = json.dumps(answer).encode() if answer else b""
        return len(text), text.ljust(count)

    def _next_event(self) -> list[Any] | None:
        self.handling_events = bool(self._events)
        return self._events.popleft() if self._events else None

    def _run(self, method: str, arguments: list[Any]) -> dict[str, Any]:
        if method not in ("activate", "configure"):
            self._require_active()
        try:
            return {"value": getattr(self, f"_{method}")(*arguments)}
        except ValueError as error:
            return {"refused": str(error)}

    def _require_active(self) -> None:
        if not self.active:
            raise OSError(errno.ENODEV, "Bluetooth is not active")

    def _activate(self, on: bool | None) -> bool:
        if on is not None:
            self.reset()
        if on:
            self.bench.wait(_START_S)
            self.active = True
            if not self._ticking:
                self._tick()
        return self.active

    def _tick(self) -> None:
        self._ticking = self.active
        if self.connection:
            self.connection.exchange()
        self.on_tick()
        if self._ticking:
            wait_s = self.connection.speed.interval_s if self.connection else _IDLE_TICK_S
            self.bench.at(self.bench.now + wait_s, self._tick)

    def _configure(self, name: str, value: Any) -> None:
        if name in ("gap_name", "mtu", "addr_mode"):
            self._require_active()
        elif not (self.is_nimble and name in _PAIRING_SETTINGS):
            raise ValueError("unknown config param")
        self.settings[name] = value

    def _advertise(self, interval_us: int | None, data: str | None, response: str | None) -> None:
        self.advertising = False
        if any(len(bytes.fromhex(part or "")) > _ADVERTISEMENT_BYTES for part in (data, response)):
            raise OSError(errno.EINVAL, "the advertisement is too long")
        if data is not None:
            self.advertisement = bytes.fromhex(data)
        if response is not None:
            self.scan_response = bytes.fromhex(response)
        self.advertising = bool(interval_us)

    def _terminate(self, handle: int) -> bool:
        if self.connection and handle == Connection.HANDLE:
            self.connection.disconnect()
            return True
        return False

    def _register(self, services: list[Any]) -> list[list[int]]:
        if self.advertising or self.connection:
            raise OSError(errno.EBUSY, "services cannot change while they can be used")
        self.characteristics = {}
        handles: list[list[int]] = []
        for service, characteristics in services:
            handles.append([])
            for name, flags in characteristics:
                handle = _FIRST_HANDLE + 3 * len(self.characteristics)
                self.characteristics[handle] = Characteristic(_uuid(service), _uuid(name), flags)
                handles[-1].append(handle)
        return handles

    def _characteristic(self, handle: int) -> Characteristic:
        if handle not in self.characteristics:
            raise OSError(errno.EINVAL, "no such handle")
        return self.characteristics[handle]

    def _read_value(self, handle: int) -> str:
        return self._characteristic(handle).value.hex()

    def _write_value(self, handle: int, value: str) -> None:
        self._characteristic(handle).value = bytes.fromhex(value)

    def _notify(self, connection: int, handle: int, data: bytes) -> int:
        self._require_active()
        if not self.connection or connection != Connection.HANDLE:
            raise OSError(errno.ENOTCONN, "not connected")
        if self.is_nimble and self.connection.backlog >= _NIMBLE_NOTIFICATIONS:
            raise OSError(errno.ENOMEM, "no buffer is free")
        self.connection.send(handle, data)
        if not self.is_nimble and self.connection.backlog:
            return _QUEUED_ON_HEAP
        return 0


def _uuid(lowest_first: str) -> str:
    value = bytes.fromhex(lowest_first)[::-1]
    if len(value) == 2:
        return f"0000{value.hex()}-0000-1000-8000-00805f9b34fb"
    return str(uuid.UUID(bytes=value))
