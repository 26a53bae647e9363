"""Where a notebook's cells run, and the judge beside it.

The judge is a second contained process. It has the seed and the models, and gives the points. Of the notebook it gets
only what comes down a wire: a kernel's text, or what a function returned.

The judge cannot vouch for everything. A test that is written by hand runs in the notebook's process, and can be fooled.
A function's launches and costs are counted there too, so only its result is certain.
"""

import contextlib
import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from wavecheck.grading.containment import choice
from wavecheck.grading.hidden_test_parser import Award
from wavecheck.grading.limits import MB, Limits
from wavecheck.grading.process import START_SECONDS, SandboxProcess
from wavecheck.grading.replies import CellRun, wait_for_replies
from wavefront.errors import SetupError

JUDGE_GROWTH_MB = 64
NOTEBOOK_ERRORS = ("NameError", "TaskCodeError", "WireBroken", "KeyboardInterrupt")
"""The errors that a notebook causes in the judge. Any other may be the judge's own."""


class Sandbox:
    """The sandboxed processes that run notebooks and judge them, for one thread at a time.

    They start on demand, and again after a notebook has killed one.
    """

    def __init__(
        self,
        limits: Limits,
        secrets: Sequence[Path] = (),
        cancel: threading.Event | None = None,
        containment: choice.Containment | None = None,
    ) -> None:
        """Prepare the processes for notebooks and for the judge, which cannot read `secrets`. `cancel` stops them."""
        self.containment = containment or choice.strongest()
        self.limits = limits
        cancel = cancel or threading.Event()
        self._notebook = SandboxProcess(limits, secrets, cancel, "notebook", self.containment)
        self._judged_notebook = SandboxProcess(limits, secrets, cancel, "judged notebook", self.containment)
        self._judge = SandboxProcess(limits, secrets, cancel, "judge", self.containment)
        self._judge_session = contextlib.ExitStack()

    def close(self) -> None:
        """Kill all the sandbox's processes."""
        for process in (self._notebook, self._judged_notebook, self._judge):
            process.close()
        self._judge_session.close()

    @contextlib.contextmanager
    def notebook(self, imports: Sequence[str], files: Mapping[str, bytes], judged: bool = False) -> Iterator[None]:
        """Open a fresh Python for `run`, with `imports` done, in a folder that holds only `files`.

        If all its tests are to be `judged`, it has no need of the models, and cannot import them.
        """
        self._student = self._judged_notebook if judged else self._notebook
        if judged:
            self._judge.start()
        with self._student.notebook(imports, files):
            yield

    def run(self, source: str, environment: Mapping[str, str]) -> CellRun:
        """Run a cell in the open notebook, with these environment variables. After a fatal run the notebook is over."""
        self._student.send({"kind": "cell", "source": source, "environment": environment})
        return wait_for_replies([self._student], self.limits)[0]

    def judge(self, award: Award, environment: Mapping[str, str]) -> CellRun:
        """Have the judge call an award function on the open notebook's variables, and return its run.

        The notebook can add an error or an event to that, and nothing else.
        """
        self._ensure_judge()
        one_end, other_end = socket.socketpair()
        self._student.send({"kind": "serve", "environment": {}}, one_end)
        self._judge.send({"kind": "award", "award": asdict(award), "environment": environment}, other_end)
        theirs, verdict = wait_for_replies([self._student, self._judge], self.limits)
        error = verdict.error and (theirs.error or verdict.error)
        events = verdict.events | theirs.events
        if verdict.events & {"died", "memory"} or (verdict.error and verdict.error[0] not in NOTEBOOK_ERRORS):
            events |= {"judge"}
        return replace(verdict, error=error, events=events, fatal=theirs.fatal)

    def _ensure_judge(self) -> None:
        """Start the judge process, and restart it once it, or its compiler, is JUDGE_GROWTH_MB over its first size.

        Until then it keeps what it compiled.
        """
        if not self._judge.is_in_a_notebook or self._judge.largest_memory() > self._judge_most_memory:
            self._judge_session.close()
            self._judge_session.enter_context(self._judge.notebook((), {}))
            self._judge.send({"kind": "compile", "environment": {}})
            (trial,) = wait_for_replies([self._judge], replace(self.limits, seconds=START_SECONDS))
            if trial.error or trial.fatal:
                self._judge.close()
                reason = trial.error[1] if trial.error else f"Its limit of memory is {self.limits.memory_mb:g} MB."
                raise SetupError(f"No kernel can be compiled in the sandbox, so nothing was graded. {reason}")
            self._judge_most_memory: int = self._judge.largest_memory() + JUDGE_GROWTH_MB * MB
