"""Decide which pairs have enough in common to be worth a look, and say why."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from nbformat import NotebookNode

from wavecheck.grading.roles import has_tag, is_answer, name_of
from wavefront.tasks import code_in
from wavegrade.copies.class_answers import AnswerSet, is_foreseen
from wavegrade.copies.course_text import CourseText
from wavegrade.copies.expressions import code_features
from wavegrade.copies.features import Feature, word_features
from wavegrade.copies.rarity import Similarity, most_holders, similarities
from wavegrade.copies.statements import python_statements
from wavegrade.course.lessons import Lesson
from wavegrade.term.facts import Copy, CopySide

ENOUGH_CODE, ENOUGH_WORDS = 3.5, 12.0
"""The weight that lists a pair, where a feature that these two alone have weighs 1."""
CODE_SHARE, WORDS_SHARE = 0.9, 0.4
"""Answers that have less than this share of their rare features in common need more weight, in proportion.
Two long answers meet here and there by chance, and rewording a sentence changes more than renaming code does."""
SUGGESTIVE, ENOUGH_TOGETHER = 0.5, 1.5
"""Answers that each reach the first part of enough list a pair once they add up to the second."""
MISTAKE_SHARE, FORESEEN_MISTAKE = 0.8, 0.75
"""In answers that are this much alike, one odd mistake is enough. One that the checks foresee is this part of it."""
OWN_TASK = 2
"""So many times the code is needed where each has a task of their own: two with like tasks share what others lack."""
TASK_CODE = "task-code"
SURE = 1000
"""The strength of a shared task code, which outranks all else."""


def find_copies(work: Mapping[Lesson, Sequence[AnswerSet]], given: CourseText) -> list[Copy]:
    """Return the similar answers of each pair of students whom the instructor should review. `work` is by lesson."""
    found = [copy for lesson, theirs in work.items() for copy in alike_answers(lesson, theirs, given)]
    return [copy for pair in listed_pairs(found) for copy in pair]


def alike_answers(lesson: Lesson, work: Sequence[AnswerSet], given: CourseText) -> Iterator[Copy]:
    """Yield each two answers of one lesson that are at least SUGGESTIVE of a copy."""
    for cell in filter(is_answer, lesson.released.cells):
        yield from _alike_in_cell(lesson, cell, [each for each in work if name_of(cell) in each.answers], given)


def listed_pairs(copies: Iterable[Copy]) -> list[list[Copy]]:
    """Group `copies` by pair of students, and return the groups that are strong enough or were reviewed, strongest
    first.
    """
    by_pair: dict[tuple[str, ...], list[Copy]] = defaultdict(list)
    for copy in sorted(copies, key=lambda copy: copy.lesson):
        by_pair[copy.pair].append(copy)
    totals = {pair: round(sum(copy.strength for copy in theirs), 6) for pair, theirs in by_pair.items()}
    return [
        by_pair[pair]
        for pair in sorted(by_pair, key=lambda pair: (-totals[pair], pair))
        if totals[pair] >= ENOUGH_TOGETHER or any(copy.strength >= 1 or copy.review for copy in by_pair[pair])
    ]


def _alike_in_cell(lesson: Lesson, cell: NotebookNode, work: Sequence[AnswerSet], given: CourseText) -> Iterator[Copy]:
    """Yield each two of the class's answers in one cell that are alike, with how strongly and why."""
    name, is_code = name_of(cell), cell.cell_type == "code"
    texts = [each.answers[name] for each in work]
    if len(work) < 2:
        return
    if has_tag(cell, TASK_CODE):
        for pair, reason in _same_task_codes(texts, given):
            if _in_different_teams(*(work[position] for position in pair)):
                one, other = (CopySide(work[position].students, texts[position], []) for position in pair)
                yield Copy(lesson.name, name, is_code, reason, one, other, SURE)
        return

    caution = OWN_TASK if is_code and any(has_tag(each, TASK_CODE) for each in lesson.released.cells) else 1
    starter = python_statements(cell.source) if is_code else []
    read = {
        text: code_features(python_statements(text), starter) if is_code else word_features(text) for text in set(texts)
    }
    features = [read[text] for text in texts]
    right = {
        feature.key for each, its in zip(work, features, strict=True) if name not in each.losses for feature in its
    }
    for found in similarities(features, given.code(lesson.key, cell.source) if is_code else given.words):
        pair = found.one, found.other
        enough, share = (ENOUGH_CODE, CODE_SHARE) if is_code else (ENOUGH_WORDS, WORDS_SHARE)
        strength = found.weight / (enough * caution) * min(1, found.share / share)
        reason = "the same unusual code" if is_code else "the same words"
        if loss := _shared_loss(name, found, work, right):
            is_odd = not is_foreseen(name, loss[1])
            strength = max(strength, 1 if is_odd else FORESEEN_MISTAKE)
            reason = "the same odd mistake" if is_odd else "the same mistake, in the same unusual code"
        elif strength < SUGGESTIVE:
            continue
        if _in_different_teams(work[found.one], work[found.other]):
            reason += f" ({found.share:.0%} of what is rare in them is shared)"
            one, other = (CopySide(work[at].students, texts[at], _spans(features[at], set(found.keys))) for at in pair)
            yield Copy(lesson.name, name, is_code, reason, one, other, strength)


def _in_different_teams(one: AnswerSet, other: AnswerSet) -> bool:
    """Return True unless the two are members of one group."""
    return not one.team or one.team != other.team


def _shared_loss(
    name: str, found: Similarity, work: Sequence[AnswerSet], right_features: Collection[int]
) -> tuple[float, str] | None:
    """Return the score and the mistake of two similar answers to `name`, if they are wrong in the same way, or None.

    They must share some code that is not in `right_features`, which has the hashes of the right answers' code.
    """
    loss = work[found.one].losses.get(name)
    is_shared = loss == work[found.other].losses.get(name) and found.share >= MISTAKE_SHARE
    return loss if is_shared and any(key not in right_features for key in found.keys) else None


def _same_task_codes(texts: Sequence[str], given: CourseText) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield each two positions in `texts` that hold one task code, with the reason. Of a billion, none is drawn twice.

    A crowd with one code is paired with its first.
    """
    holders = defaultdict(list)
    for position, text in enumerate(texts):
        holders[code_in([text])].append(position)
    for code in sorted(filter(None, holders.keys() - {code_in([text]) for text in given.texts})):
        first, *others = holders[code]
        is_crowd = len(others) > most_holders(len(texts))
        for pair in [(first, other) for other in others] if is_crowd else combinations(holders[code], 2):
            yield pair, f"the same task code, {code}"


def _spans(features: Sequence[Feature], keys: Collection[int]) -> list[list[int]]:
    """Return where the features with these keys stand in the text, in order, and joined where they overlap."""
    spans: list[list[int]] = []
    for start, end in sorted((feature.start, feature.end) for feature in features if feature.key in keys):
        if spans and start <= spans[-1][1]:
            spans[-1][1] = max(end, spans[-1][1])
        else:
            spans.append([start, end])
    return spans
