"""One student's work on one lesson, before any mark: the attempt that counts, and its deadline."""

from dataclasses import dataclass

from wavecheck.grading.notes import Note
from wavegrade.course.lessons import Lesson
from wavegrade.term.facts import Decision, HandIn
from wavegrade.term.groups import Group
from wavegrade.term.lateness import Deadline
from wavegrade.term.latest_attempt import Attempt
from wavegrade.term.students import Student


@dataclass(slots=True, eq=False)
class LessonWork:
    """One student's work on one lesson."""

    student: Student
    lesson: Lesson
    deadline: Deadline
    group: Group | None
    hand_ins: list[HandIn]
    """All that could count: the student's own, and their group's unless that is in doubt."""
    attempts: list[Attempt]
    """Those that must be run to tell which counts, the latest first."""
    counted: Attempt | None
    notes: list[Note]
    """On how it was chosen."""
    decision: Decision | None

    @property
    def digest(self) -> str:
        """The digest of the work that counts, or "" if there is none."""
        return self.counted.hand_in.digest if self.counted else ""

    @property
    def latest(self) -> str:
        """The digest of the latest attempt."""
        return self.attempts[0].hand_in.digest if self.attempts else ""

    @property
    def chosen(self) -> str:
        """The digest of the work that the instructor chose to count, if no attempt has come since."""
        return self.decision.chosen if self.decision and self.decision.latest == self.latest else ""

    @property
    def timed(self) -> Attempt | None:
        """The attempt whose time the instructor can set: the one that they chose, or else the latest."""
        return self.counted if self.chosen or not self.attempts else self.attempts[0]

    @property
    def has_answers(self) -> bool:
        """True if the work that counts is more than a starter."""
        return bool(self.counted and self.counted.hand_in.worked)

    @property
    def sure_group(self) -> Group | None:
        """The student's group, unless there is a doubt that it is one."""
        return self.group if self.group and not self.group.doubt else None

    @property
    def is_disputed(self) -> bool:
        """True if the student's group has sent work, and may not be one group."""
        return bool(self.group and self.group.doubt and self.group.hand_ins)

    @property
    def shared_work(self) -> tuple[Group, str] | None:
        """A key that is the same for the members of a group who are graded on the same work, or None with no group."""
        return (self.group, self.digest) if self.group and (self.counted or self.sure_group) else None

    @property
    def was_decided(self) -> bool:
        """True if the instructor has made a decision on it that still stands."""
        return self.decision is not None and not self.decision.is_undone

    @property
    def settled(self) -> list[str]:
        """The flags that the instructor settled while this work counted."""
        return self.decision.settled if self.decision and self.decision.digest == self.digest else []
