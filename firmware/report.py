"""What the model finds in each window, as serial lines, log entries and callbacks."""

import kinemote_model as model
import micropython
from kinemote_model import COUNTED, EVENTS
from micropython import const

from . import settings
from .lines import Console
from .log import Log
from .parts import Parts
from .sampler import NUMBERS, Sampler
from .status import print_status

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_STATUS_EVERY = const(4)  # activity lines
_NOTHING = const(-2)
_ACTIVITY = const(b" activity label=$ confidence=% sample=%")
_FAULTS = ("", "stuck", "saturated")
_QUOTED_FAULTS = (b"", b'"stuck"', b'"saturated"')
_QUOTED = settings.QUOTED_LABELS
_WINDOWS_BETWEEN_LINES = settings.WINDOWS_PER_LINE - 1
_NAMES = tuple(model.LABELS) + ("unknown",)


class Reporter:
    """Greets at once. `create_task` starts a callback that is a coroutine, or is None."""

    def __init__(
        self,
        console: Console,
        sampler: Sampler,
        parts: Parts,
        callbacks: "dict[str, Callable[[str, int], Any]]",
        create_task: "Any",
    ) -> None:
        def listeners(name: str) -> "tuple[Any, ...]":
            if name not in callbacks:
                return parts.hooks(name)
            return parts.hooks(name) + (_guarded(name, callbacks[name], console, create_task),)

        console.begin(b"hello")
        console.add(settings.HELLO)
        console.end()
        self._console = console
        self._sampler = sampler
        self._parts_on_change = parts.hooks("on_change")
        self._on_fault = parts.hooks("on_fault")
        self._on_change = listeners("on_change")
        self._on_window = listeners("on_window")
        self._on_event = listeners("on_event")
        self._on_count = listeners("on_count")
        self._on_set = listeners("on_set")
        self._log = Log(console, 128 + max(len(label) for label in _QUOTED), model.RATE_HZ)
        self._send, self._note = console.send, self._log.note  # Bound once, they are found sooner.
        self._index = _NOTHING
        self._fault = 0
        self._sample = 0  # where the latest window ended
        self._until_activity = 0
        self._until_status = 0
        self._set_label = -1  # of the set that is open
        self._set_count = 0

    @micropython.native
    def window(self, samples: object, index: int) -> None:
        """Report the model's decision on these samples. Lines go out before callbacks run."""
        self._sample = sample = self._sampler.number
        fault = model.fault() if index < 0 else 0  # A fault makes the decision unknown.
        if self._until_activity:
            self._until_activity -= 1
        else:
            self._until_activity = _WINDOWS_BETWEEN_LINES
            until_status = self._until_status
            if not until_status:
                until_status = _STATUS_EVERY
                print_status(self._console, self._sampler.chip_mhz, samples)
            self._until_status = until_status - 1
            if fault:
                self._report_fault(fault)
            else:
                label = _QUOTED[index]
                # An event has an entry of its own if it fires, and no time is spent doing it.
                self._note(sample, _QUOTED[-1] if EVENTS and index in EVENTS else label)
                self._send(_ACTIVITY, label, model.confidence(), sample)
        if EVENTS and model.event() >= 0:
            self._report_event()
        if COUNTED and (model.set_label() >= 0 or self._set_label >= 0):
            self._follow_set()
        if index != self._index or fault != self._fault:
            self._report_change(index, fault)
        if self._on_window:
            _call(self._on_window, index, model.confidence())

    def gap(self) -> None:
        """Samples were lost. Call this before the model is reset."""
        if self._set_label >= 0:
            self._end_set()
        self._note(self._sample, b"")
        self._until_activity = 0

    def close(self) -> None:
        self._on_set = ()
        self.gap()
        self._log.close()

    def _report_fault(self, fault: int) -> None:
        self._note(self._sample, _QUOTED_FAULTS[fault], True)
        self._send(b" fault cause=$ sample=%", _QUOTED_FAULTS[fault], self._sample)

    def _report_change(self, index: int, fault: int) -> None:
        if index != self._index:
            _call(self._on_change, index, model.confidence())
        elif not fault:
            _call(self._parts_on_change, index, model.confidence())
        if fault:
            for on_fault in self._on_fault:
                on_fault(_FAULTS[fault])
        self._index = index
        self._fault = fault

    def _report_event(self) -> None:
        index, confidence = model.event(), model.event_confidence()
        template = b" event label=$ confidence=% sample=%"
        self._send(template, _QUOTED[index], confidence, self._sample)
        self._log.record(template, _QUOTED[index], confidence, self._sample)
        _call(self._on_event, index, confidence)

    def _follow_set(self) -> None:
        label, count = model.set_label(), model.set_count()
        changed = label != self._set_label or count != self._set_count
        self._set_label, self._set_count = label, count
        if label < 0:
            return
        if changed:
            self._send(b" count label=$ count=% sample=%", _QUOTED[label], count, self._sample)
            _call(self._on_count, label, count)
        if model.set_done():
            self._end_set()

    def _end_set(self) -> None:
        label, count, self._set_label = self._set_label, self._set_count, -1
        start = self._sample - model.set_start() & NUMBERS
        end = self._sample - model.set_end() & NUMBERS
        template = b" set label=$ count=% start=% end=%"
        # Given five arguments, a bound method such as _send would take memory from the heap.
        self._console.send(template, _QUOTED[label], count, start, end)
        self._log.record(template, _QUOTED[label], count, start, end)
        _call(self._on_set, label, count)


def _call(listeners: "tuple[Any, ...]", index: int, number: int) -> None:
    for listener in listeners:
        listener(_NAMES[index], number)


def _guarded(
    name: str, callback: "Callable[[str, int], Any]", console: Console, create_task: "Any"
) -> "Callable[[str, int], None]":
    """The user's callback, with its exceptions turned into error lines."""

    # Calling a closure of more than four variables would allocate, so they go in one tuple.
    context = name, callback, console, create_task

    def guarded(label: str, number: int) -> None:
        name, callback, console, create_task = context
        try:
            result = callback(label, number)
        except Exception as error:  # Ctrl-C is not an Exception, so it gets through.
            console.error("%s raised %r" % (name, error))
            return
        if result is not None and hasattr(result, "throw"):
            if create_task:
                create_task(_guarded_task(name, result, console))
            else:
                console.error("%s is async, which needs await kinemote.run(...)" % name)

    return guarded


async def _guarded_task(name: str, coroutine: "Any", console: Console) -> None:
    try:
        await coroutine
    except Exception as error:
        console.error("%s raised %r" % (name, error))
