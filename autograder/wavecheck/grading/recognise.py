"""Tell which lesson a file is from its cells."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from nbformat import NotebookNode

from wavecheck.grading.cells import SavedCell, SavedNotebook
from wavecheck.grading.lesson_key import LessonKey
from wavecheck.grading.rebuild import rebuild
from wavecheck.grading.roles import ANSWERED, answer_of, has_tag, is_code_answer, name_of

WHOLE, PARTIAL, NAME_ONLY = 2, 1, 0


@dataclass(frozen=True, slots=True)
class Match:
    """A lesson that a file holds, and how much of it."""

    lesson: LessonKey
    strength: int
    """WHOLE if it is the lesson's notebook, PARTIAL if it only holds some of it, NAME_ONLY if it is unreadable."""
    damaged: bool
    worked: bool
    """False for a starter: a copy in which no answer has been touched."""


class Candidate(Protocol):
    """A file that holds a lesson: a `Match`, or the grader's record of one."""

    @property
    def worked(self) -> bool:
        """Whether the student has changed any answer in the file."""

    @property
    def strength(self) -> int:
        """How much of the lesson the file has: WHOLE, PARTIAL or NAME_ONLY."""


def precedence(file: Candidate) -> tuple[bool, int]:
    """Return the key by which one of a student's files counts: work beats a starter, and a whole notebook a fragment.

    A student's own commands and the grader share it. Each breaks a tie with what it knows of names and times.
    """
    return file.worked, file.strength


def may_be_notebook(filename: str, data: bytes) -> bool:
    """Return True if a file's name or first bytes suggest a notebook."""
    return ".ipynb" in filename.lower() or b"{" in data[:64]


class Recogniser:
    """Tells which of the released lessons a notebook holds."""

    def __init__(self, lessons: Mapping[Any, NotebookNode]) -> None:
        """`lessons` has each released notebook, under `assignment/name`."""
        self._lessons = {LessonKey(key): released for key, released in lessons.items()}
        marks = {key: _cell_identifiers(released) for key, released in self._lessons.items()}
        shared = Counter(mark for each in marks.values() for mark in each)
        self._unique_to_lesson = {mark: key for key, each in marks.items() for mark in each if shared[mark] == 1}
        self._known = set(shared)
        self._answers = {key: _code_answers(released) for key, released in self._lessons.items()}

    def __call__(self, filename: str, reading: SavedNotebook) -> list[Match]:
        """Return a match for the lesson that the file is, then for any other lesson whose answers it also holds."""
        cells = reading.cells
        votes = Counter[LessonKey]()
        lessons = self._lessons
        for cell in cells:
            marks = (*cell.names, cell.source.strip())
            votes.update({self._unique_to_lesson[mark] for mark in marks if mark in self._unique_to_lesson})
        held = _names_held(cells)
        answered = {key: len(names & held) / len(names) for key, names in self._answers.items() if names & held}
        best = votes.most_common(1)[0][0] if votes else None
        if not best and not answered and (reading.damaged or not cells):
            return [Match(key, NAME_ONLY, True, False) for key in lessons if key.name in filename]

        matches = []
        for key in dict.fromkeys([best, *answered] if best else answered):
            complete = answered.get(key) == 1
            most_of_it = 2 * votes[key] >= len(lessons[key].cells) and not reading.damaged
            whole = key == best and (most_of_it or (complete and votes[key] > 2))
            if key == best or not best or _holds_own_answer(lessons[key], lessons[best], cells):
                matches.append(Match(key, WHOLE if whole else PARTIAL, reading.damaged, _has_work(lessons[key], cells)))
        if any(cell.pristine and self._known.isdisjoint(cell.names) for cell in cells):
            # It was released with a cell that no lesson here has. Likeness to one, or restating it, is then not enough.
            return [each for each in matches if _is_named(each.lesson, lessons[each.lesson], filename, cells)]
        return matches


def _is_named(key: LessonKey, released: NotebookNode, filename: str, cells: list[SavedCell]) -> bool:
    """Return True if the file has this lesson's name, or the cell of one of its answers, checks or tests."""
    names = {answer_of(name) for cell in cells for name in cell.names}
    return key.name in filename or bool(_code_answers(released) & names)


def _cell_identifiers(released: NotebookNode) -> set[str]:
    """Return the name and the text of each cell of a lesson."""
    return {mark for cell in released.cells for mark in (name_of(cell), cell.source.strip())}


def _code_answers(released: NotebookNode) -> set[str]:
    """Return the names of a lesson's code answers."""
    return {name_of(cell) for cell in released.cells if is_code_answer(cell)}


def _names_held(cells: list[SavedCell]) -> set[str]:
    """Return the names that these cells have or define."""
    return {name for cell in cells for name in (*cell.names, *cell.defined)}


def _holds_own_answer(released: NotebookNode, host: NotebookNode, cells: list[SavedCell]) -> bool:
    """Return True if `cells` answer the lesson `released`, not counting the cells that the lesson `host` came with."""
    given = _cell_identifiers(host)
    own = [cell for cell in cells if given.isdisjoint((*cell.names, cell.source.strip()))]
    return bool(_code_answers(released) & _names_held(own))


def _has_work(released: NotebookNode, cells: list[SavedCell]) -> bool:
    """Return True if the cells change any answer of the lesson."""
    return any(has_tag(cell, ANSWERED) for cell in rebuild(released, cells)[0].cells)
