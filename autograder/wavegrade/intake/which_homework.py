"""Tell which homework a download is for: when --only does not say, and when it says what the download belies."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.errors import Refusal
from wavegrade.intake.accounts import mostly_handed_in
from wavegrade.intake.download import DownloadedFile
from wavegrade.intake.enrol import download_digest
from wavegrade.intake.roster import RosterEntry
from wavegrade.intake.senders import files_by_sender
from wavegrade.lms import lms_called
from wavegrade.lms.moodle_numbering import NEW, find_assignment
from wavegrade.names import letters
from wavegrade.settings import Homework
from wavegrade.term.facts import HandIn, Term


class HomeworkMatcher:
    """Tells which homework a download is for. What it holds is a weak sign: a zip often has last week's lessons too.

    The first of these that fits is taken: the homework that it, or most of its uploads, was graded for before; the one
    whose Moodle participant numbers it has; the only one that it has work on; the new ones that most worked on.
    """

    def __init__(
        self,
        term: Term,
        files: Sequence[DownloadedFile],
        roster: Mapping[str, RosterEntry],
        name: str,
        homeworks: Mapping[LessonKey, Homework],
    ) -> None:
        """Collect what could tell which homework the download `name` is for. `homeworks` has each lesson's."""
        self._term, self._files, self._roster, self._name, self._homeworks = term, files, roster, name, homeworks
        self._sent = files_by_sender(files)
        download = download_digest(name, files)
        self._graded_for = {each.lesson for each in term.hand_ins if each.download == download}
        self._uploads = {
            (file.path, file.digest): file.owner for file in files if file.matches and file.owner and file.owner.lms
        }
        self._assignment = self._moodle_assignment()
        self._begun = self._homework_names(each.lesson for each in term.hand_ins if each.worked)
        self._new_homeworks = [
            each
            for each in self._homework_names(mostly_handed_in(self._sent.values(), homeworks))
            if each not in self._begun
        ]
        self.present = self._homework_names(
            match.lesson for file in files for match in file.matches if match.worked and file.owner
        )
        """The homeworks that it has work on."""

    def homeworks(self) -> list[str]:
        """Return the homeworks that the download is for. Raise a Refusal where that is unclear."""
        if meant := self._homework_names(self._graded_for or self._lessons_of_same_uploads()) or self._by_content():
            return meant
        holds = f"has work on {' and '.join(self.present)}" if self.present else "has no work on any homework"
        example = (self.present or self._homework_names(self._homeworks))[-1]
        raise Refusal(f"Nothing was graded: {self._name} {holds}. Say which it is for, as in --only {example}.")

    def require_fit(self, lessons: Collection[LessonKey]) -> None:
        """Refuse to grade `lessons` again from what seems to be another assignment's download or worksheet."""
        asked, moodle = self._homework_names(lessons), self._term.moodle
        own = {moodle.get(lesson) for lesson in lessons}
        others = {number for lesson, number in moodle.items() if lesson not in lessons}
        has_own_assignment = len(own) == 1 and None not in own and not own & others
        is_other = has_own_assignment and self._assignment is not None and self._assignment not in own
        earlier = [each for each in self._term.hand_ins if each.lesson in lessons]
        if is_other and (self._graded_for & {*lessons} or self._assignment in others):
            cause = "its participant numbers, or those of the roster, are another Moodle assignment's"
        elif (
            self._new_homeworks
            and not {*self._new_homeworks} & {*asked}
            and (is_other or self._replaces_every_upload(earlier))
        ):
            cause = f"it has none of their earlier uploads, and seems to be the download of {self._new_homeworks[0]}"
        else:
            return
        what = " and ".join(asked or [lesson.name for lesson in lessons])
        raise Refusal(
            f"Nothing was graded. You asked for {what} from {self._name}, but {cause}. Check --only and --roster. If "
            "they are right, add --force."
        )

    def _homework_names(self, lessons: Iterable[LessonKey]) -> list[str]:
        """Return the names of the homeworks that have any of these lessons."""
        wanted = set(lessons)
        return list(dict.fromkeys(homework.name for lesson, homework in self._homeworks.items() if lesson in wanted))

    def _by_content(self) -> list[str]:
        """Return the homeworks that the download's participants and work point to, or none if that is unclear."""
        if self._assignment:
            own = self._homework_names(
                lesson for lesson, number in self._term.moodle.items() if number == self._assignment
            )
            return own if len(own) == 1 and not self._new_homeworks else []
        if len(self.present) == 1 and (self._new_homeworks or self._assignment != NEW):
            return self.present
        # An LMS downloads one assignment at a time.
        is_from_lms = any(sender.lms for sender in self._sent)
        return (
            []
            if (is_from_lms and len(self._new_homeworks) > 1) or self._came_by_an_earlier_due_date()
            else self._new_homeworks
        )

    def _came_by_an_earlier_due_date(self) -> bool:
        """Return True if most of the download was handed in by the due date of a homework that was graded before."""
        earlier = (each for each in self._homeworks.values() if each.name in self._begun and each.name in self.present)
        due = max((each.due for each in earlier if each.due), default=None)
        listed = [each.handed_in for each in self._roster.values() if each.handed_in]
        times = listed or [file.handed_in for file in self._files if file.handed_in]
        return due is not None and 2 * sum(time <= due for time in times) > len(times)

    def _lessons_of_same_uploads(self) -> set[LessonKey]:
        """Return the lessons that most of its uploads were graded for, as part of an earlier download."""
        again = [each for each in self._term.hand_ins if (each.origin, each.file) in self._uploads]
        if self._assignment is not None:  # A Moodle group's path is the same in each assignment.
            again = [each for each in again if self._term.moodle.get(each.lesson) == self._assignment]
        senders = {self._uploads[each.origin, each.file].student for each in again}
        is_most = 2 * len(senders) > len({owner.student for owner in self._uploads.values()})
        return {each.lesson for each in again} if is_most else set()

    def _replaces_every_upload(self, earlier: Sequence[HandIn]) -> bool:
        """Return True if this LMS download has several senders, some of whom sent the `earlier` hand-ins, yet none of
        those.
        """
        senders = {owner.student for owner in self._uploads.values()}
        has_earlier_senders = any(self._term.accounts[each.account].number in senders for each in earlier)
        has_earlier_uploads = any((each.origin, each.file) in self._uploads for each in earlier)
        return len(senders) > 1 and has_earlier_senders and not has_earlier_uploads

    def _moodle_assignment(self) -> int | None:
        """Return our number for the Moodle assignment that this download is from, going by its participant numbers.

        Return NEW if known students have new numbers, and None if nobody is known.
        """
        people = {(id, letters(each.name)) for id, each in self._roster.items() if lms_called(each.lms).renumbers}
        people = people or {(each.id, letters(each.group)) for each in self._sent if lms_called(each.lms).renumbers}
        return find_assignment(people, [each for each in self._term.accounts.values() if each.assignment])
