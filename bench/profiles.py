"""Prints what a profile costs, as ratios to a checked run of the same program."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from run import HERE, measure, row, table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("belay", type=Path)
    belay = parser.parse_args().belay
    os.environ.update(BELAY_THREADS="2", OPENBLAS_NUM_THREADS="2")
    with tempfile.TemporaryDirectory() as folder:
        kernels = f"{folder}/kernels"
        subprocess.run([belay, "cc", HERE / "kernels.asc", "-lopenblas", "-o", kernels], check=True)
        table("Kernel", "A launch", "The whole program, with the three files", "More MiB")
        for name in ("add", "matmul", "softmax", "tiny"):
            launch: dict[str, float] = {}
            whole: dict[str, float] = {}
            peak: dict[str, float] = {}
            for profile in 3 * ("", folder):
                start = time.perf_counter()
                figure = measure([kernels, name, "1"], 1, BELAY_PROFILE=profile)[0]
                seconds = time.perf_counter() - start
                whole[profile] = min(whole.get(profile, seconds), seconds)
                launch[profile] = min(launch.get(profile, figure.ms), figure.ms)
                peak[profile] = figure.peak_mib
            row(figure.name, launch[folder] / launch[""], whole[folder] / whole[""], peak[folder] - peak[""])


if __name__ == "__main__":
    main()
