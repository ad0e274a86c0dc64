"""Kernels against numpy and torch, and what the module makes of wrong arguments and wrong kernels."""

import concurrent.futures
import ctypes
import gc
import multiprocessing
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from conftest import SOURCE

import belay

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = pytest.mark.filterwarnings("error::belay.KernelWarning")


def line(comment):
    return next(n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(f"// {comment}"))


def random(count, dtype=np.float32):
    return np.random.default_rng(count).normal(0, 4, count).astype(dtype)


def findings_of(launch, *arguments):
    with pytest.raises(belay.KernelError) as caught:
        launch(*arguments)
    return caught.value.findings


def assert_works(kernels):
    x, y = random(64 * 48), np.zeros(64 * 48, np.float32)
    kernels.scale[48](x, y, 3)
    np.testing.assert_array_equal(y, 3 * x)


def test_the_example_adds_any_length():
    add = belay.load(EXAMPLES / "add.asc", flags="-O0").AddVectors
    for length in (0, 1, 8191, 100_003):
        x, y, z = random(length, np.float16), random(length + 1, np.float16)[1:], np.zeros(length, np.float16)
        add[8](x, y, z, length=length)
        np.testing.assert_array_equal(z, x + y)


def test_a_pto_template_multiplies_matrices():
    multiply = belay.load(EXAMPLES / "tiled_matmul.cce", flags="-O0").Multiply.of(256, 64, 128, 64)
    a, b = (np.random.default_rng(seed).integers(-8, 9, (256, 256)).astype(np.float16) for seed in (1, 2))
    c = np.zeros((256, 256), np.float32)
    multiply[4](c, a, b)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))


def test_names(kernels):
    assert {"scale", "racy", "scale_by", "widen"} <= set(dir(kernels))
    assert repr(kernels.widen) == "<kernel ops::widen(bfloat16_t* x, float* y)>"
    x, y = random(64), np.zeros(64, np.float32)
    kernels.gamma[1](x, y)
    np.testing.assert_array_equal(y, 7 * x)
    with pytest.raises(AttributeError, match="no kernel sacle; the source has scale, racy"):
        kernels.sacle  # noqa: B018


def test_several_sources_and_overloads(tmp_path):
    (tmp_path / "a.asc").write_text(
        "__aicore__ int Value();\n"
        "__global__ __vector__ void k(__gm__ int* x) { *x = Value(); }\n"
        "__global__ __vector__ void k(__gm__ float* x) { *x = 1; }\n"
    )
    (tmp_path / "b.asc").write_text("__aicore__ int Value() { return 42; }\n")
    kernels, x = belay.load(tmp_path / "a.asc", tmp_path / "b.asc", flags="-O0"), np.zeros(1, np.int32)
    with pytest.raises(AttributeError, match="2 kernels are named k") as caught:
        kernels.k  # noqa: B018
    kernels[str(caught.value).split('"')[1]][1](x)
    assert x[0] == 42


def test_templates(kernels):
    x, y = random(128, np.float16), np.zeros(128, np.float16)
    kernels.scale_by.of(x.dtype, 3)[2](x, y)
    np.testing.assert_array_equal(y, 3 * x)
    assert kernels.scale_by.of(np.float16, 3) is kernels["ops::scale_by<half, 3>"]
    with pytest.raises(TypeError, match=r"is a template.*\.of\("):
        kernels.scale_by[2]


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.uint16])
def test_bfloat16(kernels, dtype):
    x, y = random(128, ml_dtypes.bfloat16), np.zeros(128, np.float32)
    kernels.widen[2](x.view(dtype), y)
    np.testing.assert_array_equal(y, x.astype(np.float32))


def test_torch(kernels):
    torch = pytest.importorskip("torch")
    x, y = torch.randn(3, 64, requires_grad=True), torch.zeros(4, 64)
    kernels.scale[3](x, y[1:], torch.tensor(2.5))
    torch.testing.assert_close(y, torch.cat([torch.zeros(1, 64), 2.5 * x]), rtol=0, atol=0)
    kernels.widen[3](x.bfloat16(), y)
    torch.testing.assert_close(y[:3], x.bfloat16().float(), rtol=0, atol=0)
    assert "of array x (768 bytes)" in findings_of(kernels.scale[4], x, y, 1)[0]["message"]
    with pytest.raises(ValueError, match="'x' is not contiguous"):
        kernels.scale[3](x.T, y, 1)
    with pytest.raises(TypeError, match="cannot take an array of bfloat16"):
        kernels.scale[1](x.bfloat16(), y, 1)


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__


def test_dlpack(kernels):
    x, y = random(128), np.zeros((2, 64), np.float32)
    references = sys.getrefcount(y)
    kernels.scale[2](OnlyDlpack(x), OnlyDlpack(y), 2)
    np.testing.assert_array_equal(y.ravel(), 2 * x)
    with pytest.raises(ValueError, match="'y' is not contiguous"):
        kernels.scale[2](x, OnlyDlpack(y.T), 2)
    assert sys.getrefcount(y) == references


def test_scalars(kernels):
    out = np.zeros(8)
    kernels.scalars[1](out, -128, np.uint16(65535), -(2**63), 2**64 - 2048, np.True_, 0.1, 0.1, 0.1, 1)
    narrow = [float(np.float16(0.1)), float(ml_dtypes.bfloat16(0.1))]
    assert out.tolist() == [-128, 65535, -(2**63), 2**64 - 2048, 1, *narrow, 0.1]
    for index, value in ((0, 128), (1, -1), (1, 65536), (2, 2**63), (3, 2**64), (4, 2), (8, 256)):
        with pytest.raises(OverflowError, match=f"is {value}, which does not fit"):
            kernels.scalars[1](out, *(value if i == index else 0 for i in range(9)))
    with pytest.raises(TypeError, match="'a' must be an integer, not float"):
        kernels.scalars[1](out, 1.0, *[0] * 8)


class Tiling(ctypes.Structure):
    _fields_ = [
        ("first", ctypes.c_uint8),
        ("rows", ctypes.c_int64),
        ("scale", ctypes.c_float),
        ("padding", ctypes.c_int32),
        ("steps", ctypes.c_int32 * 3),
    ]


def test_tiling_structs(kernels):
    fields = {"first": 1, "inner": {"rows": 2}, "steps": [3, 0, 4]}
    mirror = Tiling(first=1, rows=2, scale=0.5, steps=(3, 0, 4))
    for kernel, tiling in (
        (kernels.by_value, fields),
        (kernels.by_value, mirror),
        (kernels.by_value, bytes(mirror)),
        (kernels.by_address, kernels.struct("Tiling", **fields)),
        (kernels.by_address, mirror),
    ):
        out = np.zeros(1, np.float32)
        kernel[1](out, tiling)
        assert out[0] == 4321.5
    with pytest.raises(OverflowError, match=r"Tiling\(\) argument 'first' is 300"):
        kernels.by_value[1](out, fields | {"first": 300})
    with pytest.raises(belay.CompileError, match="too many values for steps"):
        kernels.struct("Tiling", steps=[1, 2, 3, 4])
    with pytest.raises(TypeError, match="'tiling' is a Tiling of 40 bytes, not 8"):
        kernels.by_value[1](out, bytes(8))


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        (np.zeros(128, np.float32)[::2], ValueError, "is not contiguous"),
        (np.zeros((8, 8), np.float32, order="F"), ValueError, "is not contiguous"),
        (np.frombuffer(bytes(256), np.float32), ValueError, "is read-only"),
        (np.zeros(64, ">f4"), ValueError, "is big-endian"),
        (np.zeros(64), TypeError, r"is a float\*, and cannot take an array of float64"),
        (np.zeros(64, object), TypeError, "is an array of Python objects"),
        ([0.0] * 64, TypeError, "must be an array, not list"),
        (4096, TypeError, "must be an array, not int"),
    ],
)
def test_wrong_arrays(kernels, x, error, message):
    with pytest.raises(error, match=rf"scale\(\) argument 'x' {message}"):
        kernels.scale[1](x, np.zeros(64, np.float32), 1)


def test_wrong_calls(kernels):
    x = random(64)
    with pytest.raises(TypeError, match=r"scale\(x, y, factor\) takes 3 arguments, not 2"):
        kernels.scale[1](x, x)
    with pytest.raises(TypeError, match="needs factor by name, not fctor"):
        kernels.scale[1](x, x, fctor=1)
    with pytest.raises(TypeError, match="'factor' must be a number, not str"):
        kernels.scale[1](x, x, "2")
    with pytest.raises(TypeError, match="number of blocks"):
        kernels.scale(x, x, 1)
    assert "launched with 0 blocks" in findings_of(kernels.scale[0], x, x, 1)[0]["message"]
    assert_works(kernels)


def test_wrong_sources(tmp_path):
    source = tmp_path / "核 函数.asc"
    with pytest.raises(belay.Error, match="cannot read .*核 函数.asc"):
        belay.load(source)
    source.write_text("#warning careful\n__global__ __vector__ void k(__gm__ int* x) { *x = VALUE; }\n")
    with pytest.raises(belay.CompileError, match="函数.asc:2:.*VALUE"):
        belay.load(source)
    with pytest.raises(belay.Error, match="cannot find the C.. compiler none"):
        belay.load(source, compiler="none")
    with pytest.raises(belay.Error, match="Ascend910B4"):
        belay.load(source, soc="Ascend1")
    with pytest.warns(belay.CompileWarning, match="careful"):
        versions = [belay.load(source, defines={"VALUE": value}, soc="ascend950") for value in (1, 2)]
    x = np.zeros(2, np.int32)
    for index, version in enumerate(versions):
        version.k[1](x[index:])
    assert x.tolist() == [1, 2]


def test_a_race_is_raised_on_every_call(kernels):
    for _ in range(2):
        with pytest.raises(belay.KernelError) as caught:
            kernels.racy[2](random(128), random(128))
        [race] = pickle.loads(pickle.dumps(caught.value)).findings
        assert (race["kind"], Path(race["file"]).name, race["line"]) == ("race", "kernels.asc", line("multiply"))
        assert line("load") in [note["line"] for note in race["related"]]


def test_a_racy_kernel_fails_its_test_with_both_lines(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import belay, numpy as np\n"
        f"def test_it(): belay.load({str(SOURCE)!r}, flags='-O0').racy[1](np.ones(64, 'f'), np.ones(64, 'f'))\n"
    )
    sarif = tmp_path / "out.sarif"
    result = subprocess.run(
        [sys.executable, "-m", "pytest", tmp_path],
        capture_output=True,
        text=True,
        env=os.environ | {"BELAY_SARIF": str(sarif)},
    )
    assert result.returncode == 1
    for comment in ("load", "multiply"):
        assert f"kernels.asc:{line(comment)}: " in result.stdout
        assert f"// {comment}" in result.stdout
        assert f'"startLine": {line(comment)}' in sarif.read_text()


def test_options(kernels, tmp_path):
    x = random(64)
    with pytest.warns(belay.KernelWarning) as caught:
        kernels.copy_short[1](x)
    assert [(one.message.finding["line"], one.filename) for one in caught] == [(line("short copy"), __file__)]
    assert findings_of(belay.load(SOURCE, flags="-O0", strict=True).copy_short[1], x)[0]["kind"] == "truncated"
    (tmp_path / "intended").write_text("race kernels.asc\n")
    for options in ({"check": False}, {"suppress": tmp_path / "intended"}):
        y = np.zeros_like(x)
        belay.load(SOURCE, flags="-O0", **options).racy[1](x, y)
        np.testing.assert_array_equal(y, 2 * x)


def test_profiles(kernels, tmp_path):
    x = random(64 * 480)
    with belay.profile(tmp_path / "out") as profile:
        kernels.scale[48](x, x, 1)
        with belay.profile() as inner:
            kernels.scale[1](x, x, 1)
        kernels.scale[480](x, x, 1)
        findings_of(kernels.racy[1], x, x)
    few, many, _ = profile.launches
    assert (few["kernel"], few["gm"]["read_bytes"], many["gm"]["read_bytes"]) == ("scale", 48 * 256, x.nbytes)
    assert 0 < inner.total_us <= few["total_us"] < many["total_us"] < profile.total_us
    assert line("multiply") in [row["line"] for row in few["lines"]]
    assert "scale" in str(profile) and "may still be writing" in (tmp_path / "out/report.html").read_text()


def test_arrays_have_bounds(kernels):
    whole = np.zeros(256, np.float32)
    [finding] = findings_of(kernels.scale[2], random(128), whole[:100], 1)
    assert (finding["kind"], finding["line"]) == ("out-of-bounds", line("store"))
    assert "of array y (400 bytes), 112 past its end" in finding["message"]
    [finding] = findings_of(kernels.store_each[1], whole[:100].view(np.int32), 101)
    assert (finding["kind"], finding["line"]) == ("out-of-bounds", line("scalar store"))
    assert not whole[100:].any()
    with pytest.warns(belay.KernelWarning, match="4 past its end but within its last 32-byte block"):
        kernels.scale[1](whole[1:64], whole[128:], 1)
    assert "outside every array" in findings_of(kernels.scale[1], None, whole, 1)[0]["message"]


def test_an_array_starts_a_cache_line_wherever_it_is(kernels):
    whole = np.zeros(128, np.int32)
    for offset in range(16):
        kernels.store_each[4](whole[offset : offset + 64], 16)
        np.testing.assert_array_equal(whole[offset : offset + 64], np.arange(64) // 16)
        assert findings_of(kernels.store_each[2], whole[offset:], 8)[0]["kind"] == "stale-cache"


def test_a_table_of_addresses(kernels):
    target = np.zeros(1, np.float32)
    table = np.array([target.ctypes.data], np.uint64)
    with belay.checked(target):
        kernels.follow[1](table)
    assert target[0] == 5


@pytest.mark.parametrize(("how", "kind"), [(0, "deadlock"), (1, "out-of-bounds"), (2, "assert")])
def test_the_interpreter_outlives_a_failure(kernels, how, kind):
    assert [finding["kind"] for finding in findings_of(kernels.misbehave[4], random(256), how)] == [kind]
    assert_works(kernels)


@pytest.mark.parametrize("how", [3, 4, 5, 6], ids=["spinning", "computing", "meeting", "polling"])
def test_the_interpreter_outlives_ctrl_c(kernels, how):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        kernels.misbehave[8](np.zeros(512, np.float32), how)
        time.sleep(10)
    signal.signal(signal.SIGINT, previous)
    assert_works(kernels)


def test_each_thread_gets_its_own_findings(kernels):
    def work(racy):
        for _ in range(50):
            assert findings_of(kernels.racy[2], random(128), random(128)) if racy else not assert_works(kernels)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [True, False, True, False]))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_can_launch(kernels):
    assert_works(kernels)
    child = multiprocessing.get_context("fork").Process(target=assert_works, args=(kernels,))
    child.start()
    child.join()
    assert child.exitcode == 0


class Heap(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = [("before", ctypes.c_size_t * 7), ("in_use", ctypes.c_size_t), ("after", ctypes.c_size_t * 2)]


def test_calls_leak_nothing(kernels):
    heap = ctypes.CDLL(None).mallinfo2
    heap.restype = Heap
    x, y = random(64), random(64)

    def after(calls):
        for call in range(calls):
            kernels.scale[1](x, y, 2)
            if call % 100 == 0:
                findings_of(kernels.racy[1], x, y)
                pytest.raises(TypeError, kernels.scale[1], x, y, None)
        gc.collect()
        return heap().in_use, sys.getallocatedblocks(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    references, before = sys.getrefcount(x), after(2000)
    heap_bytes, objects, peak_kib = np.subtract(after(int(os.environ.get("BELAY_TEST_CALLS", 20_000))), before)
    assert heap_bytes < 30_000 and objects < 500 and peak_kib < 2048
    assert sys.getrefcount(x) == references
