"""The operations. Importing one registers it."""

from kinemote_codegen.ops.decisions import Best, RowDistance, Smooth
from kinemote_codegen.ops.layers import Dense, Forest, Lookup
from kinemote_codegen.ops.scalars import Combine, Log2, Rescale
from kinemote_codegen.ops.signals import Channel, Halve, Magnitude, Mix, Samples
from kinemote_codegen.ops.statistics import Dot, Moments, PositiveSums, Standardise

__all__ = [
    "Best",
    "Channel",
    "Combine",
    "Dense",
    "Dot",
    "Forest",
    "Halve",
    "Log2",
    "Lookup",
    "Magnitude",
    "Mix",
    "Moments",
    "PositiveSums",
    "Rescale",
    "RowDistance",
    "Samples",
    "Smooth",
    "Standardise",
]
