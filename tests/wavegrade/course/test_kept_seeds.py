"""With no `seed` set, nbgrader and Gradescope get a private one, and keep it."""

import json
import shutil
import subprocess

import pytest
from nbgrader.coursedir import CourseDirectory

from tests.support.formgrader import formgrader
from tests.support.gradescope import unpack
from tests.support.toy import save, solved
from wavecheck.hidden import PUBLIC_SEED
from wavecheck.student.search_path import path_with_our_commands
from wavegrade import plugins
from wavegrade.course import seeds
from wavegrade.errors import Refusal


def test_each_zip_of_a_course_has_the_same_private_seed_which_git_ignores(course, tmp_path):
    def seed():
        return json.loads((unpack(course, tmp_path) / "source/settings.json").read_text())["seed"]

    first = seed()
    assert first == seed() != seeds.for_gradescope(tmp_path, None) and len(first) == 32
    assert not (course / seeds.FOLDER / "gradescope").stat().st_mode & 0o007
    if shutil.which("git"):
        subprocess.run(["git", "init", "-q"], cwd=course, check=True)
        assert seeds.FOLDER.encode() not in subprocess.check_output(["git", "status", "--short"], cwd=course)
    save(course / "wavegrade.toml", 'seed = "ours"')
    assert seed() == "ours"


def test_a_seed_that_was_set_once_is_not_lost_by_forgetting_it(tmp_path):
    course = CourseDirectory(root=str(tmp_path))
    assert [seeds.for_nbgrader(course, each) for each in ("ours", None, "other", None)] == ["ours"] * 2 + [
        "other",
        "ours",
    ]


def test_a_seed_that_cannot_be_read_or_kept_is_refused(tmp_path):
    save(tmp_path / "emptied" / seeds.FOLDER / "gradescope", "")
    with pytest.raises(Refusal, match="is empty"):
        seeds.for_gradescope(tmp_path / "emptied", None)
    with pytest.raises(Refusal, match=r"Cannot keep a private seed.*Set `seed`"):
        seeds.for_gradescope(tmp_path / "missing", None)


@pytest.mark.slow
@pytest.mark.parametrize("early", [True, False], ids=["two lines", "an exporter of their own"])
def test_nbgrader_draws_a_seed_unless_the_course_has_graded_with_the_public_one(course, lessons, monkeypatch, early):
    monkeypatch.setenv("PATH", path_with_our_commands())
    if not early:
        with (course / "nbgrader_config.py").open("a") as config:
            config.write('c.Autograde.exporter_class = "nbconvert.NotebookExporter"\n')
    used, execute = [], plugins.execute
    monkeypatch.setattr(plugins, "execute", lambda *given: used.append(given[3]) or execute(*given))
    save(course / "submitted/student-01/toy/01-scale.ipynb", solved(lessons["01-scale"]))
    assert formgrader(course).generate_assignment("toy")["success"]
    for _ in range(2):
        assert formgrader(course).autograde("toy", "student-01")["success"]
    assert used[0] == used[1] and len(used[0]) == 32

    # Earlier releases left grades and no seed.
    shutil.rmtree(course / seeds.FOLDER)
    done = formgrader(course).autograde("toy", "student-01")
    assert used[2] == PUBLIC_SEED and "public seed" in done["log"]
    assert seeds.for_gradescope(course, None) != PUBLIC_SEED
