"""The operations. Importing one registers it."""

from kinemote_codegen.ops.counting_history import Decimate, History, Mismatch
from kinemote_codegen.ops.counting_rhythm import Rhythm
from kinemote_codegen.ops.counting_sets import Sets
from kinemote_codegen.ops.decisions import Best, RowDistance, Smooth
from kinemote_codegen.ops.detectors import CountAbove, Tone
from kinemote_codegen.ops.elementwise import Absolute, HalfDifference, SquaredLength
from kinemote_codegen.ops.events import Fire
from kinemote_codegen.ops.health import Health, Symptom
from kinemote_codegen.ops.layers import Dense, Forest, Lookup
from kinemote_codegen.ops.scalars import Combine, Log2, Rescale
from kinemote_codegen.ops.signals import Channel, Halve, Magnitude, Mix, Samples
from kinemote_codegen.ops.statistics import Dot, Extreme, Moments, PositiveSums, Spread, Standardise

__all__ = [
    "Absolute",
    "Best",
    "Channel",
    "Combine",
    "CountAbove",
    "Decimate",
    "Dense",
    "Dot",
    "Extreme",
    "Fire",
    "Forest",
    "HalfDifference",
    "Halve",
    "Health",
    "History",
    "Log2",
    "Lookup",
    "Magnitude",
    "Mismatch",
    "Mix",
    "Moments",
    "PositiveSums",
    "Rescale",
    "Rhythm",
    "RowDistance",
    "Samples",
    "Sets",
    "Smooth",
    "Spread",
    "SquaredLength",
    "Standardise",
    "Symptom",
    "Tone",
]
