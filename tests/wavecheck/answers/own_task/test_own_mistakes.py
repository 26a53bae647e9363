"""What lesson 15's checks say of wrong answers, and what those earn."""

from dataclasses import replace

import pytest

from tests.support import task_solutions
from tests.support.bank import edited
from tests.support.task_solutions import code_of
from wavecheck import CheckFailed, answers, check
from wavecheck.hidden import award
from wavefront.tasks import TASKS, Task

GLOBAL = Task("global", "rows", "bottom right", ("horizontal", "diagonal", "vertical"))
OVERLAP = Task("overlap", "diagonals by row", "top right", ("diagonal", "vertical", "horizontal"))
EDIT = Task("edit", "columns", "bottom left", ("vertical", "diagonal", "horizontal"))
COMMON = Task("common", "diagonals by column", "bottom left", ("diagonal", "horizontal", "vertical"))
WARPING = Task("warping", "rows", "top right", ("vertical", "horizontal", "diagonal"))
GUARD, STORE = "if (p > min(m, d)) return;", "moves[at(i, j, m, n)] = move;"
ON_THE_HOST = f"""
    from wavecheck.answers.models.tasks import TaskCase, solved
    from wavefront.tasks import Task
    known = solved(TaskCase(*("".join("ACGT"[k] for k in codes) for codes in (a, b)), task={EDIT!r}))
    H, moves = known.H.ravel(), known.moves.ravel()
"""

# The task; the right answer to another one, or replacements in its own; the mistake; the requirements that it meets.
KERNELS = [
    (EDIT, replace(EDIT, ties=GLOBAL.ties), "tie-order", 4),
    (EDIT, replace(EDIT, layout="rows"), "another-layout", 0),
    (COMMON, replace(COMMON, corner="top right"), "another-corner", 0),
    (OVERLAP, replace(OVERLAP, recurrence="global"), "another-recurrence", 0),
    (EDIT, (GUARD, "return;"), "nothing-written", 0),
    (GLOBAL, ("((n + 4) & ~3)", "(n + 1)"), "line-length-wrong", 0),
    (OVERLAP, ("(m + 1) + i", "m + i"), "line-length-wrong", 0),
    (OVERLAP, ("(i + n - j)", "(i + j)"), "line-wrong", 0),
    (GLOBAL, ("return i *", "return (m - i) *", "~3) + j", "~3) + n - j"), "counted-from-the-corner", 0),
    (EDIT, ("a[i]", "a[p - 1]"), "wrong-bases", 1),
    (EDIT, ("max(0, d - n) + ", "", GUARD, "if (p > min(m, d) || d - p > n) return;"), "too-few-threads-assumed", 0),
    (WARPING, ("blockIdx.x * blockDim.x + ", ""), "block-index-ignored", 4),
    (COMMON, (GUARD, "if (p > min(m - 1, d)) return;"), "far-edge-left-out", 0),
    (EDIT, ("] < by", "] > by"), "wrong-way-kept", 1),
    (COMMON, ("int q = d - p;", "int q = d - p; if (!p || !q) return;"), "border-not-written", 4),
    (EDIT, ("int q = d - p;", "int q = d - p; if (p && q) return;"), "inner-cells-not-written", 1),
    (EDIT, ("= move;", "= p && q ? move : 0;"), "border-moves-wrong", 4),
    (OVERLAP, (STORE, ""), "moves-not-written", 3),
    (GLOBAL, ("= move;", "= move > 1 ? 5 - move : move;"), "moves-swapped", 3),
    (WARPING, ("1000000", "0"), "border-of-zeros", 4),
    (GLOBAL, ("= by[move];", "= p && q ? max(0, by[move]) : by[move];"), "floor-at-zero", 1),
    (GLOBAL, ("-GAP", "-2", "MISMATCH", "-3", "MATCH", "3"), "scoring-hard-coded", 4),
    (OVERLAP, ("p == m ?", "p == 0 ?"), "free-gaps-misplaced", 0),
    (COMMON, ("open[1] = false", "by[1] -= 1"), "closed-way-taken", 4),
    (WARPING, ("abs(x - y)", "(x - y)"), "distance-wrong", 1),
    (WARPING, ("x - y);\n    if (open[3])", "0);\n    if (open[3])", "x - y);\n    if (!", "0);\n    if (!"),
     "distance-on-one-way", 1),
    (EDIT, (GUARD, ""), "bounds", 4),
    (EDIT, (STORE, STORE + "if (p == d) moves[m + 1 < 4 ? 3 : at(i, j, m, n)] = move;"), None, 4),
]  # fmt: skip
DRIVERS = [
    (EDIT, ("range(0,", "range(1,", "cp.empty", "cp.zeros"), "first-diagonals-skipped", 3),
    (EDIT, ("m + n + 1):", "m + n):", "cp.empty", "cp.zeros"), "last-diagonal-skipped", 0),
    (OVERLAP, ("m + n + 1):", "m + n + 2):"), "extra-diagonals", 3),
    (GLOBAL, ("range(0, m + n + 1)", "range(m + n, -1, -1)", "cp.empty", "cp.zeros"), "diagonals-backwards", 0),
    (EDIT, ("H[at(i, j)]", "H[-1]"), "score-from-elsewhere", 2),
    (WARPING, ("path[::-1]", "path"), "path-backwards", 3),
    (GLOBAL, ("path[::-1]", "path[:0:-1]"), "path-lacks-a-corner", 3),
    (EDIT, ("path[::-1]", "[(m - i, j) for i, j in path[::-1]]"), "path-in-other-numbers", 3),
    (EDIT, ("move := moves", "move := (i < m and j > 0) * moves"), "path-stops-at-the-border", 3),
    (EDIT, ("((count + 31) // 32,), (32,)", "(32,), ((count + 31) // 32,)"), "grid-and-block-swapped", 3),
    (EDIT, ("(32,)", "(128,)"), "wrong-block", 3),
    (EDIT, ("count + 31", "count + 30 + (count == 1)"), "grid-too-small", 3),
    (GLOBAL, ("(m + 1, (n + 4) & ~3)", "(m + 1, n + 1)"), "wrong-shape", 1),
    (EDIT, ("path[::-1]", "None"), "no-walk", 3),
    (EDIT, ("\n    H, moves = H.get().ravel(), moves.get().ravel()\n", ON_THE_HOST), None, 0),
]  # fmt: skip
WRONG = [("own_step", *each) for each in KERNELS] + [("own_sweep", *each) for each in DRIVERS]


def work(name, task, change):
    if isinstance(change, Task):
        return task_solutions.right(name, change)
    return task_solutions.written(name, edited(task_solutions.cells(task)[name], change))


def failure(name, task, change):
    with pytest.raises(CheckFailed) as raised:
        getattr(check, name)(work(name, task, change), code_of(task))
    return raised.value


@pytest.mark.slow
@pytest.mark.parametrize(("name", "task", "change", "mistake", "met"), WRONG, ids=[str(each[3]) for each in WRONG])
def test_a_wrong_answer_is_named_and_meets_the_other_requirements(name, task, change, mistake, met):
    error = failure(name, task, change)
    assert error.mistake == mistake, str(error)
    assert str(error).startswith(f"{name}: {met} of ")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "task", "change", "mistake", "met"), [WRONG[0], WRONG[1], WRONG[-2], WRONG[-1]])
def test_the_hidden_tests_give_the_same_share(name, task, change, mistake, met):
    count = len(answers.load_for_task(name, task).requirements)
    assert award(name, work(name, task, change), points=count, task=code_of(task)) == met


def test_the_tables_cover_every_mistake():
    known = {m.name for task in TASKS[::24] for n in answers.OWN_TASK for m in answers.load_for_task(n, task).mistakes}
    assert known - {each[3] for each in WRONG} == set()


@pytest.mark.slow
def test_a_failure_is_small_and_worked_out_in_the_tasks_own_rows_and_columns():
    told = " ".join(str(failure("own_step", *KERNELS[0][:2])).split())
    for part in ("take vertical first", "(m = 2)", "Your moves, as a matrix", "from cell (1, ", "a tie that"):
        assert part in told


@pytest.mark.parametrize("name", answers.OWN_TASK)
def test_an_empty_cell_is_told_where_to_write_and_earns_nothing(name):
    with pytest.raises(CheckFailed, match="YOUR CODE HERE"):
        getattr(check, name)(None, code_of(EDIT))
    assert award(name, None, points=4, task=code_of(EDIT)) == 0
