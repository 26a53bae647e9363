"""Tell a student's words from their code, to find a written answer that is not in its cell."""

import ast
import re
import warnings

from wavecheck.grading.cells import SavedCell
from wavecheck.grading.syntax import LONGEST_CELL, UNPARSABLE, parse_python

LINE_OF_CODE = re.compile(r"(?m)^[ \t]*(?:[%!?]|(?:def|import) |(?:for|while|if) .*:$|\w[\w.]+[(\[?]|[\w.]+ ?=)")
SENTENCE = re.compile(r"\b(?:[^\W\d_]{1,30} ){5}[^\W\d_]")
"""Six words in a row, which code seldom has."""


def is_prose(cell: SavedCell) -> bool:
    """Return True for Markdown, or a code cell that has only comments, bare strings, or text that is not like code."""
    if cell.kind != "code":
        return True
    source = cell.source[:LONGEST_CELL]
    try:
        with warnings.catch_warnings(action="ignore"):
            body = parse_python(source).body
    except UNPARSABLE:
        return not LINE_OF_CODE.search(source)
    return all(isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) for node in body)


def lines_of(source: str) -> set[str]:
    """Return the lines of a cell that are not blank, stripped."""
    return {line.strip() for line in source[:LONGEST_CELL].splitlines()} - {""}


def may_be_an_answer(cell: SavedCell, given: set[str], *, below: bool, next_to: bool) -> bool:
    """Return True if what the student typed in a cell may answer a written question.

    That is any Markdown `below` the question, all but plain code `next_to` it, and a sentence that stands alone
    anywhere. The `given` lines are the lesson's own.
    """
    typed = "\n".join(lines_of(cell.source) - given)
    if (below and cell.kind != "code") or (next_to and not LINE_OF_CODE.search(typed)):
        return bool(typed)
    return SENTENCE.search(typed) is not None and (next_to or is_prose(cell))
