"""How a judgement reaches the student."""

import sys
from typing import Any

from wavecheck.engine.rendering import html, text
from wavecheck.engine.verdicts import Judgement

MEDIA_TYPE = "application/vnd.wavecheck.report+json"


class Report(Judgement):
    """A judgement that draws itself."""

    def __str__(self) -> str:
        """Return the report as plain text."""
        return text.render(self)

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        """Return the report for Jupyter: as text, as HTML, and as data that grading reads."""
        data: dict[str, Any] = {
            "answer": self.answer,
            "passed": self.passed,
            "mistake": self.mistake,
            "requirements": [{"claim": verdict.claim, "status": verdict.status} for verdict in self.verdicts],
        }
        if self.cost:
            data["cost"] = list(self.cost)
        if any(verdict.points != 1 for verdict in self.verdicts):
            data["share"] = self.share_of(1)
        return {"text/plain": str(self), "text/html": html.render(self), MEDIA_TYPE: data}


class CheckFailed(AssertionError):
    """An answer misses a requirement. `mistake` names the diagnosed mistake or the simulator's finding, or is None."""

    def __init__(self, message: str, mistake: str | None = None) -> None:
        super().__init__(message)
        self.mistake = mistake

    def _render_traceback_(self) -> list[str]:
        """Return one line in place of a traceback, since a notebook has just shown the whole report."""
        headline = str(self).partition("\n")[0]
        return [f"CheckFailed: {headline} Fix the answer, run its cell, then run this check again."]


def shell() -> Any:
    """Return the running IPython shell, or None. IPython is slow to import, so it is never imported here."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def show(report: Report, or_print: bool) -> None:
    """Display a report in a notebook. Elsewhere, print it if `or_print`."""
    if shell():
        sys.modules["IPython"].display.display(report._repr_mimebundle_(), raw=True)
    elif or_print:
        print(_printable(str(report)))


def _printable(words: str) -> str:
    """Return text that stdout can encode. Output that is piped on Windows is in Windows-1252, which has no ✓."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if not "✓✗".encode(encoding, "ignore"):
        words = words.replace("✓", "+").replace("✗", "x")
    return words.encode(encoding, "replace").decode(encoding)
