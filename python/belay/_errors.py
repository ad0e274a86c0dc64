"""Findings and failed builds as exceptions and warnings."""

import json
import warnings
from collections.abc import Sequence
from typing import TypedDict


class Note(TypedDict):
    message: str
    file: str | None
    line: int | None


class Finding(Note):
    """A record of the JSON report."""

    kind: str
    severity: str
    related: list[Note]


class Error(Exception):
    """belay could not do as it was asked: an option is wrong, a file unreadable, or the compiler missing."""

    __module__ = "belay"


class CompileError(Error):
    """The source does not compile, or names something that belay lacks."""

    __module__ = "belay"


class KernelError(Error):
    """At least one finding is an error. `findings` has them all, the warnings too."""

    __module__ = "belay"

    def __init__(self, text: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(text)
        self.findings = list(findings)


class CompileWarning(UserWarning):
    """What the compiler said of a source that compiles."""

    __module__ = "belay"


class KernelWarning(UserWarning):
    """A finding that is no error."""

    __module__ = "belay"

    def __init__(self, text: str, finding: Finding | None = None) -> None:
        super().__init__(text)
        self.finding = finding


def deliver(report: str, texts: Sequence[str], stacklevel: int) -> None:
    """Raises the findings or warns of them; `stacklevel` counts from the caller."""
    __tracebackhide__ = True
    findings: list[Finding] = json.loads(report)["findings"]
    if any(finding["severity"] == "error" for finding in findings):
        raise KernelError("".join(texts).rstrip(), findings)
    for text, finding in zip(texts, findings, strict=True):
        warnings.warn(KernelWarning(text.rstrip(), finding), stacklevel=stacklevel + 1)
