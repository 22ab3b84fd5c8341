# What the firmware uses of the module that is generated for each model.
from array import array

HASH: str
LABELS: tuple[str, ...]
WINDOW: int
HOP: int
CHANNELS: int
RATE_HZ: int
ACCEL_LSB_PER_G: int

def decide(samples: array[int]) -> int: ...
def confidence() -> int: ...
def reset() -> None: ...
