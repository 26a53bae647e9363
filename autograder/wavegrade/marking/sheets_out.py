"""`wavegrade sheets`: share the written answers out among several markers, in a spreadsheet each."""

import secrets
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from wavecheck.grading.roles import is_answer, name_of
from wavegrade.course.lessons import Lesson
from wavegrade.errors import Refusal
from wavegrade.marking.sheet_file import OutgoingLine, as_workbook
from wavegrade.names import folder_name
from wavegrade.results import shown_answers
from wavegrade.results.gradebook import SheetLine, open_gradebook
from wavegrade.results.opening import open_index
from wavegrade.results.publish import publish
from wavegrade.term.index import TermIndex
from wavegrade.term.marks import NO_MARK
from wavegrade.term.scoring import Row, once_for_each_group

Answer = tuple[Row, str]
"""A row, and the name of one of its cells."""


def write_sheets(
    results: Path, out: Path, markers: Sequence[str], only: Sequence[str], by_question: bool, with_marked: bool
) -> None:
    """Write a sheet for each marker into `out`. A group's answer is in them once."""
    names = [folder_name(marker).casefold() for marker in markers]
    if len(set(names)) < len(names) or "" in names:
        raise Refusal("Each marker needs a name of their own, which is also that of their sheet.")
    with open_index(results) as index:
        lessons = _find_lessons(index, only)
        rows = once_for_each_group([row for row in publish(index).rows if row.lesson in lessons])
        answers = [answer for row in rows for answer in _answers_to_mark(row, with_marked)]
        if not answers:
            raise Refusal("No written answer is waiting for a mark. To send out those that have one, add --marked.")
        sheets = {
            marker: [_lines(index, answer, marker) for answer in theirs]
            for marker, theirs in zip(markers, _share_out(answers, len(markers), by_question), strict=True)
        }
        with open_gradebook(index.folder, index.term.course) as book:
            book.add_sheet_lines(record for lines in sheets.values() for record, _ in lines)
    out.mkdir(parents=True, exist_ok=True)
    for marker, lines in sheets.items():
        if lines:
            path = out / f"{folder_name(marker)}.xlsx"
            path.write_bytes(as_workbook([line for _, line in lines]))
            print(f"Wrote {path}. Answers: {len(lines)}.")
        else:
            print(f"{marker} has no sheet: there are fewer {'questions' if by_question else 'students'} than markers.")
    print("Each marker fills in Mark and Comment. The sheets hold model answers, so keep them from students.")
    print(f"Next: wavegrade read-sheets {shlex.quote(str(results))} FILE...")


def _find_lessons(index: TermIndex, only: Sequence[str]) -> set[Lesson]:
    """Return the graded lessons that the words of --only name, or all of them."""
    found = set() if only else set(index.lessons.values())
    homework_of = {key: history[-1].homework for key, history in index.term.lesson_settings.items()}
    for word in only:
        keys = [key for key in index.lessons if word in (homework_of[key], key.assignment, key)]
        if not (keys := keys or [key for key in index.lessons if key.name.startswith(word.zfill(2))]):
            known = [*filter(None, dict.fromkeys(homework_of.values())), *(key.name for key in index.lessons)]
            raise Refusal(f"Nothing called {word!r} has been graded. Give one of: {', '.join(known)}.")
        found.update(index.lessons[key] for key in keys)
    return found


def _answers_to_mark(row: Row, with_marked: bool) -> Iterator[Answer]:
    """Yield the row's answers that a person must mark: those with no mark, or with one for an earlier answer."""
    if row.is_set or row.score is None or not row.counted:
        return
    answers = {name_of(cell) for cell in row.lesson.master.cells if is_answer(cell)}
    for part in row.parts:
        is_outdated = row.marking.marks.get(part.name, NO_MARK).outdated
        if part.name in answers and part.points and (part.unmarked or is_outdated or (with_marked and part.by_hand)):
            yield row, part.name


def _share_out(answers: Sequence[Answer], markers: int, by_question: bool) -> list[list[Answer]]:
    """Return each marker's answers, question by question. They have whole questions, or whole students."""
    piles: dict[object, list[Answer]] = defaultdict(list)
    for row, cell in answers:
        piles[(row.lesson, cell) if by_question else row.student].append((row, cell))
    shares: list[list[Answer]] = [[] for _ in range(markers)]
    for position, pile in enumerate(piles.values()):
        shares[position * min(markers, len(piles)) // len(piles)] += pile
    return [sorted(share, key=lambda answer: (answer[0].lesson.name, answer[1])) for share in shares]


def _lines(index: TermIndex, answer: Answer, marker: str) -> tuple[SheetLine, OutgoingLine]:
    """Return what the gradebook keeps of an answer that goes out, and what its marker sees."""
    row, cell = answer
    lesson, points = row.lesson, row.lesson.points[cell]
    code = f"w{secrets.token_hex(6)}x"  # With a letter at each end, no spreadsheet takes it for a number.
    book = shown_answers.with_model_answers(index, row)
    shown = next(each for each in shown_answers.answers(row, book) if each.name == cell)
    record = SheetLine(
        code=code,
        marker=marker,
        account=row.student.id,
        lesson=lesson.key,
        cell=cell,
        work=row.work.digest,
        answer=row.tested.answers.get(cell, ""),
        out_of=points,
        share=row.marking.marks.get(cell, NO_MARK).share,
    )
    model = lesson.model_answers.get(cell, "")
    typed = shown.typed or "(No answer was given.)"
    return record, OutgoingLine(
        lesson.name,
        row.student.id,
        shown.question,
        model,
        typed,
        _given_so_far(row, cell),
        points,
        None,
        None,
        marker,
        code,
    )


def _given_so_far(row: Row, cell: str) -> str:
    """Return the mark and the comment that an answer has already, and each flag on its marks."""
    marking, lines = row.marking, []
    part = next(each for each in row.parts if each.name == cell)
    if part.by_hand:
        counting = marking.counting_entry(cell)
        lines.append(f"Mark: {part.score:g} of {part.points:g}" + (f", from {counting.marker}." if counting else "."))
    if comment := marking.comments.get(cell):
        lines.append(f"Comment: {comment}")
    for flag in marking.flags(cell, row.work.settled):
        lines.append(f"{'Settled' if flag in row.settled else 'Needs a look'}: {flag.text}.")
    return "\n".join(lines)
