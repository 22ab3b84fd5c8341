"""From a path to recordings or a feature table."""

from pathlib import Path

from kinemote.data.dataset import Dataset, FeatureTable
from kinemote.data.first import read_all
from kinemote.data.options import ReadOptions
from kinemote.data.sources import find_sources
from kinemote.errors import KinemoteError
from kinemote.progress import Progress, silent

_DEFAULTS = ReadOptions()


def read(
    path: str | Path, options: ReadOptions = _DEFAULTS, progress: Progress = silent
) -> Dataset | FeatureTable:
    """Read a file, a folder or a zip."""
    return read_all(find_sources(Path(path)), options.gyro)


def read_recordings(
    path: str | Path, options: ReadOptions = _DEFAULTS, progress: Progress = silent
) -> Dataset:
    """Like `read`, for work that needs the signals themselves."""
    data = read(path, options, progress)
    if isinstance(data, FeatureTable):
        raise KinemoteError(f"{path} is a table of features. Give sensor recordings instead.")
    return data
