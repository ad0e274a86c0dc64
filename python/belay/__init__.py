"""Runs Ascend C and PTO kernels on numpy arrays and CPU tensors, and raises the bugs that the chip would hide.

kernels = belay.load("add.asc")
kernels.add_custom[8](x, y, z, x.size)
"""

from ._errors import CompileError, CompileWarning, Error, Finding, KernelError, KernelWarning
from ._kernels import Kernel, Kernels, Template, load
from ._operator import run_operator
from ._scopes import Profile, checked, profile

__all__ = [
    "CompileError",
    "CompileWarning",
    "Error",
    "Finding",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "Kernels",
    "Profile",
    "Template",
    "checked",
    "load",
    "profile",
    "run_operator",
]
