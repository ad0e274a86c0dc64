"""Prints what a launch costs from Python, beside the same launch and wait in C++."""

import importlib
import importlib.util
import subprocess
import timeit
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import belay

SOURCE = Path(__file__).with_name("calls.asc")
COMMAND = Path(belay.__file__).parent / "bin/belay"


def microseconds(blocks: int, arrays: Sequence[object], length: int, calls: int) -> float:
    kernels = belay.load(SOURCE)
    x, y, z = arrays
    return min(timeit.repeat(lambda: kernels.AddVectors[blocks](x, y, z, length), number=calls, repeat=7)) / calls * 1e6


def main() -> None:
    torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
    print("| Blocks | Elements | C++, µs | numpy, µs | torch, µs |\n|---|---|---|---|---|")
    for blocks, length, calls in ((1, 128, 2000), (8, 65536, 1000), (48, 1 << 24, 5)):
        native = float(subprocess.check_output([COMMAND, "run", SOURCE, "--", str(blocks), str(length), str(calls)]))
        arrays = [np.ones(length, np.float16) for _ in range(3)]
        tensors = f"{microseconds(blocks, [torch.tensor(a) for a in arrays], length, calls):.0f}" if torch else "-"
        print(f"| {blocks} | {length} | {native:.0f} | {microseconds(blocks, arrays, length, calls):.0f} | {tensors} |")


if __name__ == "__main__":
    main()
