"""Reading the files that people have."""

from kinemote.data.dataset import Dataset, FeatureTable
from kinemote.data.names import label_key, subject_key
from kinemote.data.options import ReadOptions
from kinemote.data.reader import read, read_recordings
from kinemote.data.resampling import resample

__all__ = [
    "Dataset",
    "FeatureTable",
    "ReadOptions",
    "label_key",
    "read",
    "read_recordings",
    "resample",
    "subject_key",
]
