"""The one viper function that holds a program's kernels.

A function and a call per kernel would cost more heap than a model's tables, and calls are slow
enough to force like operations into batches, which hold every signal at once.
"""

import re
import textwrap
from collections.abc import Iterable
from functools import cache, lru_cache

import jinja2

from kinemote_codegen.mpy import compile_mpy
from kinemote_codegen.op import OPERATIONS, Op
from kinemote_codegen.ops import Dot

WORD_BITS = {"armv6m": 32, "armv7emsp": 32, "xtensawin": 32, "rv32imc": 32, "x64": 64}

END = 128
"""The number of the job that ends a stage. The search for a kernel ignores this bit."""

_MACROS = (
    "at, at_least, at_most, blocks, deviation, exp2_mantissa, field, load, log2, mean, scalar, "
    "signed16, square, sweep, table"
)
_JINJA = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


def kernel_numbers(ops: Iterable[Op]) -> dict[type[Op], int]:
    """The number by which jobs pick each kernel, except that of `Dot`, which is always 0."""
    used = set(map(type, ops)) - {Dot}
    kinds = (kind for kind in OPERATIONS.values() if kind in used)
    return {kind: number for number, kind in enumerate(kinds, END + 1)}


def runner(ops: list[Op], arch: str) -> str:
    """The source of `_run`, with a kernel for each kind among `ops`."""

    def body(kind: type[Op]) -> str:
        own = [op for op in ops if type(op) is kind]
        ragged = any(op.count % op.unroll for op in own)
        return _kernel(own[0], WORD_BITS[arch], ragged) if own else ""

    kernels = [f"# {END}: the end of a stage.\nstages -= 1\nif stages:\n    continue\nreturn"]
    for kind, number in kernel_numbers(ops).items():
        summary = (kind.__doc__ or "").split("\n")[0]
        kernels.append(f"# {number}: {kind.__name__}. {summary}\n{body(kind)}\ncontinue")
    return _JINJA.get_template("runner.py.j2").render(dot=body(Dot), kernels=kernels)


def code_bytes(ops: list[Op]) -> int:
    """The size of the runner on a Cortex-M0+."""
    return _compiled_size(runner(ops, "armv6m"))


@lru_cache(256)
def _compiled_size(source: str) -> int:
    return len(compile_mpy(source, "runner.py", "armv6m"))


@lru_cache(256)
def _kernel(op: Op, bits: int, ragged: bool) -> str:
    text = _template(op.template).render(op=op, bits=bits, ragged=ragged)
    return re.sub(r"\n\s*\n", "\n", text).strip()


@cache
def _template(text: str) -> jinja2.Template:
    imports = f'{{% from "macros.j2" import {_MACROS} with context %}}'
    return _JINJA.from_string(imports + textwrap.dedent(text))
