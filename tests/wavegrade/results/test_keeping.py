"""What a results folder keeps safe with no settings, and what its pages say."""

import re
import shutil
from unittest import mock

import pytest
from nbformat.v4 import new_output

from tests.support.toy import ROOT, find, zipped
from tests.support.weeks import ONE, TWO
from wavecheck.grading.notes import REPORT
from wavegrade.course.seeds import EXAMPLE_SEED
from wavegrade.folder import ResultsFolder
from wavegrade.running import notebook


@pytest.fixture
def download(teacher):
    return teacher.download("class", {f"a/{ONE}.ipynb": teacher.notebook(ONE, wrong=["negate"])})


@pytest.fixture
def seeds(teacher, monkeypatch):
    """The seed of each notebook that is run."""
    used, execute = [], notebook.execute
    monkeypatch.setattr(notebook, "execute", lambda *given: used.append(given[3]) or execute(*given))
    return used


@pytest.mark.parametrize("settings", ["", f"seed = '{EXAMPLE_SEED}'"], ids=["none", "the example"])
def test_each_new_folder_draws_a_private_seed_and_keeps_it(teacher, download, seeds, capsys, settings):
    teacher.set(settings)
    for out in ("out", "out", "other"):
        teacher.out = teacher.root / out
        teacher.grade(download)
    assert len(seeds) == len(set(seeds)) == 2 and all(len(seed) == 32 for seed in seeds)
    shown = capsys.readouterr().out + "".join(path.read_text() for path in teacher.out.rglob("*.html"))
    assert seeds[1] not in shown and teacher.out.stat().st_mode & 0o077 == 0


def test_a_seed_in_the_settings_is_used_and_outlives_them(teacher, download, seeds):
    for settings in ("", "seed = 'mine'", ""):
        teacher.set(settings)
        teacher.grade(download)
    assert seeds[1:] == ["mine"]


def test_a_copy_without_the_hidden_folder_is_told_what_it_lacks(teacher, download, capsys):
    teacher.grade(download)
    teacher.out = shutil.copytree(teacher.out, teacher.root / "backup", ignore=shutil.ignore_patterns(".*"))
    teacher.grade(download, status=1)
    teacher.settle("a", "01", status=1)
    assert capsys.readouterr().err.count("lacks its hidden folder .wavegrade") == 2


def test_a_later_week_opens_no_run_of_an_earlier_one_and_gives_the_same_without_their_copy(teacher, download):
    teacher.grade(download, "01")
    earlier = {path.stem for path in (teacher.out / ".wavegrade/runs").iterdir()}
    second = teacher.download("second", {f"a/{TWO}.ipynb": teacher.notebook(TWO)})
    with mock.patch.object(ResultsFolder, "read_run", autospec=True, side_effect=ResultsFolder.read_run) as read:
        teacher.grade(second, "02")
    opened = {call.args[1] for call in read.call_args_list}
    assert earlier and opened and not opened & earlier
    grades = teacher.page("grades.csv")
    shutil.rmtree(teacher.out / ".wavegrade/scores")
    teacher.grade(second, "02")
    assert teacher.page("grades.csv") == grades


def test_a_forced_run_that_scores_otherwise_holds_in_later_weeks(teacher, download, monkeypatch):
    teacher.grade(download, "01")
    first = teacher.scores()["a", "01"]
    with monkeypatch.context() as patch:
        patch.setattr(notebook, "execute", lambda *given: [])  # As if no test had raised an error.
        teacher.grade(download, "01", "--force")
    teacher.grade(teacher.download("second", {f"a/{TWO}.ipynb": teacher.notebook(TWO)}), "02")
    assert (first, teacher.scores()["a", "01"]) == ("4", "6")


def test_the_guide_gives_a_whole_backup_and_warns_of_two_penalties_where_it_sets_one():
    guide = (ROOT / "docs/instructors.md").read_text("utf-8")
    before_the_term = guide[guide.index("late_penalty") : guide.index("## Each week")]
    assert "cp -a results" in guide and "late policy" in before_the_term


def test_the_report_has_one_row_for_a_system_folder_and_names_in_its_changes(teacher):
    clutter = {f"{top}/{n}/x.py": "" for top in (".git", "work/.venv") for n in range(1200)}
    download = teacher.download("class", {"a.zip": zipped({f"work/{ONE}.ipynb": teacher.notebook(ONE), **clutter})})
    teacher.grade(download, "01", roster="student,name\na,Student One")
    teacher.settle("a", "01", "--score", "1")
    report = teacher.page("report.html")
    assert report.count("a system file") == 2 and "Student One" in report.partition("Grades that changed")[2]


def test_feedback_says_why_a_check_that_was_not_tried_earns_nothing(teacher, download, monkeypatch):
    execute = notebook.execute

    def with_a_diagnosis(book, *rest):
        notes = execute(book, *rest)
        failed = next(cell for cell in book.cells if cell.id == "negate-points")
        failed.outputs = [type(failed)(output_type="error", ename="", evalue="", traceback=["0 of 2 checks pass."])]
        return notes

    monkeypatch.setattr(notebook, "execute", with_a_diagnosis)
    teacher.grade(download)
    assert "“not tried yet” builds on a check that failed, so it earns nothing" in teacher.page("feedback/a.html")


def test_the_report_names_a_missed_budget_in_words(teacher, monkeypatch):
    execute = notebook.execute

    def with_a_mistake(book, *rest):
        notes = execute(book, *rest)
        data = {"text/plain": "", REPORT: {"mistake": "budget-global_atomics", "requirements": []}}
        find(book, "double-points").outputs.insert(0, new_output("display_data", data))
        return notes

    monkeypatch.setattr(notebook, "execute", with_a_mistake)
    sent = teacher.notebook(ONE).replace("2 * x", "x + 1")
    teacher.grade(teacher.download("class", {f"a/{ONE}.ipynb": sent}), "01")
    report = teacher.page("report.html")
    assert "misses the budget for global atomics" in report and "budget-global" not in report


def test_the_report_lists_the_checks_that_most_answers_fail_though_no_mistake_is_named(teacher, monkeypatch):
    execute = notebook.execute

    def with_claims(book, *rest):
        notes = execute(book, *rest)
        if "x + 1" in find(book, "double").source:
            verdicts = [{"claim": "doubles <b>0</b>", "status": "failed"}, {"claim": "is quick", "status": "skipped"}]
            data = {"text/plain": "", REPORT: {"mistake": None, "requirements": verdicts}}
            find(book, "double-points").outputs.insert(0, new_output("display_data", data))
        return notes

    monkeypatch.setattr(notebook, "execute", with_claims)
    right = teacher.notebook(ONE)
    sent = {"a": right, "b": teacher.notebook(ONE, wrong=["double"]), "c": right.replace("return -x", "return x")}
    sent |= dict.fromkeys("def", right.replace("2 * x", "x + 1"))
    teacher.grade(teacher.download("class", {f"{id}/{ONE}.ipynb": text for id, text in sent.items()}), "01")
    section = teacher.page("report.html").partition('id="checks"')[2].partition("</table>")[0]
    assert [re.findall("<td[^>]*>(.*?)</td>", row)[:4] for row in section.split("<tr>")[2:]] == [
        ["60%", "3 of 5", "doubles &lt;b&gt;0&lt;/b&gt;", "<code>double</code>"],
        ["17%", "1 of 6", "its hidden test", "<code>negate</code>"],
    ]
