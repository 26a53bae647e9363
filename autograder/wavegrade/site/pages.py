"""The pages that come from notebooks, as the Markdown that MyST reads."""

import re
from collections.abc import Callable, Iterator, Mapping
from html import escape
from urllib.parse import quote

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from wavecheck.engine.report import MEDIA_TYPE
from wavecheck.markdown import relink
from wavegrade.site import colab
from wavegrade.site.notebook import Notebook, is_example
from wavegrade.site.outputs import as_html
from wavegrade.site.repository import Repository
from wavegrade.site.running import Run
from wavegrade.site.secrets import Secrets, secrets_of

_QUOTED = re.compile(r"^\s*\d+ \|", re.M)
_NOTE = "This is the notebook as students get it, to read. The figures and results are those of right answers."
_REPORTS = """# Sample check reports

Each answer has a check, which a student runs as often as they like. It says which requirements hold, finds the
smallest input that fails, and names the mistake when the evidence fits one. These reports are real: the site's
build made a small mistake in each answer, such as a wrong sign, and ran its check."""


def lesson_page(notebook: Notebook, run: Run, to_colab: str | None, place_of: Callable[[str], str | None]) -> str:
    """Return a lesson's page: its cells, their outputs, and links to open or download it."""
    secrets = _secrets(notebook)
    parts = []
    for cell, text in zip(notebook.released.cells, notebook.shown, strict=True):
        if cell.cell_type == "markdown":
            prose = relink(text, notebook.origin, place_of)
            parts.append(_fenced("{container} written", prose) if is_solution(cell) else prose)
        elif cell.cell_type == "code":
            parts.append(
                _fenced("{code-block} lesson", f":class: answer\n\n{text}" if is_solution(cell) else f"\n{text}")
            )
            if report := as_html(run.starter.get(cell.id, ()), secrets):
                parts.append(_raw(f"<details><summary>What this check says of the starter</summary>{report}</details>"))
            elif shown := as_html(run.solved.get(cell.id, ()), secrets):
                parts.append(_raw(shown))
    body = "\n\n".join(parts).lstrip()
    heading, _, body = body.partition("\n") if notebook.title else (f"# {notebook.path.stem}", "", body)
    note = f'<p class="caption">{_NOTE}</p>'
    return "\n\n".join(
        [heading, _raw(f'<p class="ways">{"".join(_download_links(notebook, to_colab))}</p>{note}'), body]
    )


def reports_page(runs: Mapping[Notebook, Run]) -> str | None:
    """Return the page of sample reports: a mistake from each lesson, a starter and a pass.

    None if there are no checks.
    """
    checked = [(notebook, run) for notebook, run in runs.items() if run.starter]
    if not checked:
        return None
    parts = [_REPORTS]

    def add(notebook: Notebook, check: str, state: str, outputs: list[NotebookNode]) -> None:
        """Add one check's report to the page, under a heading and a link to its lesson, unless it is empty."""
        if report := as_html(outputs, _secrets(notebook)):
            link = f"From [{notebook.title or notebook.path.stem}]({quote(notebook.key)}.md)."
            parts.extend([f"## `{check.removesuffix('-check')}`, {state}", link, _raw(report)])

    named = {None}
    for notebook, run in checked:
        for check, outputs in run.mutated.items():
            for report in (each for each in outputs if MEDIA_TYPE in each.get("data", {})):
                # A line with a mistake in it is not the solution's own, but would give that away all the same.
                if report.data[MEDIA_TYPE]["mistake"] not in named and not _QUOTED.search(report.data["text/plain"]):
                    named.add(report.data[MEDIA_TYPE]["mistake"])
                    add(notebook, check, "with a mistake", [report])
                    break
    notebook, run = checked[0]
    check = next(iter(run.starter))
    add(notebook, check, "not yet begun", run.starter[check])
    add(notebook, check, "once it is right", run.solved[check])
    return "\n\n".join(parts)


def contents(sections: Mapping[str, list[str]]) -> str:
    """Return the Markdown of the side bar, from the pages under each caption."""
    trees = (f":hidden:\n:caption: {caption}\n\n" + "\n".join(pages) for caption, pages in sections.items() if pages)
    return "\n\n".join(_fenced("{toctree}", tree) for tree in trees)


def colab_link(notebook: Notebook, repository: Repository | None) -> str:
    """Return the HTML link that opens a lesson in Colab, or that downloads its copy for Colab."""
    if repository and (link := repository.in_colab(colab.place(notebook))):
        return f'<a href="{escape(link)}">Open in Colab</a>'
    return f'<a href="../{quote(colab.place(notebook))}" download>Download a copy to upload to Colab</a>'


def _download_links(notebook: Notebook, to_colab: str | None) -> Iterator[str]:
    """Yield the HTML links at the top of a lesson's page."""
    if to_colab:
        yield to_colab
    yield f'<a href="{quote(notebook.path.name)}" download>Download the notebook</a>'
    if notebook.checks.exists():
        yield f'<a href="{quote(notebook.checks.name)}" download>Download its checks, to keep beside it</a>'


def _secrets(notebook: Notebook) -> Secrets:
    """Return what the outputs on a lesson's page must not quote: its own answers, and those that it restates."""
    shown = "\n".join(notebook.shown)
    restated = set(notebook.text.split("\n")) - set(shown.split("\n"))
    examples = {line for cell in notebook.released.cells if is_example(cell) for line in cell.source.split("\n")}
    return secrets_of([notebook.source], shown, restated, restated & examples)


def _raw(markup: str) -> str:
    """Return a MyST block that holds this HTML."""
    return _fenced("{raw} html", f"<div>{markup}</div>")


def _fenced(kind: str, text: str) -> str:
    """Return a fenced block, with a fence longer than any in the text."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}{kind}\n{text}\n{fence}"
