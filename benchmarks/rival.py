"""Models beside emlearn-micropython's har_trees example, on the emulated Pico.

    python benchmarks/rival.py --emulator DIR --image RPI_PICO.uf2 --data hapt.zip \
        --example emlearn-micropython/examples/har_trees --trees emlearn_trees.mpy MODEL ...

Each model shares one run of a fresh board with the rival, and both get the same windows. Times go
from samples to class. The rival reads three axes, and gets them already split into three arrays.
"""

import argparse
from pathlib import Path

import numpy as np
from on_pico import measure, moments, windows_at
from pico import ARCH, Pico, read_files

import kinemote
from kinemote.data import read_recordings
from kinemote_codegen.mpy import compile_mpy

RIVAL_WINDOW = 128
RIVAL_LSB_PER_G = 32767 / 4

RIVAL = f"""
def load_rival():
    import emlearn_trees, timebased

    forest = emlearn_trees.new(10, 1000, 10)
    with open("uci_har.trees.csv") as trees:
        emlearn_trees.load_model(forest, trees)
    features = array("h", bytes(2 * timebased.N_FEATURES))
    votes = array("f", bytes(4 * forest.outputs()))

    def classify(axes):
        for index, value in enumerate(timebased.calculate_features_xyz(axes)):
            features[index] = int(value)
        forest.predict(features, votes)
        return max(range(len(votes)), key=lambda index: votes[index])

    return classify

def split(xyz, size={RIVAL_WINDOW}):
    return xyz[:size], xyz[size : 2 * size], xyz[2 * size :]

measure("rival", load_rival, "axes", 3 * {RIVAL_WINDOW}, split)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    Pico.add_arguments(parser)
    parser.add_argument("--data", type=Path, required=True, help="the HAPT data set")
    parser.add_argument("--example", type=Path, required=True, help="the har_trees folder")
    parser.add_argument("--trees", type=Path, required=True, help="emlearn_trees.mpy for armv6m")
    parser.add_argument("--windows", type=int, default=12)
    parser.add_argument("models", type=Path, nargs="+")
    arguments = parser.parse_args()

    starts = moments(list(read_recordings(arguments.data).recordings), arguments.windows)
    axes = [found.signal[round(at * found.rate_hz) :][:RIVAL_WINDOW, :3].T for found, at in starts]
    features = (arguments.example / "timebased.py").read_text(encoding="utf-8")
    files = read_files(arguments.example / "uci_har.trees.csv") | {
        "emlearn_trees.mpy": arguments.trees.read_bytes(),
        "timebased.mpy": compile_mpy(features, "timebased.py", ARCH),
        "axes": (np.array(axes) * RIVAL_LSB_PER_G).clip(-32768, 32767).astype("<i2").tobytes(),
    }
    for path in arguments.models:
        model = kinemote.load(path)
        windows = windows_at(model, starts)
        results = measure(Pico.from_arguments(arguments), model, windows, RIVAL, files)
        rival = results["rival"]
        print(f"\n{path.name}: estimated {model.milliseconds():.3f} ms, {model.ram_bytes} B")
        print(
            f"{'':<10}{'mean ms':>9}{'worst ms':>10}{'speed-up':>10}{'B/window':>10}{'heap B':>8}"
        )
        for name, found in results.items():
            mean = found.milliseconds.mean()
            resident = rival.resident if found is rival else results["decide"].resident
            print(
                f"{name:<10}{mean:>9.3f}{found.milliseconds.max():>10.3f}"
                f"{rival.milliseconds.mean() / mean:>10.1f}{found.allocated.max():>10}{resident:>8}"
            )


if __name__ == "__main__":
    main()
