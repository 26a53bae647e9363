"""Random terms, played against an oracle that shares no code with the grader."""

import math
import random
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.sheets import filled, hand_back, hand_out
from tests.support.teacher import killed_after
from tests.support.toy import files
from tests.support.uploads import canvas_gives, moodle_gives, totals
from wavegrade.results.opening import open_index
from wavegrade.results.publish import publish

MINUTE, HOUR, DAY = 60, 3600, 86400
# Two stretches of New York's year: when each starts, the seconds until its clocks change, and by how many seconds.
SEASONS = [
    (datetime(2030, 3, 6, 5, tzinfo=UTC), 4 * DAY + 2 * HOUR, HOUR),
    (datetime(2030, 10, 30, 4, tzinfo=UTC), 4 * DAY + 2 * HOUR, -HOUR),
]
CODE = {"01-scale": {"double": 4, "negate": 2}, "02-roots": {"root": 2}}
NAMES = ["Same Name", "Same Name", "学生 三"]
STARTER = None


class Oracle:
    """Times are seconds from the start. A piece of work is its unsolved answers and its words.

    In a lesson that has a group, students 0 and 1 are that group, and student 0 stands for both.
    """

    def __init__(self, season, grouped):
        self.season, self.grouped, self.sent_starters = season, grouped, set()
        self.uploads = set()
        self.hand_ins, self.terms, self.shares, self.share_when_seen, self.kept_in_lms = set(), {}, {}, {}, set()

    def members(self, student, lesson):
        return [0, 1] if student < 2 and lesson in self.grouped else [student]

    def grade(self, download, lesson, terms):
        for student, what, second, work in download:
            if what == lesson:
                self.uploads.add((student, lesson, second))
            if what == lesson and not work:
                self.sent_starters.add((student, lesson))
            elif what == lesson:
                self.hand_ins.add((student, lesson, second, work))
                self.share_when_seen.setdefault((student, lesson, second), self.shares.get((student, lesson)))
        self.terms[lesson] = dict(terms)

    def days_late(self, second, student, lesson):
        def on_the_clock(moment):
            return moment + (self.season[2] if moment >= self.season[1] else 0)

        terms = self.terms[lesson]
        due = max(terms["due"], *(terms["extended"][member] for member in self.members(student, lesson)))
        if second < due + MINUTE:
            return 0
        days = 1
        while on_the_clock(second) >= on_the_clock(due) + days * DAY + MINUTE:
            days += 1
        return days

    def worth(self, work, share, student, lesson):
        terms = self.terms[lesson]
        first = min(second for second, each in self.attempts(student, lesson) if each == work)
        code = sum(points for answer, points in CODE[lesson].items() if answer not in work[0])
        return (code + share * terms["question"]) * max(
            0, 1 - self.days_late(first, student, lesson) * terms["penalty"]
        )

    def attempts(self, student, lesson):
        return sorted((second, work) for who, what, second, work in self.hand_ins if (who, what) == (student, lesson))

    def counting(self, student, lesson):
        """In the order of arrival, each attempt takes over if it is punctual, or cannot be worth less."""
        best = None
        for second, work in self.attempts(student, lesson):
            first = min(each for each, same in self.attempts(student, lesson) if same == work)
            known = self.share_when_seen[student, lesson, first]
            shares = [0, 1] if known is None else [known]
            if (
                not best
                or not self.days_late(second, student, lesson)
                or all(
                    self.worth(work, s, student, lesson) > self.worth(best, s, student, lesson) - 1e-9 for s in shares
                )
            ):
                best = work
        return best

    def score(self, student, lesson):
        student = self.members(student, lesson)[0]
        share, work = self.shares.get((student, lesson), 0), self.counting(student, lesson)
        return self.worth(work, share, student, lesson) if work else share * self.terms[lesson]["question"]

    def is_unmarked(self, student, lesson):
        student = self.members(student, lesson)[0]
        return (
            self.attempts(student, lesson) and self.terms[lesson]["question"] and (student, lesson) not in self.shares
        )

    def may_yet_hand_in(self, student, lesson):
        """With no work, they wait while an extension is still running."""
        members, terms = self.members(student, lesson), self.terms[lesson]
        if self.score(student, lesson) or (members[0], lesson) in self.sent_starters | {
            each[:2] for each in self.hand_ins
        }:
            return False
        until = max(terms["extended"][member] for member in members)
        return until > terms["due"] and self.season[0] + timedelta(seconds=until) > datetime.now(UTC)

    def has_lost_an_attempt(self, student, lesson):
        student = self.members(student, lesson)[0]
        return any(work != self.counting(student, lesson) for _, work in self.attempts(student, lesson)[-1:])


class School:
    """Students who hand in to one LMS, with an assignment there for each lesson."""

    def __init__(self, teacher, chance):
        self.teacher, self.chance, self.second = teacher, chance, 0
        self.lms, self.homeworks = chance.choice(["folders", "canvas", "moodle"]), chance.random() < 0.7
        self.season = chance.choice(SEASONS)
        self.grouped = {lesson for lesson in CODE if chance.random() < 0.4}
        self.uploads, self.excused = {lesson: {} for lesson in CODE}, set()
        self.terms = {lesson: self.new_terms() for lesson in CODE}

    def new_terms(self):
        """Each deadline is at one minute to an hour, and each hand-in comes close to one."""
        due, *extended = (HOUR * hour - MINUTE for hour in self.chance.sample(range(1, 150), 4))
        points, penalty = self.chance.choice([0, 1, 2, 5]), self.chance.choice([0, 0.1, 0.1, 0.5])
        extended = [each if self.chance.random() < 0.4 else 0 for each in extended]
        return {"due": due, "extended": extended, "penalty": penalty, "question": points}

    def hand_in(self, assignment, student):
        """Like `wavefront submit`, an upload may hold the other lesson too, in any state."""
        if student == 1 and assignment in self.grouped:
            student = 0
        hour = self.second // HOUR + self.chance.randint(2, 16)
        if self.chance.random() < 0.4:  # The hour of the deadline on a later day, where a clock change tells.
            hour += (self.terms[assignment]["due"] // HOUR + 1 - hour) % 24
        self.second = HOUR * hour + self.chance.choice([-30 * MINUTE, -30, 0, 30 * MINUTE])
        lessons = [lesson for lesson in CODE if lesson == assignment or self.chance.random() < 0.6]
        self.uploads[assignment][student] = [(student, lesson, self.second, self.work(lesson)) for lesson in lessons]

    def work(self, lesson):
        unsolved = tuple(answer for answer in CODE[lesson] if self.chance.random() < 0.3)
        return STARTER if self.chance.random() < 0.2 else (unsolved, self.chance.choice(["Yes.", "No."]))

    def time(self, second):
        return self.season[0] + timedelta(seconds=second)

    def ids(self, assignment):
        return [(100 * int(assignment[:2]) if self.lms == "moodle" else 100) + student for student in range(3)]

    def download(self, assignment, name):
        facts = [fact for upload in self.uploads[assignment].values() for fact in upload]
        members = {}
        for student, lesson, second, work in facts:
            text = self.teacher.notebook(lesson, wrong=work[0], words=work[1]) if work else self.teacher.starter(lesson)
            id, is_group = self.ids(assignment)[student], student == 0 and assignment in self.grouped
            prefix = {
                "folders": f"{id}/",
                "canvas": f"{'red' if is_group else NAMES[student].replace(' ', '')}_{id}_{second + int(lesson[:2])}_",
                "moodle": f"{'Red_7' if is_group else f'{NAMES[student]}_{id}'}_assignsubmission_file/",
            }
            members[f"{prefix[self.lms]}{lesson}.ipynb"] = text
        return self.teacher.download(name, members), facts

    def roster(self, assignment, facts):
        """As the LMS would export it now, but with the times of this download."""
        handed = {student: self.time(second) for student, _, second, _ in facts}
        header, kept = {
            "folders": ("student,name,notes", "EX"),
            "canvas": (f"ID,Student,{self.column(assignment)} (5)", "EX"),
            "moodle": ("Identifier,Full name,Grade", "0.123"),
        }[self.lms]
        lines = [f"{header},email,handed_in,team"]
        for s, id in enumerate(self.ids(assignment)):
            shown = kept if (s, assignment) in self.excused else ""
            team = "Red" if s < 2 and assignment in self.grouped else ""
            lines.append(f"{id},{NAMES[s]},{shown},s{s}@example.org,{handed.get(s, '-')},{team}")
        return "\n".join(lines)

    def column(self, lesson):
        return f"h{lesson[:2]}" if self.homeworks else "toy"

    def could_mislead(self, assignment, facts):
        """Nothing could tell which homework a download is for if most of its work is on the other."""
        own, other = (
            sum(bool(work) and (what == assignment) == is_own for _, what, _, work in facts) for is_own in (1, 0)
        )
        return 2 * other > own if assignment == "01-scale" else not own

    def write_settings(self, assignment):
        def dates(terms):
            due, *extended = (self.time(second).isoformat() for second in [terms["due"], *terms["extended"]])
            extensions = ", ".join(f'"s{student}@example.org" = {time}' for student, time in enumerate(extended))
            return f"due = {due}\nlate_penalty = {terms['penalty']}\nextensions = {{ {extensions} }}\n"

        tables = [f'[[homework]]\nname = "h{l[:2]}"\nlessons = ["{l}"]\n{dates(self.terms[l])}' for l in CODE]  # noqa: E741
        points = "".join(f'"{lesson[:2]}/question" = {terms["question"]}\n' for lesson, terms in self.terms.items())
        homeworks = "".join(tables) if self.homeworks else dates(self.terms[assignment])
        self.teacher.set(f"timezone = 'America/New_York'\n{homeworks}[points]\n{points}")


def check_imports(teacher, school, oracle):
    """Each finished grade is there and right, and no other. The open flags are taken from grades.csv."""
    ids = {int(student) % 100: student for student, _ in teacher.scores()}
    for lesson in oracle.terms:
        flagged = {student for student, id in ids.items() if "LOOK" in teacher.note(id, lesson[:2])}
        finished = {
            student: oracle.score(student, lesson)
            for student in range(3)
            if not flagged & {*oracle.members(student, lesson)}
            and not oracle.is_unmarked(student, lesson)
            and not oracle.may_yet_hand_in(student, lesson)
            and (student, lesson) not in oracle.kept_in_lms
        }
        file = teacher.imported(f"{'moodle' if school.lms == 'moodle' else 'canvas'}-{school.column(lesson)}")
        expected = {str(school.ids(lesson)[student]): score for student, score in finished.items()}
        assert {id: float(grade) for id, grade in file.items()} == pytest.approx(expected, abs=0.0051)


def check_feedback(teacher, school, oracle):
    """Each page of a zip reaches only those whose grade it shows, and each who sent work and is finished gets one."""
    for lesson in oracle.terms:
        name, ids = f"{school.lms}-{school.column(lesson)}", school.ids(lesson)
        path, is_grouped = teacher.out / f"lms/{name}-feedback.zip", lesson in school.grouped
        sent = {(student, second) for student, what, second in oracle.uploads if what == lesson}
        if school.lms == "moodle":
            pages = moodle_gives(path, {id: [id] for id in ids} | {7: ids[:2]})
        else:
            latest = {ids[student]: {second + int(lesson[:2]): ".ipynb"} for student, second in sorted(sent)}
            pages = canvas_gives(path, latest, [ids[:2]] if is_grouped else [])
        senders = {ids[member] for student, _ in sent for member in oracle.members(student, lesson)}
        finished = {int(id): float(grade) for id, grade in teacher.imported(name).items()}
        if is_grouped and not finished.keys() >= {*ids[:2]}:
            senders -= {*ids[:2]}
        assert totals(pages) == {id: grade for id, grade in finished.items() if id in senders}


def check_pages(teacher):
    """The pages that were patched week by week are those that would be drawn afresh."""
    parts = ("feedback", "review", "autograded", "collected")
    before = {part: files(teacher.out / part) for part in parts}
    for part in parts:
        shutil.rmtree(teacher.out / part)
    with open_index(teacher.out) as index:
        publish(index)
    for part in parts:
        after = files(teacher.out / part)
        assert after == {name: data for name, data in before[part].items() if name in after or "files/" not in name}


def mark_by_sheet(teacher, student, lesson, share):
    """Return False if the student has no answer to mark."""
    lines = hand_out(teacher, "x", options=["--marked", "--only", lesson], status=None).get("x", [])
    if theirs := [line for line in lines if int(line["Student"]) % 100 == student]:
        hand_back(teacher, filled(theirs, share * theirs[0]["Out of"]))
    return bool(theirs)


def play(teacher, seed, steps):
    chance = random.Random(seed)
    school, downloads, shown, recorded = School(teacher, chance), [], {}, 0
    oracle = Oracle(school.season, school.grouped)
    for step in range(steps):
        assignment = chance.choice(list(CODE)) if "01-scale" in oracle.terms else "01-scale"
        for student in chance.sample(range(3), chance.randint(1, 3)):
            school.hand_in(assignment, student)
        downloads.append((assignment, *school.download(assignment, f"download-{step}")))
        if chance.random() < 0.3:
            school.terms[chance.choice(list(CODE))] = school.new_terms()
        if school.homeworks and chance.random() < 0.3:
            school.excused ^= {(chance.randrange(3), assignment)}
        if shown and chance.random() < 0.7:
            id, number = chance.choice(sorted(shown))
            lesson, share = next(each for each in CODE if each[:2] == number), chance.choice([0, 0.25, 1])
            members = oracle.members(int(id) % 100, lesson)
            marked = next(each for each, _ in shown if int(each) % 100 == members[-1])
            if oracle.terms[lesson]["question"]:
                if not (step % 2 and len(members) == 1 and mark_by_sheet(teacher, members[0], lesson, share)):
                    teacher.mark(marked, lesson, lambda most: share * most)  # noqa: B023
                oracle.shares[members[0], lesson] = share

        assignment, path, facts = downloads[-1] if chance.random() < 0.7 else chance.choice(downloads)
        forgets = school.homeworks and chance.random() < 0.5 and not school.could_mislead(assignment, facts)
        only = [] if forgets else [f"h{assignment[:2]}" if school.homeworks else assignment[:2]]
        if only and school.could_mislead(assignment, facts):
            only.append("--force")
        school.write_settings(assignment)
        status = None
        with killed_after(chance.randrange(40) if chance.random() < 0.25 else math.inf) as renamed:
            status = teacher.grade(path, *only, roster=school.roster(assignment, facts), status=None if forgets else 0)
        if status == 0 or "term.json" in renamed:
            oracle.grade(facts, assignment, school.terms[assignment])
            oracle.kept_in_lms = {each for each in oracle.kept_in_lms if each[1] != assignment}
            oracle.kept_in_lms |= {each for each in school.excused if each[1] == assignment and school.lms != "folders"}
        if status != 0:
            continue

        scores = teacher.scores()
        got = {(int(student) % 100, number): float(score) for (student, number), score in scores.items()}
        expected = {
            (student, lesson[:2]): oracle.score(student, lesson) for student in range(3) for lesson in oracle.terms
        }
        assert len(scores) == len(expected) and got == pytest.approx(expected, abs=0.0051), (step, school.lms)
        told = {(each["student"], each["notebook"][:2]) for each in teacher.changes()[recorded:] if each["why"]}
        assert {key for key in shown if shown[key] != scores[key]} <= told
        for id, number in scores:
            note, lesson = teacher.note(id, number), next(each for each in CODE if each[:2] == number)
            assert ("an earlier one counts" in note) == oracle.has_lost_an_attempt(int(id) % 100, lesson)
            if "LOOK" in note and chance.random() < 0.5:
                teacher.settle(id, number)
        if school.homeworks:
            check_imports(teacher, school, oracle)
        if school.homeworks and school.lms != "folders":
            check_feedback(teacher, school, oracle)
        if step % 3 == 2:
            check_pages(teacher)
        assert teacher.scores() == scores
        shown, recorded = scores, len(teacher.changes())
    assert shown


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 24))])
def test_the_grades_always_agree_with_the_oracle(teacher, seed):
    play(teacher, seed, steps=10)
