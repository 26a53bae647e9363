"""What the tests found in one notebook."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from nbformat import NotebookNode

from wavecheck.grading.notes import Note
from wavegrade.folder import ResultsFolder
from wavegrade.serialising import from_stored, to_json


@dataclass(slots=True)
class Autograded:
    """What the tests found in one notebook. Each table is keyed by a cell's grade_id."""

    scores: dict[str, float | None] = field(default_factory=dict)
    """None for a written answer that awaits its mark."""
    answers: dict[str, str] = field(default_factory=dict)
    """A digest of each answer that differs from its starter."""
    diagnoses: dict[str, str] = field(default_factory=dict)
    mistakes: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    failed: bool = False
    """The grader broke, not the student's code, so there is no score."""
    costs: dict[str, tuple[str, float]] = field(default_factory=dict)
    """Of a right answer to an exercise that ranks them: the figure, and its amount."""
    failed_claims: dict[str, list[str]] = field(default_factory=dict)
    """The claims of the requirements that failed, where a check reports them."""

    @classmethod
    def failure(cls, reason: str) -> Self:
        """Return the result of a notebook on which the grader broke."""
        return cls(notes=[Note(f"the grader failed, so there is no score ({reason})", look=True)], failed=True)

    @classmethod
    def read(cls, folder: ResultsFolder, fingerprint: str, copy: Any = None) -> Self:
        """Return the result that is stored under a fingerprint, or a failure if there is none.

        Given a `copy` of what is stored, it does not open the file.
        """
        if (stored := folder.read_run(fingerprint) if copy is None else copy) is None:
            return cls.failure("it has not run this notebook yet")
        return from_stored(stored, cls)

    def store(self, folder: ResultsFolder, fingerprint: str, book: NotebookNode | None) -> None:
        """Store the result and its notebook. The scores come last, so a run that is killed is done again."""
        if book is not None:
            folder.write(folder.run_path(fingerprint, ".ipynb"), json.dumps(book))
        folder.write(folder.run_path(fingerprint, ".json"), to_json(self))
