"""Runs the belay command that came with this package."""

import atexit
import contextlib
import hashlib
import os
import subprocess
import tempfile
import threading
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from . import _native
from ._errors import CompileError, CompileWarning, Error

FilePath: TypeAlias = str | os.PathLike[str]
Defines: TypeAlias = Mapping[str, object] | Iterable[str]

COMMAND = Path(__file__).parent / "bin" / "belay"
WRONG_COMMAND_LINE = 64

_libraries: dict[bytes, list["_native.Export"]] = {}
_loading = threading.Lock()


def dtype_name(dtype: object) -> str:
    """numpy's name for one of its types, or of torch's."""
    return str(getattr(dtype, "__name__", dtype)).removeprefix("torch.").removesuffix("_")


def spell(value: object) -> str:
    """A value in C++, where numpy's and torch's types are the chip's."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, type) or "dtype" in type(value).__name__.lower():
        name = dtype_name(value)
        others = {"float16": "half", "float32": "float", "float64": "double", "float8_e4m3fn": "float8_e4m3_t"}
        return others.get(name, f"{name}_t" if name[-1].isdigit() else name)
    return str(value)


def _each(values: Iterable[FilePath]) -> list[str]:
    return [os.fspath(value) for value in ([values] if isinstance(values, str | os.PathLike) else values)]


def build_options(
    soc: str | None, defines: Defines, includes: Iterable[FilePath], compiler: FilePath | None, flags: Iterable[str]
) -> list[str]:
    if isinstance(defines, Mapping):
        defines = [name if value is None else f"{name}={spell(value)}" for name, value in defines.items()]
    return [
        *([f"--soc={soc}"] if soc else []),
        *([f"--compiler={os.fspath(compiler)}"] if compiler else []),
        *(f"-D{define}" for define in _each(defines)),
        *(f"-I{directory}" for directory in _each(includes)),
        *_each(flags),
    ]


def make_rules(check: bool, strict: bool, suppress: FilePath | None) -> "_native.Rules":
    return _native.rules(check, strict, os.fsencode(suppress or ""))


def run(arguments: Iterable[FilePath], directory: str) -> subprocess.CompletedProcess[str]:
    result = subprocess.run([COMMAND, *arguments], cwd=directory, stderr=subprocess.PIPE, text=True, errors="replace")
    result.stderr = result.stderr.rstrip()
    return result


def failure(result: subprocess.CompletedProcess[str]) -> Error:
    message = result.stderr.removeprefix("belay: ") or f"the belay command ended with status {result.returncode}"
    return (CompileError if result.returncode > WRONG_COMMAND_LINE else Error)(message)


def load_library(arguments: list[str], directory: str, ending: str = "") -> list["_native.Export"]:
    """Builds and loads a library, with C++ added at the end of its first source. It stays for the process's life."""
    __tracebackhide__ = True
    with contextlib.ExitStack() as cleanup:
        scratch = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="belay-"))
        library = Path(scratch, "kernels.so")
        result = run(["cc", "-shared", "-o", library, f"--exports= {ending}", *arguments], directory)
        if result.returncode != 0:
            raise failure(result)
        if result.stderr and not ending:
            warnings.warn(CompileWarning(result.stderr), stacklevel=3)
        digest = hashlib.blake2b(library.read_bytes()).digest()
        with _loading:
            if digest not in _libraries:
                _libraries[digest] = _native.load(bytes(library))
                # A debugger reads the file whenever it likes.
                if any(argument.startswith("-g") for argument in arguments):
                    atexit.register(cleanup.pop_all().close)
            return _libraries[digest]
