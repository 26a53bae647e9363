"""Lesson 15's tasks: each can be solved, each differs from the others, and each says what is true of it."""

import html
from itertools import product
from random import Random

import pytest
from Bio.Align import PairwiseAligner

import wavefront
from tests.support import task_solutions
from tests.support.task_solutions import code_of, right
from wavecheck import answers, check
from wavecheck.answers.models.tasks import TaskCase, solved
from wavecheck.answers.own_task import own_step
from wavecheck.hidden import award
from wavecheck.statement import Statement
from wavefront.tasks import TASKS, wording
from wavefront.tasks.task import CORNERS, LAYOUTS, RECURRENCES

# Every pair of a recurrence and a layout or a corner, and every tie rule.
COVERING = [
    [task for task in TASKS if (task.recurrence, task.layout, task.corner) == (recurrence, layout, CORNERS[k % 3])][
        k % 6
    ]
    for k, (recurrence, layout) in enumerate(product(RECURRENCES, LAYOUTS))
]


def named(task):
    return "-".join((task.recurrence, task.layout, task.corner, *(way[0] for way in task.ties))).replace(" ", "_")


def test_there_are_at_least_200_and_no_two_are_stated_alike():
    words = {(*Statement(task, "").parts().values(), *wording.describe_ways(task)) for task in TASKS}
    assert len(words) == len(TASKS) >= 200


def test_their_statements_and_their_right_answers_are_of_like_length():
    words = [len(" ".join(Statement(task, "").parts().values()).split()) for task in TASKS]
    assert max(words) < 1.2 * min(words)
    lengths = [len("".join("".join(task_solutions.cells(task).values()).split())) for task in TASKS]
    assert max(lengths) < 1.15 * min(lengths)


@pytest.mark.parametrize("task", [TASKS[100], *(pytest.param(t, marks=pytest.mark.slow) for t in COVERING)], ids=named)
def test_a_right_answer_earns_everything(task, monkeypatch):
    monkeypatch.setenv("WAVEFRONT_SEED", named(task))
    assert [award(name, right(name, task), points=4, task=code_of(task)) for name in answers.OWN_TASK] == [4, 4]


@pytest.mark.slow
@pytest.mark.parametrize("task", COVERING[::4], ids=named)
def test_a_right_kernel_and_driver_give_the_worked_example_and_what_the_lesson_says_of_the_genes(task):
    def run(a, b):
        return right("own_sweep", task)(right("own_step", task), *wavefront.encode(a, b))

    check.own_step(right("own_step", task), code_of(task))
    score, path = run(*wording.EXAMPLE)
    page = html.unescape(Statement(task, "")._repr_html_())
    assert f"The score is {score}, and the path is <code>{path}</code>" in page and "<img alt=" in page
    assert "a tie that" in page

    hbb, hbd = (wavefront.bundled(name).sequence[:120] for name in ("HBB", "HBD"))
    same, turned, control = (run(hbb, other)[0] for other in (hbd, hbd[::-1], wavefront.shuffled(hbd, seed=1)))
    near, far = (same, turned) if task.corner == "bottom right" else (turned, same)
    assert abs(near - control) > 3 * abs(far - control)


@pytest.mark.slow
@pytest.mark.parametrize("task", Random(15).sample(TASKS, 3), ids=named)
def test_a_right_answer_fails_every_other_task(task):
    assert task_solutions.solved_by(task) == [task]


@pytest.mark.parametrize(
    ("recurrence", "scores", "sign"),
    [
        ("global", {"match_score": 3, "mismatch_score": -3, "gap_score": -2}, 1),
        ("overlap", {"match_score": 3, "mismatch_score": -3, "gap_score": -2}, 1),
        ("edit", {"match_score": 0, "mismatch_score": -1, "gap_score": -1}, -1),
        ("common", {"match_score": 1, "mismatch_score": 0, "gap_score": 0}, 1),
    ],
)
def test_the_reference_scores_as_biopython_does(recurrence, scores, sign):
    aligner, rng = PairwiseAligner(mode="global", **scores), Random(recurrence)
    for task in rng.sample([task for task in TASKS if task.recurrence == recurrence], 12):
        a, b = own_step.unrelated(rng, rng.randint(1, 12), rng.randint(1, 12))
        ours = solved(TaskCase(a, b, task=task))
        score = ours.H[ours.rules.slot(len(a), len(b))]
        a, b = a[:: -1 if task.from_bottom else 1], b[:: -1 if task.from_right else 1]
        if recurrence == "overlap":  # the best of any end of A against any start of B
            ends = product(range(len(a)), range(1, len(b) + 1))
            assert score == max(0, *(aligner.score(a[i:], b[:j]) for i, j in ends))
        else:
            assert score == sign * aligner.score(a, b)


@pytest.mark.parametrize("recurrence", RECURRENCES)
def test_no_seed_leaves_out_a_kind_of_tie(recurrence):
    task = next(task for task in TASKS if task.recurrence == recurrence)
    for seed in range(5):
        cases = own_step.ties(task, Random(seed))
        assert len({ways for case in cases for at, ways in solved(case).tied().items() if sum(at) == case.d}) == 7
