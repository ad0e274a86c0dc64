"""Operator projects, through `belay op` and .npy files."""

import importlib
import json
import os
import sys
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _command
from ._command import Defines, FilePath
from ._errors import CompileWarning, Finding, KernelError, KernelWarning


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _save(path: Path, array: Any) -> None:
    numpy, torch = importlib.import_module("numpy"), sys.modules.get("torch")
    if torch and isinstance(array, torch.Tensor):
        array = array.detach()
        # This is how numpy writes bfloat16.
        array = array.view(torch.int16).numpy().view("V2") if array.dtype == torch.bfloat16 else array.numpy()
    elif hasattr(array, "__dlpack__") and not hasattr(array, "__array__"):
        array = numpy.from_dlpack(array)
    numpy.save(path, array, allow_pickle=False)


def _load(path: Path, as_tensor: bool) -> Any:
    array = importlib.import_module("numpy").load(path)
    is_bfloat16 = array.dtype == "V2"
    if as_tensor:
        torch = sys.modules["torch"]
        return torch.from_numpy(array.view("int16")).view(torch.bfloat16) if is_bfloat16 else torch.from_numpy(array)
    return array.view(importlib.import_module("ml_dtypes").bfloat16) if is_bfloat16 else array


def _attribute(value: Any) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_attribute, value))}]"
    return _command.spell(value)


def _output(dtype: object, shape: Sequence[int] | None) -> str:
    name = "" if dtype is None else _command.dtype_name(dtype)
    return name + ("" if shape is None else _attribute(tuple(shape)))


def _first_line(finding: Finding) -> str:
    place = f"{finding['file']}:{finding['line']}: " if finding["file"] else ""
    return f"{place}{finding['severity']}: {finding['message']} [{finding['kind']}]"


def run_operator(
    project: FilePath,
    inputs: Mapping[str, Any],
    attrs: Mapping[str, object] | None = None,
    *,
    outputs: Mapping[str, Any] | None = None,
    profile: FilePath | None = None,
    soc: str | None = None,
    defines: Defines = (),
    includes: Iterable[FilePath] = (),
    compiler: FilePath | None = None,
    flags: Iterable[str] = (),
    check: bool = True,
    strict: bool = False,
    suppress: FilePath | None = None,
) -> dict[str, Any]:
    """Runs a project's shape inference, tiling and kernel, and returns its outputs by name.

    They are torch tensors if an input is, and numpy arrays otherwise. `outputs` gives `(dtype, shape)` where the
    project does not infer them; either may be None. A dynamic input or output is a list.
    """
    __tracebackhide__ = True
    torch = sys.modules.get("torch")
    arrays = [(name, array) for name, value in inputs.items() for array in _each(value) if array is not None]
    with tempfile.TemporaryDirectory(prefix="belay-") as folder:
        results, report = Path(folder, "outputs"), Path(folder, "report.json")
        arguments: list[FilePath] = ["op", os.path.abspath(project), "-o", results, "--report", report]
        for number, (name, array) in enumerate(arrays):
            _save(Path(folder, f"{number}.npy"), array)
            arguments.append(f"--input={name}={folder}/{number}.npy")
        arguments += [f"--attr={name}={_attribute(value)}" for name, value in (attrs or {}).items()]
        arguments += [
            f"--output={name}={_output(*one)}" for name, all_ in (outputs or {}).items() for one in _each(all_)
        ]
        arguments += _command.build_options(soc, defines, includes, compiler, flags)
        arguments += [flag for flag, wanted in (("--no-check", not check), ("--strict", strict)) if wanted]
        for option, path in (("suppress", suppress), ("profile", profile)):
            arguments += [f"--{option}={os.fspath(path)}"] if path else []

        result = _command.run(arguments, os.getcwd())
        findings: list[Finding] = json.loads(report.read_bytes())["findings"] if report.exists() else []
        if any(finding["severity"] == "error" for finding in findings):
            raise KernelError(result.stderr, findings)
        if result.returncode != 0:
            raise _command.failure(result)
        for finding in findings:
            warnings.warn(KernelWarning(_first_line(finding), finding), stacklevel=2)
        if result.stderr and not findings and not profile:
            warnings.warn(CompileWarning(result.stderr), stacklevel=2)
        as_tensors = torch is not None and any(isinstance(array, torch.Tensor) for _, array in arrays)
        return {path.stem: _load(path, as_tensors) for path in sorted(results.glob("*.npy"))}
