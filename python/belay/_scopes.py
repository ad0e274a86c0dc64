"""`with` blocks that take charge of the launches inside them, whoever starts those."""

import contextlib
from collections.abc import Iterator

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
    scope = _native.enter(rules, {str(number): to_capsule(array) for number, array in enumerate(arrays, 1)})
    try:
        yield
    finally:
        verdict = _native.leave(scope)
    if verdict:
        deliver(*verdict, stacklevel=3)
