"""What the site must not hold: lines of a solution, model answers and rubrics, and the seed."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from wavecheck.markdown import replace_code_blocks
from wavegrade.authoring.starters import to_solution, written_lines
from wavegrade.site.hide_answers import accesses_in

_SHORTEST = 12  # shorter pieces, such as `return H;`, turn up anywhere by chance
# A line of a profile's listing, or one that a message quotes after its number.
_LISTED_LINE = re.compile(r"(?P<number><code[^>]*>|\d+ \| )(?P<line>[^<\n]*)")
_LINE_LEFT_OUT = "(part of an answer)"
_LEFT_OUT = "*An example is left out here, since it shows a solution. The repository's copy of this page has it.*"


@dataclass(frozen=True)
class Secrets:
    """The pieces of text that the site must not show. They have no white space, so layout cannot hide one."""

    pieces: frozenset[str]
    starts: frozenset[str]
    """An output may cut a long line short."""
    lines: frozenset[str] = frozenset()
    """Every line that students write, even one that is short or is also given."""
    discussed: frozenset[str] = frozenset()
    """The restated lines whose array elements the page names."""

    def in_text(self, text: str) -> bool:
        """Return True if the text quotes a solution or a model answer."""
        squeezed = _squeeze(text)
        return any(piece in squeezed for piece in self.pieces)

    def in_html(self, markup: str) -> bool:
        """Return True if the HTML's text quotes a solution or a model answer, or the start of a line of one."""
        squeezed = _squeeze(html.unescape(re.sub(r"<[^>]*>", "", markup)))
        return any(piece in squeezed for piece in self.pieces | self.starts)

    def without_lines(self, markup: str) -> str:
        """Return the HTML with a note in place of each line of a solution, so that a profile keeps its figures."""

        def replace(found: re.Match[str]) -> str:
            """Return one numbered line of code as it is, or with a note in place of its code if that is secret."""
            line = html.unescape(found["line"])
            is_secret = _squeeze(_code(line)) in self.lines or self.in_html(found["line"])
            if not is_secret:
                return found[0]
            if _squeeze(_code(line)) in self.discussed and (accesses := accesses_in(line)):
                return f"{found['number']}(uses {html.escape(accesses)})"
            return found["number"] + _LINE_LEFT_OUT

        return re.sub(_LISTED_LINE, replace, markup)

    def without_examples(self, guide: str) -> str:
        """Return the guide, with a note in place of each block of code that has one of the course's solutions."""

        def replace(block: str) -> str:
            """Return a block of code as it is, or a note in its place if it has a secret."""
            before_fence = re.split("```|~~~", block)[0]
            return before_fence + _LEFT_OUT if self.in_text(block) else block

        return replace_code_blocks(guide, replace)


def secrets_of(
    sources: Sequence[NotebookNode], given: str, restated: Iterable[str] = (), discussed: Iterable[str] = ()
) -> Secrets:
    """Return the text that the web site must not show: the answers in the `sources`, and the `restated` lines.

    What the public text `given` has already is no secret. `discussed` are lines whose array elements may be named.
    """
    known = _squeeze(given)
    pieces = {_squeeze(piece) for source in sources for cell in source.cells for piece in _pieces(cell)}
    hidden = {_squeeze(_code(line)) for line in restated}
    pieces |= hidden
    answers = [cell for source in sources for cell in source.cells if cell.cell_type == "code" and is_solution(cell)]
    lines = hidden | {_squeeze(_code(line)) for cell in answers for line in written_lines(cell.source)}
    private = frozenset(piece for piece in pieces if len(piece) >= _SHORTEST and piece not in known)
    starts = frozenset(start for piece in private if (start := piece[: 2 * _SHORTEST]) not in known)
    return Secrets(
        private, starts, frozenset(lines - {"", "}"}), frozenset(_squeeze(_code(line)) for line in discussed)
    )


def _pieces(cell: NotebookNode) -> Iterator[str]:
    """Yield the lines of a solution, or the sentences of a model answer."""
    if not is_solution(cell):
        return
    if cell.cell_type == "code":
        yield from map(_code, to_solution(cell.source).splitlines())
    else:
        yield from re.split(r"[.\n]", re.sub(r".*(BEGIN|END) SOLUTION.*", "", cell.source))


def _code(line: str) -> str:
    """Return the line without its comment, as a view quotes it."""
    return re.split(r"//|#", line)[0]


def _squeeze(text: str) -> str:
    """Return the text without white space."""
    return "".join(text.split())
