"""The checks that a student runs: `check.one_pass(one_pass)` shows a report, or raises `CheckFailed`."""
# ruff: noqa: F401

from typing import TYPE_CHECKING

from wavefront.lazy import lazy_imports

if TYPE_CHECKING:
    from wavecheck.engine.report import CheckFailed
    from wavecheck.student.practice import practise
    from wavecheck.student.visible import check
else:
    # The commands and the sandbox's processes import this package too, and need no check.
    __all__, __getattr__ = lazy_imports(__name__, __file__)
