"""A central's connection to a simulated board: what it may do, and how fast data flows."""

import itertools
import math
from collections import deque
from dataclasses import dataclass
from enum import IntEnum, IntFlag

lazy from kinemote.simulator.radio import Radio

DEFAULT_MTU = 23
CONTROLLER_PACKETS = 8

_ATT_HEADER = 3
_L2CAP_HEADER = 4
_PACKET_BYTES = 27  # Without the longer packets of Bluetooth 4.2, which neither end need have.
_WRITE_BYTES = 20  # MicroPython cuts a longer write short, and reports success.
_SUPERVISION_S = 4.0
_PEER_SECRET = 2


class Irq(IntEnum):
    CENTRAL_CONNECT = 1
    CENTRAL_DISCONNECT = 2
    GATTS_WRITE = 3
    GATTS_READ_REQUEST = 4
    MTU_EXCHANGED = 21
    ENCRYPTION_UPDATE = 28
    GET_SECRET = 29


class Flag(IntFlag):
    READ = 0x0002
    WRITE_NO_RESPONSE = 0x0004
    WRITE = 0x0008
    NOTIFY = 0x0010
    READ_ENCRYPTED = 0x0200
    READ_AUTHENTICATED = 0x0400
    WRITE_ENCRYPTED = 0x1000
    WRITE_AUTHENTICATED = 0x2000


class AttError(Exception):
    """A refusal, with its code in the Attribute Protocol."""

    READ_NOT_PERMITTED = 0x02
    WRITE_NOT_PERMITTED = 0x03
    INSUFFICIENT_AUTHENTICATION = 0x05


@dataclass
class Characteristic:
    service: str
    uuid: str
    flags: int
    value: bytes = b""


@dataclass
class LinkSpeed:
    """What the central allows. The defaults carry 3.4 KB a second."""

    mtu: int = 185
    interval_s: float = 0.045
    packets_per_event: int = 6


class Connection:
    """`received` is all that the board has notified. `overheard` is what crossed unencrypted."""

    HANDLE = 1  # Stacks give a departed listener's handle to the next.

    def __init__(self, radio: Radio, speed: LinkSpeed) -> None:
        self.speed = speed
        self.mtu: int = min(speed.mtu, radio.settings["mtu"])
        self.connected = True
        self.encrypted = False
        self.outbox: deque[tuple[int, bytes]] = deque()
        self.received: list[tuple[int, bytes]] = []
        self.overheard = bytearray()
        self._radio = radio
        self._carried = 0  # of the outbox's first notification, that have been sent
        self._heard_at = radio.bench.now

    @property
    def backlog(self) -> int:
        """How many notifications the stack holds, because the controller has no room for them."""
        ends = itertools.accumulate(_packets(data) for _, data in self.outbox)
        return sum(end - self._carried > CONTROLLER_PACKETS for end in ends)

    def pair(self, key_size: int = 16) -> None:
        """Pair by Just Works, which asks nothing of anybody."""
        self._require_connected()
        if not self._radio.is_nimble:
            raise ConnectionError("The board does not support pairing.")
        self.encrypted = True
        self._radio.raise_irq(Irq.GET_SECRET, _PEER_SECRET, 0, None)
        bonded = int(self._radio.settings.get("bond", False))
        self._radio.raise_irq(Irq.ENCRYPTION_UPDATE, self.HANDLE, 1, 0, bonded, key_size)

    def read(self, handle: int) -> bytes:
        self._require_connected()
        characteristic = self._radio.characteristics[handle]
        if not characteristic.flags & Flag.READ:
            raise AttError(AttError.READ_NOT_PERMITTED)
        self._check_security(characteristic, Flag.READ_ENCRYPTED, Flag.READ_AUTHENTICATED)
        self._radio.raise_irq(Irq.GATTS_READ_REQUEST, self.HANDLE, handle)
        self._cross(characteristic.value)
        return characteristic.value

    def write(self, handle: int, data: bytes) -> None:
        self._require_connected()
        self._cross(data)  # A write that is refused has been on the air all the same.
        characteristic = self._radio.characteristics[handle]
        if not characteristic.flags & (Flag.WRITE | Flag.WRITE_NO_RESPONSE):
            raise AttError(AttError.WRITE_NOT_PERMITTED)
        self._check_security(characteristic, Flag.WRITE_ENCRYPTED, Flag.WRITE_AUTHENTICATED)
        characteristic.value = data[:_WRITE_BYTES]
        self._radio.raise_irq(Irq.GATTS_WRITE, self.HANDLE, handle)

    def disconnect(self) -> None:
        if self.connected:
            self.connected = False
            self._radio.connection = None
            # BTstack goes back to advertising by itself, before the firmware has had its turn.
            self._radio.advertising = not self._radio.is_nimble
            self._radio.raise_irq(Irq.CENTRAL_DISCONNECT, self.HANDLE, 0, None)

    def send(self, handle: int, data: bytes) -> None:
        """Queue a notification. What exceeds the MTU is cut off without a word."""
        self.outbox.append((handle, data[: self.mtu - _ATT_HEADER]))

    def exchange(self) -> None:
        """Carry one connection event's packets."""
        now = self._radio.bench.now
        if not self._radio.in_range:
            if now - self._heard_at > _SUPERVISION_S:
                self.disconnect()
            return
        self._heard_at = now
        self._carried += self.speed.packets_per_event
        while self.outbox:
            data = self.outbox[0][1]
            needed = _packets(data)
            if needed > self._carried:
                return
            self._carried -= needed
            self._cross(data)
            self.received.append(self.outbox.popleft())
        self._carried = 0

    def _cross(self, data: bytes) -> None:
        if not self.encrypted:
            self.overheard += data

    def _require_connected(self) -> None:
        if not self.connected:
            raise ConnectionError("Not connected.")

    def _check_security(self, target: Characteristic, encrypted: Flag, authenticated: Flag) -> None:
        if target.flags & authenticated or (target.flags & encrypted and not self.encrypted):
            raise AttError(AttError.INSUFFICIENT_AUTHENTICATION)


def _packets(notification: bytes) -> int:
    return math.ceil((len(notification) + _ATT_HEADER + _L2CAP_HEADER) / _PACKET_BYTES)
