"""Prints belay's speed as ratios to native code, each from one run of one program."""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy

HERE = Path(__file__).resolve().parent
YARDSTICK = (
    "".join(f"#include <{name}>\n" for name in ("algorithm", "iostream", "random", "vector")) + "int main() {}\n"
)
A2 = "Ascend910B2"
FAMILIES = [(source, A2) for source in ("families.asc", "scalars.asc", "cube.asc", "tiles.cce", "tiles_cube.cce")] + [
    (source, "Ascend950") for source in ("tiles_950.cce", "tiles_cube.cce")
]
LINE = re.compile(r"^(?:(.*): )?kernel_ms=([\d.]+) (\w+)_ms=([\d.]+)$", re.MULTILINE)


@dataclass
class Figure:
    name: str
    ms: float
    baseline: str
    baseline_ms: float
    peak_mib: float


def measure(command: list[str], runs: int, **environment: str) -> list[Figure]:
    """Runs a program that times itself, and keeps the fastest time on each side of each line."""
    best: dict[str, Figure] = {}
    for _ in range(runs):
        with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True) as process:
            output = process.stdout.read() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(f"{command} failed:\n{output}")
        for name, ms, baseline, baseline_ms in LINE.findall(output):
            fresh = Figure(
                name or Path(command[0]).name, float(ms), baseline, float(baseline_ms), usage.ru_maxrss / 1024
            )
            kept = best.setdefault(fresh.name, fresh)
            kept.ms, kept.baseline_ms = min(kept.ms, fresh.ms), min(kept.baseline_ms, fresh.baseline_ms)
    return list(best.values())


def seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def row(*cells: str | float) -> None:
    print("| " + " | ".join(cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells) + " |", flush=True)


def table(*headings: str) -> None:
    print()
    row(*headings)
    print("|---" * len(headings) + "|")


def whole_kernels(commands: list[list[str]], sgemm_ms: float) -> None:
    table("Kernel", "Against", "Checked", "`--no-check`", "Cost of checks", "Two threads over one", "MiB for checks")
    for command in commands:
        checked = measure(command, 3)[0]
        unchecked = measure(command, 3, BELAY_NO_CHECK="1")[0]
        alone = measure(command, 2, BELAY_THREADS="1")[0]
        against, unit = ("sgemm", sgemm_ms) if "gemm" in checked.name else (checked.baseline, checked.baseline_ms)
        memory = max(0.0, checked.peak_mib - unchecked.peak_mib)
        row(
            checked.name,
            against,
            checked.ms / unit,
            unchecked.ms / unit,
            checked.ms / unchecked.ms,
            alone.ms / checked.ms,
            memory,
        )


def tenfold(kernels: str) -> None:
    table("At ten times the size", "Time for each element", "MiB for checks")
    for name in ("add", "softmax", "tiny"):
        small, large = (measure([kernels, name, scale], 1)[0] for scale in ("1", "10"))
        unchecked = measure([kernels, name, "10"], 1, BELAY_NO_CHECK="1")[0]
        row(large.name, large.ms / 10 / small.ms, max(0.0, large.peak_mib - unchecked.peak_mib))


def unoptimised(pairs: list[tuple[list[str], list[str]]]) -> None:
    table("Built with `-O0`", "Time against the default build")
    for default, plain in pairs:
        figure = measure(plain, 3)[0]
        row(figure.name, figure.ms / measure(default, 3)[0].ms)


def codec(hans: str, scratch: Path) -> None:
    """Times whole commands on 64 MiB of bf16 weights drawn from N(0, 0.02)."""
    original, packed, restored = (scratch / name for name in ("weights", "packed", "restored"))
    floats = numpy.random.default_rng(0).normal(0, 0.02, 1 << 25).astype(numpy.float32)
    ((floats.view(numpy.uint32) + 0x8000) >> 16).astype(numpy.uint16).tofile(original)
    codecs: dict[str, tuple[list[str | Path], list[str | Path]]] = {
        "zstd -3 -T2": (["zstd", "-qf", "-T2", original, "-o", packed], ["zstd", "-qdf", packed, "-o", restored]),
        "examples/hans": ([hans, "encode", "--dtype", "bf16", original, packed], [hans, "decode", packed, restored]),
    }
    table("Codec", "Compression ratio", "Time to encode, against zstd", "To decode")
    units: list[float] = []
    for name, commands in codecs.items():
        times = [min(seconds(*command) for _ in range(3)) for command in commands]
        if restored.read_bytes() != original.read_bytes():
            raise SystemExit(f"{name} did not restore its input")
        units = units or times
        row(name, original.stat().st_size / packed.stat().st_size, times[0] / units[0], times[1] / units[1])


def edit_loop(belay: Path, scratch: Path) -> None:
    (scratch / "yardstick.cpp").write_text(YARDSTICK)
    yardstick = min(seconds("g++", "-O1", scratch / "yardstick.cpp", "-o", scratch / "yardstick") for _ in range(3))
    source = Path(shutil.copytree(HERE.parent / "examples", scratch / "examples"), "reduce_sum.asc")
    first = seconds(belay, "run", source)
    edits = []
    for edit in range(3):
        source.write_text(f"{source.read_text()}int edit{edit};\n")
        edits.append(seconds(belay, "run", source))
    table("`belay run examples/reduce_sum.asc`", "Against g++ on a five-line program")
    row("With an empty cache", first / yardstick)
    row("After an edit", min(edits) / yardstick)
    row("Unchanged", min(seconds(belay, "run", source) for _ in range(3)) / yardstick)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("belay", type=Path)
    parser.add_argument(
        "programs",
        nargs="*",
        type=Path,
        help="sources that print kernel_ms= and memcpy_ms=; one with gemm in its name multiplies 1024 x 1024 matrices",
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ.update(BELAY_CACHE_DIR=folder, BELAY_THREADS="2", OPENBLAS_NUM_THREADS="2")

        def build(source: Path, *flags: str) -> str:
            output = Path(tempfile.mkdtemp(dir=folder), source.name)
            subprocess.run([arguments.belay, "cc", source, *flags, "-o", output], check=True)
            return str(output)

        edit_loop(arguments.belay, scratch)
        kernels = build(HERE / "kernels.asc", "-lopenblas")
        own = [[kernels, name, "1"] for name in ("add", "softmax", "tiny", "matmul", "launch")]
        sgemm_ms = measure([kernels, "matmul", "1"], 2)[0].baseline_ms
        given = [[build(source)] for source in arguments.programs]
        whole_kernels(given + own, sgemm_ms)
        tenfold(kernels)
        plain = [[build(source, "-O0")] for source in arguments.programs]
        plain += [[build(HERE / "kernels.asc", "-O0", "-lopenblas"), "add", "1"]]
        unoptimised(list(zip(given + own[:1], plain, strict=True)))
        crowd = measure([kernels, "crowd", "1"], 1)[0]
        table("Kernel", "Peak MiB")
        row(crowd.name, crowd.peak_mib)
        codec(build(HERE.parent / "examples/hans/hans.asc"), scratch)
        table("Family, at a full UB", "Checked, against a native loop")
        for source, soc in FAMILIES:
            for figure in measure([build(HERE / source, "-O3", "-march=native", "--soc", soc)], 2):
                row(figure.name if soc == A2 else f"{figure.name}, 950", figure.ms / figure.baseline_ms)


if __name__ == "__main__":
    main()
