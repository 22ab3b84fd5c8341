"""Reading the files that people have.

Names are imported on first use, so that the commands that talk to a board do not load pandas.
"""

lazy from kinemote.data.dataset import Dataset, FeatureTable
lazy from kinemote.data.labels.names import label_key, subject_key
lazy from kinemote.data.options import ReadKeywords, ReadOptions
lazy from kinemote.data.reader import read, read_recordings
lazy from kinemote.data.recording import Recording, Span
lazy from kinemote.data.signals.resampling import resample

__all__ = [
    "Dataset",
    "FeatureTable",
    "ReadKeywords",
    "ReadOptions",
    "Recording",
    "Span",
    "label_key",
    "read",
    "read_recordings",
    "resample",
    "subject_key",
]
