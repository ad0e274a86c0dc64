"""`with` blocks that take charge of the launches inside them, whoever starts those."""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any

from . import _command, _native
from ._command import FilePath
from ._errors import deliver
from ._kernels import to_capsule


@contextlib.contextmanager
def checked(
    *arrays: object, check: bool = True, strict: bool = False, suppress: FilePath | None = None
) -> Iterator[None]:
    """Raises, at the block's end, the findings of what this thread launches through ctypes.

    If arrays are given, kernels may touch no other host memory than they and their own arguments.
    """
    __tracebackhide__ = True
    rules = _command.make_rules(check, strict, suppress)
    scope = _native.enter(rules, {str(number): to_capsule(array) for number, array in enumerate(arrays, 1)}, False)
    try:
        yield
    finally:
        verdict = _native.leave(scope)
    if verdict:
        deliver(*verdict, stacklevel=3)


class Profile:
    """Filled in when its block ends. `str` gives the summary that the command prints."""

    def __init__(self) -> None:
        self.launches: list[dict[str, Any]] = []  # as in summary.json
        self._text = ""

    def __str__(self) -> str:
        return self._text

    @property
    def total_us(self) -> float:
        return float(sum(launch["total_us"] for launch in self.launches))


@contextlib.contextmanager
def profile(folder: FilePath | None = None) -> Iterator[Profile]:
    """Estimates the chip's time for what this thread launches in the block, and writes the report if given a folder."""
    __tracebackhide__ = True
    path = b"" if folder is None else os.fsencode(os.path.abspath(folder))
    if path:
        os.makedirs(path, exist_ok=True)
    result = Profile()
    scope = _native.enter(_command.make_rules(True, False, None), {}, True)
    try:
        yield result
    finally:
        verdict = _native.leave(scope)
        summary, result._text = _native.write_profile(scope, path)
        result.launches = json.loads(summary)["launches"]
    if verdict:
        deliver(*verdict, stacklevel=3)
