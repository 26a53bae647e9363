"""The check of an exercise of this course."""

from typing import Any

from wavecheck import answers
from wavecheck.engine.modelled.check import ModelledCheck
from wavecheck.engine.running.calling import function_name
from wavecheck.engine.running.kernel import Kernel
from wavecheck.engine.running.rpc_client import call_remote
from wavecheck.engine.running.values import is_named_kernel
from wavefront import given


class LessonCheck(ModelledCheck):
    """A modelled check that also knows the course's other answers."""

    def refuse(self, work: Any) -> str | None:
        """Return why `work` cannot be checked: it is of the wrong kind, is another answer, or uses the course's own."""
        name = self.name
        if isinstance(work, str) and isinstance(self.runner, Kernel):
            return (
                f"check.{name} was given text, and needs the kernel made from that text: "
                f'`{name} = cp.RawKernel(code, "{name}", options=scoring.defines)`.'
            )
        is_kernel = is_named_kernel(work)
        other = work.name if is_kernel else call_remote(work, function_name)
        if other != name and other in answers.names():
            kind = "kernel" if is_kernel else "function"
            return f"check.{name} was given the {kind} `{other}`, which is another answer. Pass it `{name}`."
        if reason := super().refuse(work):
            return reason
        if is_kernel and (borrowed := given.given_solution_in(name, work.code)):
            return (
                f"Your `{name}` uses `{borrowed}` from `wavefront.given`, which is the course's own answer, lent to "
                f"the next lesson. Take it out, and write those lines yourself in the cell that defines `{name}`."
            )
        return None
