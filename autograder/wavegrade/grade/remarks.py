"""What a run of `wavegrade grade` says of how it graded, and of what it passed over."""

import time
from collections.abc import Collection, Sequence

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.course.seeds import EXAMPLE_SEED
from wavegrade.intake.enrol import Intake
from wavegrade.lms import lms_called
from wavegrade.names import list_names
from wavegrade.running.isolation import Isolation
from wavegrade.running.version import compiler_version
from wavegrade.settings import Settings
from wavegrade.term.facts import UngradedFile
from wavegrade.term.index import TermIndex

MOST_LISTED = 10


def describe_grader(settings: Settings, isolation: Isolation) -> list[str]:
    """Return a line each on the sandbox, the compiler and, if it is not set, the time zone."""
    lines = [
        isolation.description,
        f"Kernels run on the simulator, compiled by {compiler_version()}.",
    ]
    if not settings.timezone and (settings.due or any(each.due for each in settings.homework)):
        lines.append(
            f"No `timezone` is set, so a due date or a roster's time with no zone is taken as {time.tzname[0]}."
        )
    return lines


def describe_seed(used: str | None, chosen: str | None) -> str:
    """Say whether the seed is private. `chosen` is the one in the settings."""
    if used in (None, EXAMPLE_SEED):
        return "Hidden tests use a seed that anyone can read, as this folder always has. Set a `seed` of your own."
    if used == chosen:
        return "Hidden tests use your private seed."
    return "Hidden tests use a private seed, which is kept with the results."


def describe_homeworks(meant: Sequence[str], others: Sequence[str]) -> str:
    """Say which homeworks a download is taken for, and which others it has work on."""
    text = f"With no --only, this download is taken for {' and '.join(meant)}."
    return f"{text} Its work on {' and '.join(others)} is not graded." if others else text


def student_remarks(
    index: TermIndex, intake: Intake, asked: Collection[LessonKey], settings: Settings, has_roster: bool
) -> list[str]:
    """Return a line on each thing that the instructor may not expect, though it needs no flag."""
    here = {(each.account, each.lesson, each.digest) for each in intake.hand_ins}
    theirs = [work for lesson in asked for work in index.class_work(lesson)]
    earlier = [
        f"{work.student.id} ({work.lesson.name.partition('-')[0]})"
        for work in theirs
        if work.counted and not any((each.account, each.lesson, each.digest) in here for each in work.hand_ins)
    ]
    present = {index.student_of[account] for account in intake.accounts}
    ids = [*settings.extensions, *(id for each in settings.homework for id in each.extensions)]
    ids += [id for pair in settings.same_student.items() for id in pair]
    started = {work.lesson.key for work in theirs if work.counted and work.counted.hand_in.worked}
    lines = {
        "These grades are for work from earlier runs, not from this download": earlier,
        "Known for the same person as in an earlier Moodle download by name alone (worksheets are surer)": [
            each.id for each in present if each.by_name
        ],
        "The settings name these ids, but no student has them": [
            repr(id) for id in dict.fromkeys(ids) if not any(each.known_as(id) for each in index.students)
        ],
        "Nobody has work on these yet, so they count as 0 (use --only to grade just what is due)": [
            *{work.lesson.name for work in theirs if work.lesson.key not in started}
        ],
    }
    remarks = [f"{heading}: {list_names(names)}." for heading, names in lines.items() if names]
    if not has_roster and any(lms_called(index.term.accounts[id].lms).renumbers for id in intake.accounts):
        remarks.append(
            "With no worksheet as --roster, each Moodle folder is taken for one person's, and not a group's."
        )
    return remarks


def print_ungraded_files(leftovers: Sequence[UngradedFile]) -> None:
    """Print the files that may be someone's work and were not graded."""
    if strays := [leftover for leftover in leftovers if leftover.look]:
        more = ", starting with" if len(strays) > MOST_LISTED else ""
        print(f"Files that could not be used: {len(strays)}{more}")
        print("\n".join(f"  {leftover.path}: {leftover.reason}" for leftover in strays[:MOST_LISTED]))
