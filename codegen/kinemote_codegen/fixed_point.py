"""Logarithms and powers of two in integers. templates/macros.j2 holds their viper twins."""

import numpy as np

from kinemote_codegen.op import Ints

ONE = 1024
"""A logarithm of 1, that is, a doubling."""


def bit_length(value: Ints) -> Ints:
    return np.frexp(value)[1]


def log2(value: Ints) -> Ints:
    """`ONE * log2(value)` to within 4, for positive 32-bit values."""
    whole = bit_length(value) - 1
    part = ((value << (30 - whole)) >> 20) - ONE
    bow = ((ONE - part) * part * (431 - ((part * 160) >> 10))) >> 20
    return part + bow + (whole << 10)


def exp2_mantissa(logarithm: Ints) -> Ints:
    """`2048 * 2 ** f` to within 2, where f is the fractional part of `logarithm / ONE`."""
    part = logarithm & (ONE - 1)
    sag = ((ONE - part) * part * (((part * 80) >> 10) + 312)) >> 19
    return part + part + 2048 - sag
