"""Running the viper function's Xtensa and RV32 machine code under QEMU, without MicroPython.

The function is cut out of its .mpy and wrapped in a Linux executable. All it wants of the runtime
is to have its arguments converted, and a stub that returns its argument does that.
"""

import io
import struct
import subprocess

import numpy as np
from ports import qemu

from kinemote_codegen.mpy import compile_mpy
from kinemote_codegen.runner import runner
from kinemote_codegen.viper import Image

BASE = 0x400000
PAGE = 4096
HEADERS = 52 + 32


class Rv32:
    """Each step loads five words from the list at s11, and calls a function or the kernel."""

    arch, cpu, options, machine, write, exit = "rv32imc", "riscv32", [], 243, 64, 93
    stub = struct.pack("<I", 0x00008067)  # ret

    def start(self, steps):
        return struct.pack("<3I", steps, 0x00000D97, 0xFFCDAD83)  # auipc s11, 0; lw s11, -4(s11)

    def step(self, system):
        registers = 17, 10, 11, 12, 13  # a7, then a0 to a3
        loads = [4 * i << 20 | 0xDA003 | register << 7 for i, register in enumerate(registers)]
        # addi s11, s11, 20; then ecall or jalr a7
        return struct.pack("<7I", *loads, 0x014D8D93, 0x73 if system else 0x000880E7)


class Xtensa:
    """The same with register windows, and the list at a7."""

    arch, cpu, options, machine, write, exit = (
        "xtensawin",
        "xtensa",
        ["-cpu", "dc233c"],
        94,
        13,
        118,
    )
    stub = bytes.fromhex("364100 900000")  # entry a1, 32; retw

    def start(self, steps):
        return struct.pack("<I", steps) + bytes.fromhex("71ffff")  # l32r a7, the word before

    def step(self, system):
        registers = (2, 6, 3, 4, 5) if system else (8, 10, 11, 12, 13)
        loads = [i << 16 | 0x2702 | register << 4 for i, register in enumerate(registers)]
        # addi a7, a7, 20; then syscall or callx8 a8
        words = [*loads, 0x14C772, 0x5000 if system else 0x08E0]
        return b"".join(word.to_bytes(3, "little") for word in words)


PROCESSORS = [Xtensa(), Rv32()]


def machine_code(source, arch):
    """The code of the one viper function in `source`."""
    mpy = io.BytesIO(compile_mpy(source, "runner.py", arch)[4:])

    def number():
        value = 0
        while (byte := mpy.read(1)[0]) & 128:
            value = (value | byte & 127) << 7
        return value | byte

    names, constants = number(), number()
    for _ in range(names):
        if not (size := number()) & 1:
            mpy.read((size >> 1) + 1)
    assert mpy.read(constants) == b"\0", "the only constant is the runtime's function table"
    mpy.read(number() >> 3)  # the module's bytecode
    assert number() == 1
    return mpy.read(number() >> 3)


def run_bare(processor, plan, windows, words, folder):
    """The first `words` of the state after each window."""
    emulator = qemu(processor.cpu)
    memory = bytearray(HEADERS)

    def place(data):
        memory.extend(bytes(-len(memory) % 4) + data)
        return BASE + len(memory) - len(data)

    def place_words(*words):
        return place(struct.pack(f"<{len(words)}I", *words))

    code = place(machine_code(runner(plan.ops, processor.arch), processor.arch))
    constants = place_words(place_words(*[place(processor.stub)] * 128))
    function = place_words(0, place_words(0, 0, 0, constants))
    image = Image(plan)
    # A page of its own for the state: QEMU is slow to write to one that holds code.
    state = place(bytes(2 * PAGE + 4 * plan.state_words)) + PAGE
    program, start, stages = place(image.program), image.starts[0], len(image.starts)
    steps = []
    for samples in [place(window.tobytes()) for window in windows]:
        steps += [code, function, 5, 0, place_words(state, start, samples, program, stages)]
        steps += [processor.write, 1, state, 4 * words, 0]
    steps += [processor.exit, 0, 0, 0, 0]
    driver = b"".join(processor.step(system=target != code) for target in steps[::5])
    entry = place(processor.start(place_words(*steps)) + driver) + 4

    file_header = 2, processor.machine, 1, entry, 52, 0, 0, 52, 32, 1, 0, 0, 0
    segment = 1, 0, BASE, BASE, len(memory), len(memory), 7, PAGE
    memory[:HEADERS] = struct.pack("<16s2H5I6H8I", b"\x7fELF\1\1\1", *file_header, *segment)
    path = folder / "program"
    path.write_bytes(memory)
    path.chmod(0o700)
    done = subprocess.run([emulator, *processor.options, path], capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return np.frombuffer(done.stdout, "<i4").reshape(len(windows), words)
