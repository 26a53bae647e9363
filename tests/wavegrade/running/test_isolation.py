"""No student code runs until a sandbox has passed its probe. Every file and listener here is the test's own."""

import base64
import json
import os
import sys
import tempfile
from pathlib import Path

import pytest
from nbgrader.api import Gradebook

from tests.support.formgrader import formgrader
from tests.support.gradescope import unpack
from tests.support.sandbox import grade, needs_bubblewrap, needs_landlock
from tests.support.toy import files, grades, save, solved
from wavecheck.grading.containment import bubblewrap, choice
from wavecheck.grading.containment.choice import Containment
from wavecheck.grading.hidden_test_parser import award_in
from wavecheck.grading.limits import Limits
from wavecheck.student.search_path import path_with_our_commands
from wavegrade.errors import Refusal
from wavegrade.gradescope import __main__ as gradescope
from wavegrade.running.isolation import DETAILS_LEFT_OUT, isolate
from wavegrade.running.probe import Reached, probe

EVERY_PROBE = True
SEED = "plum-velvet-4711"


@pytest.fixture
def no_sandbox(monkeypatch):
    monkeypatch.setattr(choice, "for_grading", Containment)
    monkeypatch.setattr(
        bubblewrap, "why_unavailable", lambda: "bubblewrap is not installed (sudo apt install bubblewrap)"
    )


@pytest.fixture
def nosy(course, lessons):
    """A notebook with one right answer, which repeats the settings in each way that it can."""
    settings = save(course / "wavegrade.toml", f'seed = "{SEED}"')
    draft = solved(lessons["01-scale"])
    source = (
        f"import base64\ntext = open({str(settings)!r}).read()\n"
        "text += text[::-1] + base64.b64encode(text.encode()).decode()\nprint(text)\n"
        "def negate(x):\n    raise type(text, (Exception,), {})(text)\n"
        "raise ValueError(text)"
    )
    draft.write("negate", source, earns=0)
    return draft


def shows_the_seed(folder):
    text = b"".join(files(folder).values())
    coded = base64.b64encode(f'seed = "{SEED}"'.encode())[:24]
    return any(each in text for each in (SEED.encode(), SEED[::-1].encode(), coded))


def test_with_nothing_in_its_way_the_probe_reaches_everything(tmp_path):
    secrets = [save(tmp_path / "class/a/work.txt", "work").parents[1], save(tmp_path / "roster.csv", "id")]
    assert probe(Containment(), [*secrets, tmp_path / "results"]) == Reached(True, True, secrets)


@pytest.mark.parametrize(
    "walls",
    [
        pytest.param(Containment(bubblewrap=True), marks=needs_bubblewrap, id="bubblewrap"),
        pytest.param(Containment(landlock=True), marks=needs_landlock, id="landlock"),
    ],
)
def test_a_sandbox_passes_for_a_course_that_holds_python_or_lies_inside_it(walls, tmp_path, monkeypatch):
    library = save(tmp_path / "course/venv/site-packages/module.py", "x = 1").parent
    monkeypatch.syspath_prepend(library)
    save(tmp_path / "course/wavegrade.toml", "seed")
    secrets = [tmp_path / "course", save(library / "roster.csv", "id"), save(library / "out/grades.csv", "1").parent]
    assert probe(walls, secrets) == Reached(False, False, [])


def test_a_course_that_is_itself_a_folder_of_python_is_refused(tmp_path, monkeypatch):
    library = save(tmp_path / "site-packages/wavegrade.toml", "seed").parent
    tmp_path.chmod(0o755)
    monkeypatch.syspath_prepend(library)
    with pytest.raises(Refusal, match=f"read {library}"):
        isolate([library], False)


@needs_bubblewrap
@pytest.mark.parametrize(
    ("change", "said"),
    [
        (["--share-net"], "opened a network connection"),
        (["--ro-bind", "TEMPORARY", "TEMPORARY"], "read a private file"),
        (["--no-such-option"], "code does not run in a bubblewrap sandbox"),
    ],
)
def test_a_sandbox_that_fails_its_probe_is_refused(change, said, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    launcher, change = bubblewrap.command_prefix, [str(tmp_path) if each == "TEMPORARY" else each for each in change]

    def faulty(*given):
        program, unshare, *rest = launcher(*given)
        return [program, unshare, *change, *rest]

    monkeypatch.setattr(bubblewrap, "command_prefix", faulty)
    with pytest.raises(Refusal, match=f"(?s){said}.*--no-sandbox"):
        isolate([], False)
    overridden = isolate([], True)
    assert not overridden.holds and overridden.description.startswith("WARNING")
    assert overridden.containment.bubblewrap == ("--no-such-option" not in change)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_another_user_is_refused_until_the_secrets_are_closed(monkeypatch):
    monkeypatch.setattr(choice, "for_grading", lambda: Containment(another_user=True))
    with tempfile.TemporaryDirectory() as results:
        os.chmod(results, 0o755)
        with pytest.raises(Refusal, match=f"chmod go-rwx {results}"):
            isolate([Path(results)], False)
        os.chmod(results, 0o700)
        assert isolate([Path(results)], False).holds


def test_grade_refuses_and_writes_nothing_and_the_override_keeps_the_seed_out(course, nosy, no_sandbox, capsys):
    save(course.parent / "class/student-01/01-scale.ipynb", nosy)
    assert grade(course, "--only", "01") == 1
    said = capsys.readouterr().err
    assert "apt install bubblewrap" in said and "--no-sandbox" in said and not (course.parent / "out").exists()

    assert grade(course, "--only", "01", "--no-sandbox") == 0
    assert grades(course.parent / "out")["student-01", "01-scale"]["score"] == "4"
    assert b"ValueError: The details are left out" in b"".join(files(course.parent / "out/feedback").values())
    assert not shows_the_seed(course.parent / "out/feedback") and not shows_the_seed(course.parent / "out/autograded")


def test_the_override_gives_up_no_sandbox_that_works_and_such_a_run_restores_the_details(course, nosy, monkeypatch):
    save(course.parent / "class/student-01/01-scale.ipynb", nosy)
    with monkeypatch.context() as patch:
        patch.setattr(choice, "for_grading", Containment)
        assert grade(course, "--only", "01", "--no-sandbox") == 0
    assert grade(course, "--only", "01", "--no-sandbox") == 0
    page = b"".join(files(course.parent / "out/feedback").values())
    assert b"wavegrade.toml" in page and b"details are left out" not in page
    assert not shows_the_seed(course.parent / "out/feedback")


@pytest.mark.slow
def test_with_no_sandbox_the_judge_reports_its_claims_and_nothing_that_it_was_sent(no_sandbox):
    sandbox = isolate([], True).sandbox(Limits())
    try:
        with sandbox.notebook(["from wavecheck import check"], {}, judged=True):
            sandbox.run(f"def walk(*given):\n    raise ValueError({SEED!r})", {})
            run = sandbox.judge(award_in('from wavecheck.hidden import award\naward("walk", walk, 1)'), {})
    finally:
        sandbox.close()
    ((text, report),) = run.reports
    assert run.value == 0 and SEED not in repr(run)
    assert f"✗ {report['requirements'][0]['claim']}" in text and text.endswith(DETAILS_LEFT_OUT)


@pytest.mark.slow
def test_nbgrader_refuses_before_it_removes_anything_and_has_its_own_override(course, nosy, monkeypatch, request):
    monkeypatch.setenv("PATH", path_with_our_commands())
    save(course / "submitted/student-01/toy/01-scale.ipynb", nosy)
    assert formgrader(course).generate_assignment("toy")["success"]
    assert formgrader(course).autograde("toy", "student-01")["success"]
    before = files(course)

    request.getfixturevalue("no_sandbox")
    refused = formgrader(course).autograde("toy", "student-01", force=True)
    assert not refused["success"] and "c.ContainedExecute.no_sandbox = True" in refused["log"]
    assert files(course) == before

    with (course / "nbgrader_config.py").open("a") as config:
        config.write("c.ContainedExecute.no_sandbox = True\n")
    assert formgrader(course).autograde("toy", "student-01", force=True)["success"]
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        assert book.find_submission("toy", "student-01").score == 4
    assert not shows_the_seed(course / "autograded")


def test_gradescope_runs_nothing_with_no_sandbox(course, lessons, tmp_path, no_sandbox, capsys):
    root, draft = unpack(course, tmp_path), solved(lessons["01-scale"])
    draft.write("negate", f"open({str(tmp_path / 'ran')!r}, 'w')", earns=0)
    save(root / "submission/01-scale.ipynb", draft)
    gradescope.run(root)
    assert "not your grade" in json.loads((root / "results/results.json").read_text())["output"]
    assert "there is no sandbox" in capsys.readouterr().out and not (tmp_path / "ran").exists()


def test_windows_is_sent_to_wsl(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(Refusal, match="WSL"):
        isolate([], True)
