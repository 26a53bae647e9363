"""The checks that a student runs: `check.one_pass(one_pass)` shows a report, or raises `CheckFailed`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wavecheck.engine.report import CheckFailed
    from wavecheck.student.visible import check
else:

    def __getattr__(name):
        # The commands and the sandbox's processes import this package too, and need no check.
        if name not in __all__:
            raise AttributeError(f"module 'wavecheck' has no attribute {name!r}")
        return getattr(import_module("wavecheck.student.visible"), name)


__all__ = ["CheckFailed", "check"]
