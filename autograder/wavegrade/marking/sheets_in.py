"""`wavegrade read-sheets`: take in the markers' sheets. A mark that cannot be taken is logged and flagged."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.errors import Refusal
from wavegrade.marking.sheet_file import ReturnedLine, read_sheet
from wavegrade.results.gradebook import Gradebook, SheetLine, open_gradebook
from wavegrade.results.opening import open_index
from wavegrade.results.publish import publish
from wavegrade.term.index import TermIndex
from wavegrade.term.lesson_work import LessonWork
from wavegrade.term.marks import NO_MARK, GivenMark, Marking, Outcome, is_same_share

MOST_LISTED = 20
READ_BEFORE = "read before"
HEADINGS = {
    Outcome.TAKEN: "Taken",
    Outcome.AGREES: "The same as a mark that was there",
    READ_BEFORE: "Read before",
    Outcome.CONFLICTS: "Flagged, since another mark is there",
    Outcome.ANSWER_CHANGED: "Flagged, since the answer has changed",
}


def read_sheets(results: Path, paths: Sequence[Path]) -> bool:
    """Take in the sheets' marks and comments, and write the results. Return False if an answer no longer exists.

    If any line cannot be read, nothing is taken.
    """
    lines = [line for path in paths for line in read_sheet(path)]
    filled = [line for line in lines if line.mark or line.comment]
    outcomes: Counter[str] = Counter()
    homeless = []
    with open_index(results) as index:
        publish(index)  # The last run may have been killed before the gradebook had its work.
        with open_gradebook(index.folder, index.term.course) as book:
            for line, sent, given in _parse(filled, book):
                if work := _find_work(index, sent):
                    outcomes[_take(index, book, work, sent, given)] += 1
                else:
                    homeless.append(line.where)
        print(f"Lines with a mark or a comment: {len(filled)}, of {sum(bool(line.code) for line in lines)}.")
        for outcome, heading in HEADINGS.items():
            if outcomes[outcome]:
                print(f"  {heading}: {outcomes[outcome]}.")
        publish(index).print_summary(results)
    for where in homeless:
        print(f"Not taken: {where}, whose student or question is no longer in the term. Keep that sheet.")
    return not homeless


def _parse(lines: Sequence[ReturnedLine], book: Gradebook) -> list[tuple[ReturnedLine, SheetLine, GivenMark]]:
    """Return each returned line with the line that was sent out, and its mark. Refuse if any is invalid."""
    parsed, problems = [], []
    first: dict[tuple[str, str], ReturnedLine] = {}
    for line in lines:
        if not (sent := book.sheet_line(line.code)):
            cause = "its Code is not one that went out from this results folder" if line.code else "it has no Code"
            problems.append(f"{line.where}: {cause}")
            continue
        is_number = re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", line.mark)
        score = float(line.mark.replace(",", ".")) if is_number else None
        if line.mark and (score is None or score > sent.out_of + 1e-9):
            problems.append(
                f"{line.where}: the mark is {line.mark[:40]!r}, and must be a number from 0 to {sent.out_of:g}"
            )
            continue
        marker = line.marker or sent.marker
        twin = first.setdefault((line.code, marker), line)
        if twin is not line and twin.comment + twin.mark != line.comment + line.mark:
            problems.append(
                f"{line.where}: {marker} marked this answer differently in {twin.where}. Keep one of the two"
            )
        parsed.append((line, sent, GivenMark(0, marker, "", line.code, score, sent.out_of, line.comment, "")))
    if problems:
        more = [f"and {len(problems) - MOST_LISTED} more"] if problems[MOST_LISTED:] else []
        heading = "No mark was taken. Correct these lines, and read the sheets again:"
        raise Refusal("\n  ".join([heading, *problems[:MOST_LISTED], *more]))
    return parsed


def _find_work(index: TermIndex, sent: SheetLine) -> LessonWork | None:
    """Return the work that a line went out for, which may have turned out to be another student's."""
    key = LessonKey(sent.lesson)
    if key not in index.lessons or sent.cell not in index.lessons[key].points:
        return None

    def has_it(work: LessonWork) -> bool:
        """Return True if any hand-in of this work is the one that the sheet's line went out for."""
        return any(each.digest == sent.work for each in work.hand_ins)

    student = index.student_of.get(sent.account)
    own = index.work(student, key) if student and index.is_due(student, key) else None
    return own if own and has_it(own) else next(filter(has_it, index.class_work(key)), own)


def _take(index: TermIndex, book: Gradebook, work: LessonWork, sent: SheetLine, given: GivenMark) -> str:
    """Record the mark and comment `given` on a returned sheet, unless its answer changed or another mark conflicts.

    Return what became of it. Each new one is logged, whether or not it is taken.
    """
    cell, members = sent.cell, index.sharing(work)
    markings = book.markings(members)
    theirs = [markings[member.id, work.lesson.key] for member in members]
    holder = next((each for each in theirs if cell in each.marks), theirs[0])
    marking = holder.merged([each for each in theirs if each is not holder])
    own = [each for each in marking.log.get(cell, ()) if (each.code, each.marker) == (given.code, given.marker)]
    is_same_answer = index.tested(work.counted).answers.get(cell, "") == sent.answer
    outcome = _outcome(marking, sent, given) if is_same_answer else Outcome.ANSWER_CHANGED
    is_repeat = own and (own[-1].score, own[-1].comment) == (given.score, given.comment)
    if is_repeat and not (is_same_answer and own[-1].outcome == Outcome.ANSWER_CHANGED):
        return READ_BEFORE

    is_overruling = outcome == Outcome.TAKEN and _overrules(marking, cell, given)
    if is_overruling:
        for each in theirs:
            if each is holder or cell not in each.marks:
                _withdraw_comment(book, each, cell, marking.log.get(cell, ()), sent.out_of)
    book.log_mark(holder.id, cell, given._replace(outcome=outcome))
    if outcome == Outcome.TAKEN and given.share is not None:
        book.set_mark(holder.id, cell, given.share)
    if outcome in (Outcome.TAKEN, Outcome.AGREES) and given.comment:
        # The comment of a marker who agrees stays, and this one's replaces what they wrote before.
        kept = "" if is_overruling else _without(marking.comments.get(cell, ""), [*own, given])
        book.set_comment(holder.id, cell, f"{kept}\n\n{given.comment}".strip())
    return outcome


def _overrules(marking: Marking, cell: str, given: GivenMark) -> bool:
    """Return True if a mark that is taken replaces the comments too: it differs, or is a new one with its own."""
    mark, counting = marking.marks.get(cell, NO_MARK), marking.counting_entry(cell)
    if given.share is None or mark.share is None:
        return False
    is_correction = counting and (counting.code, counting.marker) == (given.code, given.marker)
    return mark.outdated or not is_same_share(mark.share, given.share) or bool(given.comment and not is_correction)


def _withdraw_comment(book: Gradebook, marking: Marking, cell: str, log: Sequence[GivenMark], out_of: float) -> None:
    """Take a cell's comment off the student's page. What was typed in the formgrader is first added to the log."""
    if unlogged := _without(marking.comments.get(cell, ""), log):
        book.log_mark(marking.id, cell, GivenMark(0, "the formgrader", "", "", None, out_of, unlogged, Outcome.TAKEN))
    book.set_comment(marking.id, cell, "")


def _without(comment: str, entries: Sequence[GivenMark]) -> str:
    """Return a cell's comment, less the paragraphs that came with these marks."""
    kept = f"\n\n{comment}\n\n"
    for each in entries:
        kept = kept.replace(f"\n\n{each.comment}\n\n", "\n\n")
    return kept.strip()


def _outcome(marking: Marking, sent: SheetLine, given: GivenMark) -> Outcome:
    """Return whether a returned sheet's mark is taken, or else agrees or conflicts with one that was given meanwhile.

    It replaces a mark that was there when the sheet went out, or that came from the same line and marker.
    """
    mark, counting = marking.marks.get(sent.cell, NO_MARK), marking.counting_entry(sent.cell)
    is_correction = counting and (counting.code, counting.marker) == (given.code, given.marker)
    is_free = mark.share is None or mark.outdated or is_same_share(mark.share, sent.share)
    if given.share is None or is_correction or is_free:
        return Outcome.TAKEN
    return Outcome.AGREES if is_same_share(mark.share, given.share) else Outcome.CONFLICTS
