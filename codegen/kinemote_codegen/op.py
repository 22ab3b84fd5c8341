"""What every operation provides, and the values that operations pass to each other."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, dataclass_transform

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger]
"""Values on the host: one row per element, one column per window."""

Job = list["int | Value"]
"""A row of 16-bit fields for a kernel. A `Value` stands for its byte offset in the state."""

OPERATIONS: dict[str, type[Op]] = {}


class ProgramError(ValueError):
    """The program is malformed, or could overflow."""


def require(condition: bool | np.bool, problem: str) -> None:
    if not condition:
        raise ProgramError(problem)


def fits(peak: int) -> int:
    """Return `peak`, having checked that a signed 32-bit word holds it."""
    require(peak < 2**31, f"a value could reach {peak}, which overflows 32 bits")
    return peak


def shifted(peak: int, shift: int) -> int:
    """The peak magnitude of a 32-bit value after a shift right, which rounds down."""
    require(0 <= shift < 32, f"a shift by {shift} is undefined")
    return (fits(peak) >> shift) + 1


class Value(NamedTuple):
    """`length` consecutive outputs of `op`."""

    op: Op
    start: int
    length: int

    def part(self, start: int, length: int = 1) -> Value:
        return Value(self.op, self.start + start, length)

    @property
    def peak(self) -> int:
        """No element's magnitude exceeds this, whatever the samples."""
        require(
            self.start >= 0 and 0 < self.length <= self.op.size - self.start,
            f"{type(self.op).__name__} has no outputs {self.start} to {self.start + self.length}",
        )
        return max(self.op.proven_peaks[self.start : self.start + self.length])

    def __repr__(self) -> str:
        return f"{self.op}[{self.start}:{self.start + self.length}]"


class Op:
    """One coarse step of a program. Equal operations are computed once.

    A subclass keeps four things side by side: `run`, its meaning in NumPy; `peaks`, its value
    range; `cycles`, its cost on a Cortex-M0+; and `template`, its viper kernel, which reads
    the fields that `jobs` gives.
    """

    template: ClassVar[str]
    unroll: ClassVar[int] = 1
    """The elements that `sweep` takes at a time: a power of two."""
    in_place: ClassVar[bool] = False
    """Whether the outputs may overwrite an input of their size: none is read after that write."""
    stateful: ClassVar[bool] = False
    """Whether the outputs of one window are read again at the next."""

    def __post_init__(self) -> None:
        # Narrow NumPy integers would wrap around in the range proof.
        for name, argument in self.arguments():
            if isinstance(argument, np.integer):
                object.__setattr__(self, name, int(argument))
            elif isinstance(argument, np.ndarray) and argument.dtype.kind in "iu":
                object.__setattr__(self, name, argument.astype(np.int64))

    @property
    def size(self) -> int:
        return 1

    @property
    def count(self) -> int:
        """The elements that the kernel's unrolled loop goes through."""
        return self.size

    def run(self, *inputs: Any) -> Ints:
        """Compute (size, windows) outputs from one array per field that holds values."""
        raise NotImplementedError

    def peaks(self) -> list[int]:
        """Bound each output's magnitude, refusing anything that could overflow on the way."""
        raise NotImplementedError

    def cycles(self) -> int:
        raise NotImplementedError

    def jobs(self) -> list[Job]:
        """[output, the value to sweep, the kernel's own fields], then rows to read from `rest`."""
        raise NotImplementedError

    def table(self) -> bytes:
        """Constants that the kernel finds at `table()`."""
        return b""

    def table_bytes(self) -> int:
        return len(self.table())

    def sweep_cycles(self, element: int, loop: int) -> int:
        """The cost of a `sweep`, from those of one element and of one turn of either loop."""
        return self.count * element + sum(divmod(self.count, self.unroll)) * loop

    def arguments(self) -> Iterator[tuple[str, Any]]:
        return ((field.name, getattr(self, field.name)) for field in fields(self))  # type: ignore[arg-type]

    @cached_property
    def inputs(self) -> list[tuple[Value, ...]]:
        """The fields that hold a value or several, in order."""
        held = (argument for _, argument in self.arguments() if isinstance(argument, tuple))
        return [(argument,) if isinstance(argument, Value) else argument for argument in held]

    @cached_property
    def sources(self) -> tuple[Op, ...]:
        return tuple(dict.fromkeys(value.op for values in self.inputs for value in values))

    @cached_property
    def proven_peaks(self) -> list[int]:
        try:
            require(self.size > 0, "it has no outputs")
            return self.peaks()
        except ProgramError as error:
            raise ProgramError(f"{type(self).__name__}: {error}") from None

    @cached_property
    def key(self) -> str:
        digest = hashlib.blake2b(type(self).__name__.encode(), digest_size=12)
        for _, argument in self.arguments():
            if isinstance(argument, np.ndarray):
                argument = argument.shape, hashlib.blake2b(argument.tobytes()).hexdigest()
            digest.update(f"{argument};".encode())
        return digest.hexdigest()

    @property
    def all(self) -> Value:
        return Value(self, 0, self.size)

    def __getitem__(self, index: int) -> Value:
        return Value(self, index, 1)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.key}>"

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Op) and self.key == other.key


@dataclass_transform(frozen_default=True, eq_default=False)
def operation[AnyOp: Op](cls: type[AnyOp]) -> type[AnyOp]:
    """Make `cls` an immutable record and register it."""
    OPERATIONS[cls.__name__] = dataclass(frozen=True, eq=False, repr=False)(cls)
    return cls
