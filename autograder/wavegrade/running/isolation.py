"""Choose the sandbox for other people's code, prove it with a probe, and refuse to go on without one."""

import builtins
import contextlib
import shlex
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wavecheck.engine.rendering.text import SIGNS
from wavecheck.grading.containment import bubblewrap, choice
from wavecheck.grading.containment.choice import Containment
from wavecheck.grading.disk import DiskFull, require_room
from wavecheck.grading.hidden_test_parser import Award
from wavecheck.grading.limits import Limits
from wavecheck.grading.replies import CellRun
from wavecheck.grading.sandbox import Sandbox
from wavegrade.errors import Refusal
from wavegrade.running.probe import Reached, probe

OVERRIDE = "To grade all the same, add --no-sandbox."
DETAILS_LEFT_OUT = "The details are left out, since this was graded with no sandbox. `wavefront status` shows them."
KNOWN_ERRORS = {*dir(builtins), "CheckFailed", "TaskCodeError"}


@dataclass(frozen=True)
class Isolation:
    """How student code is kept from `secrets`. `holds` is False if it is not."""

    containment: Containment
    secrets: tuple[Path, ...]
    holds: bool
    description: str

    def sandbox(self, limits: Limits, cancel: threading.Event | None = None) -> Sandbox:
        """Return a new sandbox. If the isolation does not hold, it drops all text that a notebook wrote."""
        kind = _GradingSandbox if self.holds else _RedactingSandbox
        return kind(limits, self.secrets, cancel, self.containment)


def isolate(secrets: Iterable[Path | None], no_sandbox: bool, override: str = OVERRIDE) -> Isolation:
    """Return this machine's sandbox, once a probe in it has failed to reach `secrets`, a new file and a new listener.

    Otherwise raise a Refusal that ends with `override`, or with `no_sandbox` return whatever containment still runs.
    """
    if sys.platform == "win32":
        raise Refusal("Grading needs Linux or macOS. On Windows, run it in WSL.")
    paths = tuple(dict.fromkeys(path.resolve() for path in secrets if path))
    containment = choice.for_grading()
    problem: str | None = "there is no sandbox"
    if containment != Containment():
        try:
            problem = _describe_leak(containment, probe(containment, paths))
        except DiskFull:
            raise
        except RuntimeError as error:
            problem = f"code does not run in {containment.name} ({str(error).strip().splitlines()[-1]})"
            containment = Containment()
    if problem is None:
        return Isolation(containment, paths, True, _description(containment))
    if not no_sandbox:
        raise Refusal(f"Nothing was graded, because {problem}.\n{_how_to_get_one()}\n{override}")
    risk = "Student code can reach your files, so its output and error messages are kept out of feedback."
    return Isolation(containment, paths, False, f"WARNING: {problem}. {risk} {_how_to_get_one()}")


def _describe_leak(containment: Containment, reached: Reached) -> str | None:
    """Return what is wrong with the sandbox, or None."""
    if reached.file or reached.listener:
        what = "read a private file" if reached.file else "opened a network connection"
        return f"a probe in {containment.name} {what}"
    if not reached.secrets:
        return None
    names = shlex.join(map(str, reached.secrets))
    if containment == Containment(another_user=True):
        return f"the only sandbox here is another user, who can read your files. Close them with `chmod go-rwx {names}`"
    return f"a probe in {containment.name} read {names}. Keep your files apart from the folders of Python itself"


def _description(containment: Containment) -> str:
    """Return the line that tells the instructor which sandbox is used."""
    line = f"Student code runs in {containment.name}, which has just passed a probe."
    if containment.bubblewrap or containment.seatbelt:
        return line
    return f"{line} The stronger sandbox is not used, because {bubblewrap.why_unavailable()}"


def _how_to_get_one() -> str:
    """Return advice on getting a sandbox on this machine."""
    if sys.platform == "linux" and (reason := bubblewrap.why_unavailable()):
        return f"To get a sandbox, set up bubblewrap: {reason}"
    return "To get a sandbox, grade on a Linux machine, or in a Linux virtual machine, with its own bubblewrap package."


class _GradingSandbox(Sandbox):
    """Stops the run, and gives no score, if a notebook's folder is on a disk too full for the files it may write."""

    @contextlib.contextmanager
    def notebook(self, imports: Sequence[str], files: Mapping[str, bytes], judged: bool = False) -> Iterator[None]:
        """Open a fresh Python as `Sandbox.notebook` does. Raise DiskFull if the disk is full before or after."""
        room = 0 if self.containment.has_own_disk else min(self.limits.file_mb, Limits().file_mb)
        require_room(room)
        with super().notebook(imports, files, judged):
            yield
        require_room(room)


class _RedactingSandbox(_GradingSandbox):
    """Drops all text that a notebook wrote. It could read the seed, and no search finds every spelling of that."""

    def run(self, source: str, environment: Mapping[str, str]) -> CellRun:
        """Run a cell, and return its run without its reports or any text that it wrote."""
        return replace(_without_text(super().run(source, environment)), reports=())

    def judge(self, award: Award, environment: Mapping[str, str]) -> CellRun:
        """Judge an answer, and keep only the claims of its report.

        The rest quotes the student's code, values and errors.
        """
        run = _without_text(super().judge(award, environment))
        reports = []
        for _, report in run.reports:
            claims = [f"{SIGNS[each['status']]} {each['claim']}" for each in report["requirements"]]
            reports.append(("\n".join(claims if report["passed"] else [*claims, DETAILS_LEFT_OUT]), report))
        return replace(run, reports=tuple(reports))


def _without_text(run: CellRun) -> CellRun:
    """Return a run without what it printed, and with no more of its error than a well-known name."""
    error = run.error and (run.error[0] if run.error[0] in KNOWN_ERRORS else "Error", DETAILS_LEFT_OUT)
    return replace(run, printed="", error=error)
