"""Read the model-written class, and put its answers into the lessons."""

import re
import textwrap
from pathlib import Path

from wavecheck.grading.cells import as_cells
from wavegrade.copies.class_answers import AnswerSet, typed_answers
from wavegrade.course.declarations import read_source
from wavegrade.sample.draft import StudentCopy

HERE = Path(__file__).parent
SOLUTION = re.compile(r"^( *)\S+ BEGIN SOLUTION\n.*?END SOLUTION\n", re.MULTILINE | re.DOTALL)
ANSWER = re.compile(r"(\w+)(?: earns (\d+) ?(\S*))?\n(.*)", re.DOTALL)


def students(*files):
    """For each student and answer, its text, and its score and mistake if it is wrong."""
    found = {}
    for file in files:
        for block in (HERE / file).read_text(encoding="utf-8").split("\n== ")[1:]:
            heading, *answers = block.split("\n-- ")
            for name, score, mistake, text in (ANSWER.fullmatch(each).groups() for each in answers):
                found.setdefault(heading.split()[0], {})[name] = text.strip(), score and (float(score), mistake)
    return found


def planted(file):
    """Each copy, as the pair of its original and itself."""
    text = (HERE / file).read_text(encoding="utf-8")
    return {(original, copy) for copy, original in re.findall(r"== (\S+) copies (\S+):", text)}


def drafts(course, lesson, everyone):
    source = read_source(course.source / f"{lesson.key}.ipynb")
    for student, answers in everyone.items():
        draft = StudentCopy(lesson, source)
        for name in draft.sources.keys() & answers.keys():
            region = SOLUTION.search(draft.sources[name])
            typed = textwrap.indent(answers[name][0], region[1]) + "\n"
            draft.cell(name).source = draft.sources[name].replace(region[0], typed)
        if lesson.name[:2] in answers:
            draft.cell("question").source = answers[lesson.name[:2]][0]
        yield student, draft


def work(course, lesson, everyone):
    """What grading would give the search for copies, with no notebook run."""
    losses = {id: {name: loss for name, (_, loss) in answers.items() if loss} for id, answers in everyone.items()}
    return [
        AnswerSet([id], "", typed_answers(lesson, as_cells(draft.cells)), losses[id])
        for id, draft in drafts(course, lesson, everyone)
    ]
