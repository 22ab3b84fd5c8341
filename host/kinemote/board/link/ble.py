"""A board's lines over Bluetooth, through bleak. firmware/ble.py is the other end."""

import asyncio
import contextlib
import queue
import threading
from collections.abc import Coroutine
from typing import Any

from kinemote.board.link.ble_keys import Identity, known, virtual_radios
from kinemote.support.errors import KinemoteError
lazy from kinemote.board.link.ble_virtual import VirtualClient, VirtualScanner

try:
    from bleak import BleakClient, BleakScanner
    from bleak.exc import BleakError
except ImportError as error:
    raise KinemoteError(
        'Bluetooth needs the bleak library. Install it with: pip install "kinemote[ble]"'
    ) from error

RX = "6e400002-b5a3-f393-e0a9-e50e24dcca9e"
TX = "6e400003-b5a3-f393-e0a9-e50e24dcca9e"
SCAN_S = 5.0

_OTHERS_S = 1.0  # How long to go on scanning for a second board that is known.
_CONNECT_S = 30.0
_REQUEST_S = 10.0
_TAKE_S = 0.02
_RECEIPT_BYTES = 512
_LISTEN = b"listen"
_FAILURES = (BleakError, OSError, EOFError)
_SET_UP = "Plug it in and run kinemote flash --ble, with a model or, just to record, without."


class BleChannel:
    """The bytes from one board. `name` is its Bluetooth name, or the port it was flashed on.

    Without a name, it is the one board in range that this computer has a key for.
    """

    def __init__(self, name: str | None = None) -> None:
        candidates = _candidates(name)
        self._arrived: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._client: BleakClient | None = None
        self._request: bytes | None = None
        self._admitted = False
        self._tasks: set[asyncio.Task[Any]] = set()
        self._unconfirmed = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            self._run(self._open(candidates))
        except BaseException:
            self.close()
            raise

    def take(self) -> bytes:
        """What has arrived. If nothing has, wait a moment. Raises OSError once disconnected."""
        if self._request is None:
            self._ask_for(_LISTEN)
        try:
            data = self._arrived.get(timeout=_TAKE_S)
        except queue.Empty:
            return b""
        if data is None:
            self._arrived.put(None)
            raise ConnectionError(f"{self.name} has disconnected")
        return data

    def request_samples(self, rate_hz: int) -> None:
        """Ask for samples in place of predictions, until the channel closes."""
        self._ask_for(b"record %d" % rate_hz)

    def close(self) -> None:
        if self._loop.is_closed():
            return
        try:
            self._run(self._leave())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _ask_for(self, request: bytes) -> None:
        self._request = request
        try:
            self._run(self._write(request))
        except _FAILURES:
            self._arrived.put(None)

    def _run[Result](self, work: Coroutine[Any, Any, Result]) -> Result:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _open(self, candidates: dict[str, Identity]) -> None:
        self._track(asyncio.current_task())
        self._identity, device, options = await _find(candidates)
        self.name = self._identity.name
        self._client = client = BleakClient(
            device,
            lambda _: self._arrived.put(None) if self._admitted else None,
            timeout=_CONNECT_S,
            pair=self._identity.encrypted,
            **options,
        )
        try:
            async with asyncio.timeout(_CONNECT_S):
                await client.connect()
                # The board allows this read only on an encrypted link, so the key follows on one.
                # It is also what makes macOS pair.
                await client.read_gatt_char(TX)
                await self._write(self._identity.key.encode())
                self._admitted = await client.read_gatt_char(TX) == b"ok"
                await client.start_notify(TX, self._on_notification)
        except _FAILURES as error:
            raise KinemoteError(
                f"Cannot connect to {self.name}: {_cause(error)}. Move closer and try again, and "
                "accept if the system asks to pair."
            ) from error
        if not self._admitted:
            raise KinemoteError(f"{self.name} does not accept this computer's key. {_SET_UP}")

    async def _write(self, message: bytes, *, response: bool = True) -> None:
        assert self._client
        async with asyncio.timeout(_REQUEST_S):
            await self._client.write_gatt_char(RX, message, response)

    def _on_notification(self, _: object, data: bytearray) -> None:
        self._arrived.put(bytes(data))
        if self._identity.encrypted:
            return
        # The stack that cannot encrypt cannot tell a slow link either, so it is sent receipts.
        self._unconfirmed += len(data)
        if self._unconfirmed >= _RECEIPT_BYTES:
            self._unconfirmed -= _RECEIPT_BYTES
            self._track(asyncio.create_task(self._send_receipt()))

    async def _send_receipt(self) -> None:
        with contextlib.suppress(*_FAILURES):
            await self._write(b"+", response=False)

    def _track(self, task: asyncio.Task[Any] | None) -> None:
        assert task
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _leave(self) -> None:
        # After Ctrl-C, a scan or a connection may still be under way.
        unfinished = list(self._tasks)
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        if not (client := self._client):
            return
        if self._request not in (None, _LISTEN):
            with contextlib.suppress(*_FAILURES):
                await self._write(_LISTEN)  # or the board would wait for this recorder to return
        with contextlib.suppress(*_FAILURES):
            await asyncio.wait_for(client.disconnect(), _REQUEST_S)
        # The board keeps no bond, so a system that remembered one could not connect again.
        # macOS has no way to unpair.
        if self._identity.encrypted:
            with contextlib.suppress(*_FAILURES, NotImplementedError):
                await asyncio.wait_for(client.unpair(), _REQUEST_S)


def _candidates(name: str | None) -> dict[str, Identity]:
    identities = known()
    if not identities:
        raise KinemoteError(f"This computer has the key of no Bluetooth board. {_SET_UP}")
    chosen = {
        identity.name: identity
        for identity in identities
        if name is None or name.upper() == identity.name.upper() or name == identity.port
    }
    if not chosen:
        names = ", ".join(identity.name for identity in identities)
        raise KinemoteError(f"This computer has keys for {names}, but not for {name}. {_SET_UP}")
    return chosen


async def _find(candidates: dict[str, Identity]) -> tuple[Identity, Any, dict[str, Any]]:
    """The one candidate in range, bleak's device for it, and the options for its client."""
    scanner_options: dict[str, Any] = {}
    client_options: dict[str, Any] = {}
    if virtual := bool(virtual_radios()):
        scanner_options, client_options = {"backend": VirtualScanner}, {"backend": VirtualClient}
    found: dict[str, Any] = {}
    strangers: set[str] = set()
    first = asyncio.Event()

    def heard(device: Any, advertisement: Any) -> None:
        name = advertisement.local_name or ""
        if name in candidates:
            found[name] = device
            first.set()
        elif name.startswith("Kinemote-"):
            strangers.add(name)

    try:
        async with BleakScanner(heard, **scanner_options):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(first.wait(), SCAN_S)
            if found and len(candidates) > 1:
                await asyncio.sleep(_OTHERS_S)
    except _FAILURES as error:
        raise KinemoteError(
            f"This computer cannot scan for Bluetooth boards: {_cause(error)}. Check that it has "
            "an adapter, that Bluetooth is on, and that this terminal is allowed to use it."
        ) from error
    if len(found) > 1:
        raise KinemoteError(f"{' and '.join(sorted(found))} are in range. Choose with --port.")
    if not found:
        wanted = next(iter(candidates)) if len(candidates) == 1 else "a board of this computer's"
        others = f" Others in range: {', '.join(sorted(strangers))}." if strangers else ""
        where = "among the virtual boards that are running" if virtual else "on Bluetooth"
        raise KinemoteError(
            f"Cannot find {wanted} {where}.{others} Check that it is on and near, that nothing "
            "else is connected to it, that it is not armed to record, and that it was last "
            "flashed here, with --ble."
        )
    name, device = found.popitem()
    return candidates[name], device, client_options


def _cause(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return "it did not answer"
    texts = [part for part in error.args if isinstance(part, str)]
    return " ".join(texts).rstrip(".") or type(error).__name__
