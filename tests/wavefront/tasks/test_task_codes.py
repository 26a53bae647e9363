"""A task code names one task, in one term, and a slip in it is never taken for another code."""

from collections import Counter

import pytest

from wavecheck import CheckFailed, check
from wavecheck.hidden import award
from wavecheck.statement import statement
from wavefront.errors import InputError
from wavefront.tasks import TASKS, Task, TaskCodeError, code_in, draw_code, task_of
from wavefront.tasks.codes import full_code

CODE, OF_SPRING = "3TQ1Y-G06VE", "spring-2030-0MM6G-SFM2Z"


def test_saved_codes_keep_their_tasks():
    assert task_of(CODE) == Task("edit", "columns", "bottom left", ("vertical", "diagonal", "horizontal"))
    assert task_of(OF_SPRING) == Task(
        "common", "diagonals by column", "bottom right", ("vertical", "diagonal", "horizontal")
    )


def test_codes_fall_evenly_on_every_task_and_the_term_moves_them():
    one, other = ([task_of(full_code(term, f"{k:06}")) for k in range(7200)] for term in ("2030", "2031"))
    counts = Counter(one)
    assert len(counts) == len(TASKS) and max(counts.values()) < 45
    assert sum(x == y for x, y in zip(one, other, strict=True)) < 45


@pytest.mark.parametrize("typed", ["3tq1y-g06ve", " 3TQ1Y G06VE\n", "3TQ1Y–G06VE", "3TQlY-GO6VE", "3TQ1YG06VE"])
def test_how_it_is_typed_makes_no_difference(typed):
    assert task_of(typed) == task_of(CODE)
    assert code_in(["x = 1", f"# mine\ntask_code='{typed.strip()}'  # keep"]) == CODE


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("3TQ1Y-G06V", CODE),
        ("3TQ1Y-G06VEE", CODE),
        ("3QT1Y-G06VE", CODE),
        ("3TQ7Y-G06VE", CODE),
        ("spring-2031-0MM6G-SFM2Z", OF_SPRING),
        ("sprng-2030-0MM6G-SFM2Z", OF_SPRING),
    ],
)
def test_a_slip_is_refused_and_the_code_that_was_meant_is_offered(typed, meant):
    with pytest.raises(TaskCodeError, match=f"mistyped. Did you mean {meant}"):
        task_of(typed)
    assert code_in([f'task_code = "{typed}"']) is None


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("", "missing"),
        ("0MM6G-SFM2Z", "mistyped"),
        ("x" * 10**6, "mistyped"),
        (7, "in quotes"),
        (TASKS[0], "in quotes"),
    ],
    ids=["empty", "no term", "long", "a number", "a task"],
)
def test_nothing_else_selects_a_task(code, said):
    with pytest.raises(CheckFailed, match=said) as raised:
        check.own_step(None, code)
    assert raised.value.mistake == "task-code"
    with pytest.raises(TaskCodeError, match=said):
        award("own_step", None, points=5, task=code)


def test_a_check_without_the_code_asks_for_it():
    with pytest.raises(InputError, match=r"check.own_sweep\(own_sweep, task_code\)"):
        check.own_sweep(None)


def test_an_empty_code_gets_a_new_one_for_the_term_and_a_given_one_is_kept():
    line = next(line for line in repr(statement("", term="Spring 2030")).splitlines() if line.startswith("task_code"))
    code = code_in([line])
    assert code.startswith("spring-2030-") and code != draw_code("Spring 2030")
    assert statement(code, term="spring-2030").task == task_of(code)


@pytest.mark.parametrize(("code", "said"), [(CODE, "for no term"), (OF_SPRING, "for the term spring-2030")])
def test_a_code_of_another_term_is_refused_before_any_work_is_done(code, said):
    with pytest.raises(TaskCodeError, match=f"{said}, and this course's term is spring-2031"):
        statement(code, term="spring-2031")
