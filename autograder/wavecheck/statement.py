"""Lesson 15: a student's task in words, with its worked example and its figure."""

import html
from dataclasses import dataclass
from typing import TYPE_CHECKING

from wavecheck.engine.rendering.html import inline
from wavefront.tasks import Task, draw_code, require_term, task_of, term_name, wording

if TYPE_CHECKING:
    from wavefront.figures import Picture

__all__ = ["statement"]

BOX = "border-left:4px solid #0072B2;padding:.3em 1em;max-width:60em;line-height:1.5"
BLOCK = "font-family:var(--jp-code-font-family,monospace);padding:.4em .8em;background:rgba(128,128,128,.12)"
ENTRY = "text-align:left;padding:.2em .8em;border-bottom:1px solid rgba(128,128,128,.4)"
HEADINGS = ("move", "starts with the score of cell", "and then")


def statement(task_code: str, term: str = "") -> "Statement | NewCode":
    """Return the task that a code names, in words. For an empty code, return a new code for this term."""
    if isinstance(task_code, str) and not task_code.strip():
        return NewCode(draw_code(term), term_name(term))
    require_term(task_code, term)
    return Statement(task_of(task_code), task_code.strip())


@dataclass(frozen=True, repr=False)
class NewCode:
    """A task code that has just been drawn, which shows itself with what to do next."""

    code: str
    term: str

    def advice(self) -> list[str]:
        """Return the paragraphs that tell a student what to do with the code."""
        unnamed = (
            "This copy of the lesson names no term. If you are in a class, first make sure that it is the copy that "
            "your instructor asked you to use."
        )
        paragraphs = [
            "Copy that line over the one in the cell above, run that cell and then this one, and save the notebook. "
            "Note the code somewhere else too.",
            "If you have had a code before and have started on its task, put that one back instead: a new code is for "
            "another task.",
        ]
        return paragraphs if self.term else [*paragraphs, unnamed]

    def __repr__(self) -> str:
        return "\n\n".join(["Here is a new task code.", f'task_code = "{self.code}"', *self.advice()])

    def _repr_html_(self) -> str:
        """Return the new task code, and what to do with it, as HTML for Jupyter."""
        line = f'<p style="{BLOCK};user-select:all">task_code = "{self.code}"</p>'
        return _boxed("<p><b>Here is a new task code.</b></p>", line, *map(_paragraph, self.advice()))


@dataclass(frozen=True, repr=False)
class Statement:
    """A task in words.

    Its example is worked out only when it is shown, since a notebook being graded has no reference.
    """

    task: Task
    code: str

    def title(self) -> str:
        """Return the heading, with the task's code."""
        return f"Task {self.code}: {wording.title(self.task)}"

    def parts(self) -> dict[str, str]:
        """Return each paragraph of the task, by its heading."""
        task = self.task
        return {
            "Corner.": wording.describe_corner(task),
            "Recurrence.": wording.describe_recurrence(task),
            "Ties.": wording.describe_ties(task),
            "Border.": wording.describe_border(task),
            "Layout.": wording.describe_layout(task),
        }

    def example(self) -> tuple[str, str, "Picture"]:
        """Return the worked example: a sentence, the arithmetic of one cell on the path, and the figure."""
        from wavecheck.answers.models.tasks import TaskCase, solved
        from wavefront.figures.tasks import worked_task

        a, b = wording.EXAMPLE
        right = solved(TaskCase(a, b, task=self.task))
        rules, tied = right.rules, right.tied()
        walk = rules.walk(right.moves.ravel().tolist())
        chosen = max(tied, key=lambda at: (len(tied[at]) > 1, at != walk[-1], at in walk, len(tied[at]) == 2))
        path, (line, slot) = [rules.cell(*at) for at in walk], rules.slot(*chosen)
        scoring = ", with MATCH 3, MISMATCH −3 and GAP 2" if self.task.uses_scoring else ""
        told = (
            f"For A = {a} and B = {b}{scoring}, `H` has shape {right.H.shape}. The score is "
            f"{right.H[rules.slot(*walk[-1])]}, and the path is `{path}`. The framed cell is on diagonal "
            f"{sum(chosen)}. It is in line {line}, slot {slot}, which to a kernel is `H[{rules.place(*chosen)}]`."
        )
        held = {rules.slot(p, q): rules.cell(p, q) for p in range(len(a) + 1) for q in range(len(b) + 1)}
        scores, moves = right.as_matrix(right.H), right.as_matrix(right.moves)
        figure = worked_task(self.task, a, b, scores, moves, path, held, right.H.shape, rules.cell(*chosen))
        return told, right.arithmetic(*chosen), figure

    def __repr__(self) -> str:
        """Return the task's rules and worked example, as plain text."""
        ways = "".join(
            f"\n  move {move}, from cell {cell}: {price}" for move, cell, price in wording.describe_ways(self.task)
        )
        parts = [f"{name} {text}{ways if name == 'Recurrence.' else ''}" for name, text in self.parts().items()]
        told, arithmetic, _ = self.example()
        return "\n\n".join([self.title(), *parts, f"Example. {told}", arithmetic])

    def _repr_html_(self) -> str:
        """Return the task's figure, rules and worked example, as HTML for Jupyter."""
        rows = [[f'<th scope="col" style="{ENTRY}">{heading}</th>' for heading in HEADINGS]]
        rows += [
            [f'<td style="{ENTRY}">{inline(text)}</td>' for text in way] for way in wording.describe_ways(self.task)
        ]
        body = "".join(f'<tr style="background:none">{"".join(row)}</tr>' for row in rows)
        table = f'<table style="margin:0 0 1em;font-size:inherit;table-layout:auto">{body}</table>'
        told, arithmetic, figure = self.example()
        parts = {name: _paragraph(text, name) for name, text in self.parts().items()}
        parts["Recurrence."] += table
        return _boxed(
            f"<p><b>{html.escape(self.title())}</b></p>",
            f"<p>{figure._repr_html_()}</p>",
            *parts.values(),
            _paragraph(told, "Example."),
            f'<div style="{BLOCK};white-space:pre;overflow-x:auto">{html.escape(arithmetic)}</div>',
        )


def _paragraph(text: str, name: str = "") -> str:
    """Return a paragraph of HTML, with `name` in bold before it."""
    return f"<p>{f'<b>{name}</b> ' if name else ''}{inline(text)}</p>"


def _boxed(*parts: str) -> str:
    """Return pieces of HTML in the statement's box."""
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{BOX}">{"".join(parts)}</div>'
