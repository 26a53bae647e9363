"""`wavegrade quiz`, from a teacher's own course to the sheets, in the real sandbox."""

import re

import pytest

from tests.support import toy
from wavegrade.cli import main
from wavegrade.course.course import Course
from wavegrade.course.declarations import read_source
from wavegrade.sample.draft import StudentCopy

pytestmark = pytest.mark.slow

SEED = "a seed that no page may show"
SOLUTION = """\
flip = cp.RawKernel(r'''
extern "C" __global__ void flip(const float* x, float* out, int n) {
    // BEGIN SOLUTION
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float twice = 2 * x[i];
    out[n - 1 - i] = twice + x[0];
    // END SOLUTION
}
''', "flip")"""
DECLARATION = """\
from wavegrade.exercise import Exercise, Launch, blank

def inputs(rng, n):
    return Launch(n // 4 + 1, 4, x=rng.random(n, dtype=np.float32), out=blank(n, np.float32), n=n)

exercise = Exercise(flip, inputs, rtol=1e-5)
exercise.require("flips", [6], hidden=[29])"""
ROSTER = "student,name,team\nstudent-01,<b>One</b>,red\nstudent-02,Two,red\nstudent-03,Three,\n"


def test_a_class_gets_sheets_and_a_key(tmp_path, capsys):
    course, out = tmp_path / "course", tmp_path / "results"
    setup = toy.cell("setup", "import numpy as np\nfrom wavefront import cp")
    book = toy.notebook(setup, toy.cell("flip", SOLUTION), toy.cell("declared", DECLARATION))
    source = toy.write(course / "source/homework/flips.ipynb", book)
    toy.save(course / "nbgrader_config.py", (toy.ROOT / "nbgrader_config.py").read_text())
    homework = '[[homework]]\nname = "week-1"\nlessons = ["flips"]\ndue = 2099-01-01T00:00:00'
    toy.save(course / "wavegrade.toml", f'seed = "{SEED}"\n{homework}')
    (lesson,) = Course(course).outline({}, ()).chosen
    draft = StudentCopy(lesson, read_source(source))
    toy.save(tmp_path / "class/student-03/flips.ipynb", draft)
    draft.solve("flip")
    draft.cell("flip").source = (
        draft.cell("flip").source.replace("twice", "doubled").replace("x[0];", "x[0]; // a note")
    )
    toy.save(tmp_path / "class/student-01/flips.ipynb", draft)
    options = ["--course", str(course), "--jobs=1"]
    roster = toy.save(tmp_path / "roster.csv", ROSTER)
    assert main(["grade", str(tmp_path / "class"), "--out", str(out), "--roster", str(roster), *options]) == 0

    def quiz():
        assert main(["quiz", str(out), "--only", "week-1", *options]) == 0
        return {name: data.decode() for name, data in toy.files(out / "quiz/week-1").items()}

    pages = quiz()
    assert "still open" in capsys.readouterr().out
    one, two, three = (pages[f"sheets/student-0{number}.html"] for number in (1, 2, 3))
    assert "float doubled" in one and "float doubled" in two and "a note" not in one
    assert re.findall("<table>.*</table>", one) != re.findall("<table>.*</table>", two), "partners' inputs differ"
    assert "&lt;b&gt;One" in one and "<b>One" not in "".join(pages.values())
    assert "void climbs" in three and "x[i]" not in three, "the solution is not shown"
    assert pages["key.html"].count("A given kernel") == 1
    assert "n = 6" in one and not any(SEED in page or "n = 29" in page for page in pages.values())
    codes = re.findall(r"sheet (\w{6})<", pages["all-sheets.html"])
    assert len(set(codes)) == 3 and codes == re.findall(r"sheet (\w{6})<", pages["key.html"])

    toy.save(out / "quiz/week-1/key.html", "the key of sheets that were printed")
    again = quiz()
    (kept,) = again.keys() - pages.keys()
    assert again.pop(kept) == "the key of sheets that were printed"
    assert again == pages

    assert main(["quiz", str(out), *options]) == 1
    assert "--only week-1" in capsys.readouterr().err
