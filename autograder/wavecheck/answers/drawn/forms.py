"""A kernel and a driver whose cells start empty, and whose checks also take the task code."""

from collections.abc import Collection
from typing import Any

from wavecheck.engine.modelled.check import WRITE_IT
from wavecheck.engine.running.driver import Driver
from wavecheck.engine.running.kernel import Kernel


class OwnKernel(Kernel):
    def refuse(self, name: str, work: Any, answers: Collection[str] = ()) -> str | None:
        return _reworded(name, work, super().refuse(name, work, answers))


class OwnDriver(Driver):
    def refuse(self, name: str, work: Any, answers: Collection[str] = ()) -> str | None:
        return _reworded(name, work, super().refuse(name, work, answers))


def _reworded(name: str, work: Any, reason: str | None) -> str | None:
    if work is None:
        return f"`{name}` is still None. {WRITE_IT} If you have: is the line `{name} = None` left over?"
    return reason and reason.replace(f"check.{name}({name})", f"check.{name}({name}, task_code)")
