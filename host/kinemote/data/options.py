"""What a user can tell the reader when a file does not say it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ReadOptions:
    """Each field mirrors the command-line option of the same name."""

    rate: float | None = None
    accel_unit: str | None = None
    gyro_unit: str | None = None
    columns: str | None = None
    spans: Path | None = None
    gyro: bool = True
    """False leaves any gyroscope unread, as `--columns gyro=none` does."""
