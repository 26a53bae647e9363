"""What the course gives, which counts for nothing: its starters, examples, hints, solutions and model answers."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from wavecheck.grading.cells import SavedCell, as_cells, read_notebook
from wavegrade.copies.expressions import code_keys
from wavegrade.copies.features import word_features
from wavegrade.copies.statements import cuda_statements, python_statements
from wavegrade.course.lessons import Lesson

if TYPE_CHECKING:  # It loads nbgrader, which the results' other readers do without.
    from wavegrade.course.course import Course

CODE_IN_PROSE = re.compile(r"```\w*\n(.*?)```|`([^`\n]+)`", re.DOTALL)


class CourseText:
    """The text and code that the course gives to students or holds as solutions."""

    def __init__(self, course: "Course", graded: Iterable[Lesson]) -> None:
        """Read the course, and add the `graded` lessons, which may have been edited or removed since."""
        books = {
            f"{path.parent.name}/{path.stem}": read_notebook(path.read_bytes()).cells for path in course.notebooks()
        }
        for lesson in graded:
            models = [{"cell_type": "markdown", "source": text} for text in lesson.model_answers.values()]
            books[lesson.key] = books.get(lesson.key, []) + as_cells([*lesson.released.cells, *models])
        self._books: Mapping[str, Sequence[SavedCell]] = books
        self._python, self._cuda = functools.cache(python_statements), functools.cache(cuda_statements)
        self.code = functools.cache(self._code)

    @functools.cached_property
    def texts(self) -> set[str]:
        """The text of every cell."""
        return {cell.source for cells in self._books.values() for cell in cells}

    @functools.cached_property
    def words(self) -> set[int]:
        """The hashes of each two or three words in a row in the course's own text, which are no sign of copying."""
        return {feature.key for text in self.texts for feature in word_features(text)}

    def _code(self, lesson: str, starter: str) -> set[int]:
        """Return the hashes of the code that students are given for a lesson, with variables named as in `starter`."""
        pieces = [self._python(text) for text in self._code_cells(lesson)]
        for cell in self._books[lesson]:
            for block, inline in CODE_IN_PROSE.findall(cell.source) if cell.kind == "markdown" else ():
                pieces += [self._python(block or inline), self._cuda(block or inline)]
        return set().union(*(code_keys(statements, self._python(starter)) for statements in pieces))

    def _code_cells(self, lesson: str) -> set[str]:
        """Return the code cells of this lesson, and those of the others that define a kernel or a function."""
        return {
            cell.source
            for key, cells in self._books.items()
            for cell in cells
            if cell.kind == "code" and (key == lesson or re.search(r"__(global|device)__|(?m:^def )", cell.source))
        }
