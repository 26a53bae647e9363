"""Answers as a student makes them: a lesson's answer cell, run after that lesson's setup cells."""

import contextlib
import functools
import io
import itertools
import linecache
import re
import textwrap

import pytest

from tests.support.lessons import LESSONS
from wavecheck import CheckFailed, check
from wavecheck.hidden import award
from wavegrade.authoring.starters import to_solution, to_starter

REGION = re.compile(r"^( *)(?://|###) BEGIN SOLUTION\n(.*?)^ *(?://|###) END SOLUTION\n?", re.M | re.S)
_cells_run = itertools.count()
# Each message searches every cell that is remembered, and the tests run thousands.
REMEMBERED = 20
_answer_cells, _setup_cells = [], []


@functools.cache
def _cells(answer):
    return next(lesson.cells for lesson in LESSONS if answer in lesson.answers)


def _text(answer):
    return _cells(answer)[answer].text


def solution(answer):
    return to_solution(_text(answer))


def starter(answer):
    return to_starter(_text(answer))


def filled_in(answer, code):
    """The answer cell with `code` where the student writes. Code that defines the answer itself is the whole cell."""
    if re.search(rf"^(def {answer}\(|{answer} = )", code, re.M):
        return code
    return REGION.sub(lambda found: textwrap.indent(code.strip("\n"), found[1]) + "\n", _text(answer))


@functools.cache
def _setup(answer):
    """What the lesson's setup cells define, and those cells as linecache holds them."""
    namespace, cells = {}, {}
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(io.StringIO()):
        patch.setenv("WAVEFRONT_BACKEND", "sim")
        for cell in _cells(answer).values():
            if "setup" in cell.tags:
                filename = _run(cell.text, namespace)
                cells[filename] = linecache.cache.pop(filename)
    return namespace, cells


def _run(cell, namespace):
    """Its lines can be quoted in a message, as a notebook's can."""
    filename = f"<cell {next(_cells_run)}>"
    linecache.cache[filename] = (len(cell), None, cell.splitlines(keepends=True), filename)
    exec(compile(cell, filename, "exec"), namespace)
    return filename


def run_cell(answer, cell, **names):
    """The object that the cell defines."""
    defined, setup_cells = _setup(answer)
    # Lessons type the same string on different lines, so only this one's setup may be remembered.
    while _setup_cells:
        linecache.cache.pop(_setup_cells.pop(), None)
    _setup_cells.extend(setup_cells)
    linecache.cache.update(setup_cells)
    namespace = defined | names
    _answer_cells.append(_run(cell, namespace))
    if len(_answer_cells) > REMEMBERED:
        linecache.cache.pop(_answer_cells.pop(0), None)
    return namespace[answer]


def written(answer, code, **names):
    return run_cell(answer, filled_in(answer, code), **names)


def failure(answer, work):
    """What the visible check raises, or None."""
    try:
        getattr(check, answer)(work)
    except CheckFailed as error:
        return error
    return None


def share(answer, work):
    """The share of the points that the hidden tests give."""
    return award(answer, work, points=1)
