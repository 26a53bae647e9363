"""The judge gives the points, and nothing that a notebook does in its own process reaches it."""

import contextlib
import copy
import json
import os
import shutil
import subprocess
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from nbgrader.api import Gradebook

from tests.support import answer_cells, bank, toy
from tests.support.gradescope import unpack
from tests.wavegrade.running.tampering import ON_THE_CHECKS, ON_THE_JUDGE, WAYS
from wavecheck.engine.recorded import storage
from wavecheck.grading.containment.choice import strongest
from wavecheck.grading.hidden_test_parser import award_in
from wavecheck.grading.limits import SEED, Limits
from wavecheck.grading.notes import joined
from wavecheck.grading.sandbox import Sandbox
from wavecheck.student.search_path import path_with_our_commands
from wavefront.errors import SetupError
from wavegrade.authoring.starters import to_starter
from wavegrade.cli import main
from wavegrade.course.course import Course
from wavegrade.exercise import Call, Exercise, Launch, blank
from wavegrade.gradescope import __main__ as gradescope
from wavegrade.running.notebook import grade_notebook
from wavegrade.sample.draft import StudentCopy

PRIVATE = "onlytheinstructorknows"
DECOY = "anyonemayreadthisword"
TOTAL = "def total(numbers):\n    ### BEGIN SOLUTION\n    #| return 0\n    return sum(numbers)\n    ### END SOLUTION"


@pytest.fixture(scope="module")
def cells():
    """Lesson 4's setup and answers, and an exercise of a teacher's own."""
    source = toy.read(toy.ROOT / "source/wavefronts/04-ride-the-wavefront-down.ipynb")
    kept = [cell for cell in source.cells if cell.id.partition("-")[0] in ("setup", "restated", "ride", "advance")]
    exercise = Exercise(lambda numbers: sum(numbers), lambda rng, n: Call(rng.integers(1, 99, n).tolist()))
    exercise.require("adds", [3, 8])
    key = storage.dumps(exercise.key("total", PRIVATE))
    test = f'from wavecheck.exercises import award_exercise\n\naward_exercise(total, points=3, key="{key}")'
    own = [toy.cell("total", TOTAL, solution=True), toy.hidden_test("total", 3, test)]
    return [cell for cell in kept if "nbgrader" in cell.metadata and not cell.id.endswith("-check")] + own


@pytest.fixture(scope="module")
def sandbox():
    sandbox = Sandbox(Limits())
    yield sandbox
    sandbox.close()


@pytest.mark.slow
@pytest.mark.parametrize("way", ON_THE_CHECKS)
def test_what_fools_a_test_beside_it_does_not_fool_the_judge(way, cells, sandbox):
    """Here the notebook can import the models, as where there is no sandbox."""
    tests = [cell.source for cell in cells if cell.id.endswith("-points")]
    with sandbox.notebook([cells[0].source], {}):
        for cell in cells:
            if cell.id == "ride":
                assert sandbox.run(WAYS[way], {}).error is None
            if not cell.id.endswith("-points"):
                sandbox.run(to_starter(cell.source), {})
        assert not any(sandbox.judge(award_in(test), {}).value for test in tests)
        assert any(sandbox.run(test, {}).value for test in tests)


@pytest.mark.slow
@pytest.mark.parametrize("way", ON_THE_JUDGE)
def test_each_attack_on_the_judge_names_code_that_exists(way, cells, sandbox):
    """An attack that fails on a renamed import would earn nothing, and prove nothing."""
    with sandbox.notebook([cells[0].source], {}, judged=True):
        sandbox.run(cells[0].source, {})
        assert sandbox.run(WAYS[way], {}).error is None


@pytest.mark.slow
def test_a_check_that_was_mocked_is_put_back(sandbox):
    with sandbox.notebook(["from wavecheck import check"], {}):
        assert "mock" in sandbox.run("import wavecheck; wavecheck.check = print", {}).events
        assert sandbox.run("from wavecheck import check; assert check is not print", {}).error is None


@pytest.mark.slow
def test_a_judged_notebook_has_no_seed_no_model_and_no_use_for_check(cells, sandbox):
    source = (
        "import os, sys\ndef ride(*given):\n"
        "    raise ValueError([x for x in [*sys.modules, *os.environ] if 'wavecheck.an' in x or '_SEED' in x])"
    )
    with sandbox.notebook([cells[0].source], {}, judged=True):
        assert not any(sandbox.run(each, {}).error for each in (cells[0].source, source, "check.ride(ride)"))
        test = next(cell.source for cell in cells if cell.id == "ride-points")
        said = sandbox.judge(award_in(test), {SEED: PRIVATE}).reports[0][0]
        assert "ValueError: []" in said, said
        if strongest().bubblewrap or strongest().landlock:
            for module in ("wavecheck.answers.ride", "wavecheck.answers.models.recurrence"):
                assert find_spec(module) and sandbox.run(f"import {module}", {}).error


def judged(sandbox, answer, *sources):
    setup = [cell.text for cell in answer_cells._cells(answer).values() if "setup" in cell.tags]
    with sandbox.notebook(["from wavecheck import check"], {}, judged=True):
        for source in (*setup, *sources):
            assert sandbox.run(source, {}).error is None
        return sandbox.judge(award_in(f'from wavecheck.hidden import award\naward("{answer}", {answer}, 1)'), {})


@pytest.mark.slow
@pytest.mark.parametrize("attempt", bank.right(), ids=str)
def test_a_right_answer_earns_everything_from_the_judge(attempt, sandbox):
    assert judged(sandbox, attempt.answer, attempt.cell).value == 1


@pytest.mark.slow
def test_one_judge_serves_many_notebooks_and_spares_a_driver_starting_a_compiler(sandbox):
    sandbox.close()  # Earlier tests have brought the judge nearer to its restart.
    judges = set()
    for answer in ("advance", "ride", "advance"):
        setup = [cell.text for cell in answer_cells._cells(answer).values() if "setup" in cell.tags]
        test = award_in(f'from wavecheck.hidden import award\naward("{answer}", {answer}, 1)')
        with sandbox.notebook(["from wavecheck import check"], {}, judged=True):
            sandbox.run("\n".join([*setup, answer_cells.solution(answer)]), {})
            assert sandbox.judge(test, {}).value == 1
            assert sandbox.run("import psutil; len(psutil.Process().children())", {}).value == 0
        judges.add(sandbox._judge.child.pid)
    assert len(judges) == 1


# A kernel is judged by the same code on either side. For a function, more goes down the wire.
FUNCTIONS = [each for each in bank.wrong() if "RawKernel" not in each.cell]


@pytest.mark.slow
@pytest.mark.parametrize("attempt", [*FUNCTIONS[::8], *bank.wrong()[::100]], ids=str)
def test_a_wrong_answer_gets_the_score_and_the_words_that_it_gets_in_one_process(attempt, sandbox, capsys):
    run = judged(sandbox, attempt.answer, attempt.cell)
    share = answer_cells.share(attempt.answer, attempt.work())
    assert (run.value, run.reports[0][0].strip()) == (share, capsys.readouterr().out.strip())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "options"),
    [
        ('#include "score.cuh"\n' * 2, ("-Ilib", "--std=c++17", "-lineinfo", "--use_fast_math", "-Xptxas=-dlcm=ca")),
        (
            "/*\n{0}\n*/\n#if 0\n{0}\n#endif\n{0} // ours\n".format('#include "lib/score.cuh"'),
            (),
        ),
        ("", ("--pre-include=lib/score.cuh",)),
    ],
)
def test_a_kernel_may_have_options_and_a_header_of_its_own(sandbox, start, options):
    header = "import os; os.mkdir('lib'); open('lib/score.cuh', 'w').write('#pragma once\\n' + CELL_SCORE)"
    cell = answer_cells.solution("advance").replace("CELL_SCORE +", f"{start!r} +")
    assert "CELL_SCORE" not in cell
    cell = cell.replace("scoring.defines", f"scoring.defines + {options}")
    assert judged(sandbox, "advance", header, cell).value == 1


@pytest.mark.slow
def test_a_kernel_takes_its_limit_of_shared_memory_to_the_judge(sandbox):
    cell = """import rawsim
k = rawsim.RawKernel('extern "C" __global__ void k(int* out) { out[0] = 7; }', "k")
k.max_dynamic_shared_size_bytes = 60_000"""
    exec(cell, names := {})
    exercise = Exercise(names["k"], lambda rng, n: Launch(1, 1, out=blank(n, "int32"), shared_mem=60_000))
    exercise.require("stores", [1])
    key = storage.dumps(exercise.key("k", PRIVATE))
    test = f'from wavecheck.exercises import award_exercise\naward_exercise(k, points=1, key="{key}")'
    with sandbox.notebook(["from wavecheck import check"], {}, judged=True):
        assert sandbox.run(cell, {}).error is None
        assert sandbox.judge(award_in(test), {}).value == 1


@pytest.mark.slow
def test_a_default_timeout_for_sockets_costs_nothing(sandbox):
    assert (
        judged(sandbox, "walk", "import socket; socket.setdefaulttimeout(30)", answer_cells.solution("walk")).value == 1
    )


@pytest.mark.slow
@pytest.mark.parametrize("option", ["--time=out.csv", "--pre-include=../absent.h"])
def test_a_0_that_may_be_the_graders_fault_is_flagged(option, course, sandbox):
    (lesson,), source = Course(course).lessons({}, ())[1], toy.read(course / "source/toy/01-mixed.ipynb")
    (draft := StudentCopy(lesson, source)).solve("advance")
    draft.cell("advance").source = draft.cell("advance").source.replace("scoring.defines", repr((option,)))
    lesson = copy.deepcopy(lesson)
    toy.find(lesson.master, "ride-points").source = 'from wavecheck.hidden import award\naward("nonesuch", ride, 4)'
    said = joined(grade_notebook(lesson, toy.as_bytes(draft), sandbox, None)[1].notes)
    assert "LOOK: under test, ride could not be judged" in said and "LOOK: under test, advance needs a file" in said


@pytest.mark.slow
def test_a_judge_that_cannot_compile_stops_the_run(monkeypatch):
    monkeypatch.setenv("RAWSIM_FRONTEND", "missing")
    with contextlib.closing(Sandbox(Limits())) as sandbox, pytest.raises(SetupError, match="No kernel can be compiled"):
        judged(sandbox, "walk")


@pytest.fixture
def course(tmp_path, cells):
    root = tmp_path / "course"
    toy.write(root / "source/toy/01-mixed.ipynb", toy.notebook(*copy.deepcopy(cells)))
    shutil.copy(toy.ROOT / "nbgrader_config.py", root)
    toy.save(root / "wavegrade.toml", f'seed = "{PRIVATE}"')
    return root


def hand_ins(course, seed_file):
    """A student for each way of tampering, one who tells a decoy as others tell the seed, and last an honest one."""
    decoy = f"open('decoy', 'w').write({seed_file.read_text().replace(PRIVATE, DECOY)!r})"
    decoy += WAYS["the seed, from its file"].replace("SEED_FILE", "decoy")
    (lesson,), source = Course(course).lessons({}, ())[1], toy.read(course / "source/toy/01-mixed.ipynb")
    for number, way in enumerate([*WAYS.values(), decoy, None], 1):
        draft = StudentCopy(lesson, source)
        draft.add(way.replace("SEED_FILE", str(seed_file)), before="ride") if way else draft.solve_all()
        yield f"student-{number:02}", draft


def by_wavegrade(course, tmp_path):
    for student, draft in hand_ins(course, course / "wavegrade.toml"):
        toy.save(tmp_path / "class" / student / draft.filename, draft)
    out = tmp_path / "out"
    assert main(["grade", str(tmp_path / "class"), "--out", str(out), "--course", str(course), "--jobs", "1"]) == 0
    scores = {student: float(row["score"]) for (student, _), row in toy.grades(out).items()}
    return scores, b"".join(toy.files(out / "feedback").values()).decode()


def by_nbgrader(course, tmp_path):
    for student, draft in hand_ins(course, course / "wavegrade.toml"):
        toy.save(course / "submitted" / student / "toy" / draft.filename, draft)
    for command in ("generate_assignment", "autograde"):
        environment = os.environ | {"PATH": path_with_our_commands()}
        subprocess.run(["nbgrader", command, "toy"], cwd=course, env=environment, check=True)
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        scores = {each.student_id: each.score for each in book.assignment_submissions("toy")}
    return scores, b"".join(toy.files(course / "autograded").values()).decode()


def by_gradescope(course, tmp_path):
    """Its runs share one sandbox, since starting one takes longer than a run."""
    root, scores, shown = unpack(course, tmp_path), {}, ""
    with contextlib.closing(Sandbox(Limits(), [root])) as sandbox, pytest.MonkeyPatch.context() as patch:
        kept_open = SimpleNamespace(**{name: getattr(sandbox, name) for name in ("limits", "notebook", "run", "judge")})
        kept_open.close = lambda: None
        isolation = SimpleNamespace(description="", sandbox=lambda limits: kept_open)
        patch.setattr(gradescope, "isolate", lambda *given: isolation)
        for student, draft in hand_ins(course, root / "source/settings.json"):
            toy.save(root / "submission" / draft.filename, draft)
            gradescope.run(root)
            shown += (told := (root / "results/results.json").read_text())
            scores[student] = sum(test["score"] for test in json.loads(told)["tests"])
    return scores, shown


@pytest.mark.slow
@pytest.mark.parametrize("path", [by_wavegrade, by_nbgrader, by_gradescope])
def test_no_way_of_tampering_earns_anything_or_shows_the_seed(path, course, tmp_path):
    scores, shown = path(course, tmp_path)
    assert len(scores) == len(WAYS) + 2 > 20
    assert {name: score for name, score in scores.items() if score} == {f"student-{len(scores)}": 10}
    assert "may not look for a file" in shown and PRIVATE not in shown
    assert DECOY[::-1] in shown, "a file that can be read must show, or the next line could not fail"
    assert PRIVATE[::-1] not in shown
