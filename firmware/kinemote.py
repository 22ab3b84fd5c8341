"""What main.py calls: completes an interrupted update, then records or classifies."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_UPDATE = "/kinemote.new"


def start(on_change: "Callable[[str, int], None] | None" = None) -> None:
    """Run until Ctrl-C, calling `on_change(label, confidence)` at each change of activity."""
    finish_update()
    if _exists("/kinemote_data/plan.json"):
        _load("kinemote_tools", "recorder").run()
    if _exists("/kinemote_app"):
        _load("kinemote_app", "app").run(on_change)


def finish_update() -> None:
    """Move a verified update into place. It is safe to cut this off and run it again."""
    if _exists(_UPDATE):
        _move(_UPDATE, "")


def _move(source: str, target: str) -> None:
    for name in sorted(os.listdir(source)):  # main.py goes last, after all that it needs.
        new, old = source + "/" + name, target + "/" + name
        if os.stat(new)[0] & 0x4000 and _exists(old):
            _move(new, old)
        else:
            os.rename(new, old)
    os.rmdir(source)


def _load(package: str, module: str) -> "Any":
    # Some boards switch themselves off unless a pin is raised, so that comes before slow imports.
    __import__(package + ".controls", None, None, ["hold_power"]).hold_power()
    return __import__(package + "." + module, None, None, ["run"])


def _exists(path: str) -> bool:
    try:
        os.stat(path)
    except OSError:
        return False
    return True
