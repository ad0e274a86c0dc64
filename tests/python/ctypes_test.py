"""Libraries from `belay cc -shared`, called through ctypes on the host's own pointers."""

import ctypes
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import belay

# The libraries differ only in what their device pass sees.
SOURCE = """#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
template <typename T> __aicore__ inline void Work(const LocalTensor<T>& tile) {
#ifdef __DAV_VEC__
  Muls(tile, tile, T(FACTOR), 64);
#endif
}
template <typename T> __global__ __vector__ void kernel(__gm__ T* x, bool waits) {
  GlobalTensor<T> mine;
  mine.SetGlobalBuffer(x + 64 * GetBlockIdx());
  const LocalTensor<T> tile(TPosition::VECCALC, 0, 64);
  DataCopy(tile, mine, 64);
  if (waits) PipeBarrier<PIPE_ALL>();
  Work(tile);
  PipeBarrier<PIPE_ALL>();
  DataCopy(mine, tile, 64);
}
extern "C" void call(float* x, int blocks, bool waits, void* stream) {
  void* workspace = nullptr;
  aclrtMalloc(&workspace, 64, ACL_MEM_MALLOC_HUGE_FIRST);
  kernel<<<blocks, nullptr, stream>>>(x, waits);
  aclrtFree(workspace);
}
"""
SCRIPT = """import ctypes, sys
x = (ctypes.c_float * 128)(*range(128))
for path in sys.argv[3:]:
    ctypes.CDLL(path, getattr(ctypes, sys.argv[1]))
for path in sys.argv[3:]:
    ctypes.CDLL(path).call(x, 2, sys.argv[2] == "waits", None)
    print(x[127])
"""


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    (folder / "kernel.asc").write_text(SOURCE)
    command = [Path(belay.__file__).parent / "bin/belay", "cc", "-shared", "-O0", "kernel.asc"]
    for factor in (2, 3):
        subprocess.run([*command, f"-DFACTOR={factor}", "-o", f"{factor}.so"], cwd=folder, check=True)
    return [folder / "2.so", folder / "3.so"]


def run_script(*arguments):
    return subprocess.run([sys.executable, "-c", SCRIPT, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("mode", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_each_library_runs_its_own_kernel_without_the_module(libraries, mode):
    result = run_script(mode, "waits", *libraries)
    assert (result.returncode, result.stdout.split(), result.stderr) == (0, ["254.0", "762.0"], "")


def test_findings_are_printed_and_set_the_status(libraries):
    result = run_script("RTLD_LOCAL", "races", libraries[0])
    assert (result.returncode, result.stdout.split()) == (66, ["254.0"])
    assert "kernel.asc:6: error: Muls" in result.stderr and "kernel.asc:13: note: the write" in result.stderr


def test_checked_raises_findings_and_knows_bounds(libraries):
    x = np.ones(128, np.float32)
    pointer = x.ctypes.data_as(ctypes.c_void_p)
    for path in libraries:
        library = ctypes.CDLL(path)
        with belay.checked(x):
            library.call(pointer, 2, True, None)
        with pytest.raises(belay.KernelError, match=r"kernel.asc:6: error: Muls.*\[race\]"), belay.checked():
            library.call(np.ones(64, np.float32).ctypes, 1, False, None)
        with pytest.raises(belay.KernelError, match="launched with 0 blocks"), belay.checked():
            library.call(pointer, 0, True, None)
    np.testing.assert_array_equal(x, 6)
    with pytest.raises(belay.KernelError, match=r"of array 1 \(256 bytes\)"), belay.checked(x[:64]):
        library.call(pointer, 2, True, None)


def test_checked_waits_for_streams(libraries):
    library, stream, x = ctypes.CDLL(libraries[0]), ctypes.c_void_p(), np.ones(64 * 48, np.float32)
    assert library.aclrtCreateStream(ctypes.byref(stream)) == 0
    with belay.checked(x):
        for _ in range(10):
            library.call(x.ctypes, 48, True, stream)
    np.testing.assert_array_equal(x, 1024)
    assert library.aclrtDestroyStream(stream) == 0
