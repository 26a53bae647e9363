"""Gather each lesson's groups, and tell whether a group's hand-in can count for all its members."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.names import letters, team_label
from wavegrade.term.facts import HandIn, TeamMember, Term
from wavegrade.term.students import Student

NO_GROUP = (
    *("individual", "individually", "solo", "alone", "single", "self", "own", "no", "nogroup", "noteam"),
    *("none", "null", "nil", "nan", "0", "unassigned", "notassigned", "unknown", "tba", "tbd"),
)
"""What a roster may say of a student who works alone."""
DEFAULT_GROUP = "defaultgroup"
"""Moodle's name for all who are in no group."""

SentHandIns = Mapping[tuple[Student, str], list[HandIn]]
"""What each student sent themselves, by student and lesson."""


@dataclass(frozen=True, eq=False)
class Group:
    """The students who have one team in one lesson."""

    name: str
    members: list[Student]
    hand_ins: list[HandIn]
    """All that its members sent for the lesson."""
    doubt: str
    """Why it may not be one group. While there is a doubt, each member has only their own work."""


def groups_of(
    term: Term, lesson: LessonKey, student_of: Mapping[str, Student], sent_by: SentHandIns
) -> dict[Student, Group]:
    """Return the group of each student who has one in this lesson."""
    groups: dict[Student, Group] = {}
    homework = term.lesson_settings[lesson][-1].together or [lesson]
    for members in _teams(term.teams.get(lesson, {}), student_of):
        name = next(iter(members.values())).team
        hand_ins = [each for student in members for each in sent_by.get((student, lesson), ())]
        group = Group(name, list(members), hand_ins, _why_doubted(name, members, homework, sent_by))
        groups |= dict.fromkeys(members, group)
    return groups


def _teams(members: Mapping[str, TeamMember], student_of: Mapping[str, Student]) -> Iterator[dict[Student, TeamMember]]:
    """Yield the members of each team. Capitals, spaces and zeros before a number make no other team."""
    teams: dict[str, dict[Student, TeamMember]] = defaultdict(dict)
    for account, member in members.items():
        if account in student_of and (label := team_label(member.team)) != DEFAULT_GROUP:
            teams[label][student_of[account]] = member
    yield from teams.values()


def _why_doubted(
    name: str, members: Mapping[Student, TeamMember], lessons: Sequence[LessonKey], sent_by: SentHandIns
) -> str:
    """Return why these members may not be one group in the homework that has `lessons`, or ""."""
    sent: dict[Student | str, set[tuple[str, str]]] = defaultdict(set)
    sections_heard = set()
    for student, member in members.items():
        for each in (each for lesson in lessons for each in sent_by.get((student, lesson), ()) if each.worked):
            sections_heard.add(member.section)
            if not each.aside:
                sent[each.sent_as or student].add((each.lesson, each.digest))
    if not sent or len(members) == 1:
        return ""
    if stated := next((member.doubt for member in members.values() if member.doubt), ""):
        return stated
    if set().union(*sent.values()) not in sent.values():
        return f"the members of the group {name} sent different work"
    if letters(name) in NO_GROUP:
        return f"the roster gives several students the group {name}, which may mean that each works alone"
    large = {section for section, size in Counter(each.section for each in members.values()).items() if size > 1}
    if len(large) > 1 and large - sections_heard:
        return f"{name} may be a different group in each section"
    return ""
