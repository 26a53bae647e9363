"""`wavegrade site`, on the toy course. tests/browser/test_site.py reads the real course's site in Chromium."""

import sys
from html import escape
from pathlib import Path

import nbformat
import pytest

from tests.support import toy
from wavegrade.cli import main
from wavegrade.errors import Refusal
from wavegrade.site import folder
from wavegrade.site.hide_answers import answers_in, without_answers
from wavegrade.site.repository import read_address
from wavegrade.site.secrets import secrets_of

WAVEFRONTS = "https://example.org/some-school/wavefronts"
ADDRESS = "https://github.com/some-school/course"
SOLUTION = "return math.isqrt(x)"


def site(course, out, *options):
    return main(["site", "--course", str(course), "--out", str(out), "--only", "02", *options])


def add_cell(course, cell):
    book = toy.read(path := course / "source/toy/02-roots.ipynb")
    book.cells.append(cell)
    toy.write(path, book)


@pytest.mark.parametrize(
    "typed",
    [
        ADDRESS,
        f" {ADDRESS}/ ",
        f"git+{ADDRESS}.git",
        "git@github.com:some-school/course.git",
        "github.com/some-school/course",
        "http://www.GitHub.com/some-school/course",
    ],
)
def test_an_address_may_be_typed_in_any_usual_way(typed):
    assert read_address(typed).address == ADDRESS


@pytest.mark.parametrize(
    "typed",
    ["", "course", f"{ADDRESS}/tree/main", "https://github.com/some-school", f'{ADDRESS}"; ls "', f"{ADDRESS}$HOME"],
)
def test_what_is_not_a_repository_is_refused(typed):
    with pytest.raises(Refusal, match="front page"):
        read_address(typed)


def test_a_token_in_the_address_is_refused_and_not_repeated():
    with pytest.raises(Refusal, match="token") as refusal:
        read_address("https://me:hunter2@github.com/some-school/course")
    assert "hunter2" not in str(refusal.value)


def test_a_solution_is_known_however_it_is_laid_out():
    secrets = secrets_of([toy.LESSONS["toy/02-roots"]()], given="def root(x):")
    assert secrets.in_html("<td>7</td><td><b>return</b>\n math.isqrt&#40;x)</td>")
    assert secrets.in_text("A model\nanswer")
    assert not secrets.in_text("def root(x):\n    return None")


def test_a_solution_that_an_output_cuts_short_is_known():
    book = toy.lesson("Long", toy.exercise("long", "sum(k * k for k in range(x) if k % 3 == 1)", [(2, 1)]))
    assert secrets_of([book], given="").in_html("return sum(k * k for k in range(x) i…")


def test_an_output_loses_only_the_lines_of_a_solution():
    secrets = secrets_of([toy.LESSONS["toy/02-roots"]()], given="def root(x):")
    page = f"<td>3× faster</td><code>def root(x):</code><code>  {SOLUTION}</code><pre>Here:\n 2 | {SOLUTION}</pre>"
    assert secrets.without_lines(page) == page.replace(f"  {SOLUTION}", SOLUTION).replace(
        SOLUTION, "(part of an answer)"
    )


def test_a_restated_answer_is_left_out_and_an_example_that_leads_up_to_it_is_kept():
    answer = "int i = blockIdx.x * blockDim.x + threadIdx.x;\nif (i < n) out[i] = a[i] + b[i];"
    book = toy.lesson("Add", [toy.cell("add", f"// BEGIN SOLUTION\n{answer}\n// END SOLUTION", solution=True)])
    answers, same = answers_in({Path("a/02"): book}), answer.replace("\n", "  // mine\n")
    code = "void k() {\n%s\n}\nprint(n)"
    for text, lesson, is_kept in [
        (same, "a/01", False),
        (answer.replace("out", "c"), "a/03", False),
        (answer.replace("+ b[i]", "* 2"), "a/01", True),
        ("out[threadIdx.x] = 1;", "a/03", True),
    ]:
        shown = without_answers(code % text, answers, (Path(lesson), 0))
        assert shown == code % (text if is_kept else "// … left out here, since it gives away a graded answer\n// …")


def test_a_guide_keeps_all_but_its_solutions():
    guide = f"Kept.\n\n```\n{SOLUTION}\n```\n\nWrite `<!-- BEGIN SOLUTION -->`\nand a rubric.\n\n```\nkept()\n```"
    first, code, prose, last = secrets_of([toy.LESSONS["toy/02-roots"]()], "").without_examples(guide).split("\n\n")
    assert (first, last) == ("Kept.", "```\nkept()\n```")
    assert prose == "Write `<!-- BEGIN SOLUTION -->`\nand a rubric."
    assert "left out" in code


def test_a_new_site_replaces_the_last_and_nothing_else(tmp_path):
    out = tmp_path / "out"
    folder.replace(out, toy.save(tmp_path / "first/old.html", "old").parent)
    toy.save(out / "CNAME", "mine")
    folder.require_ours(out)
    folder.replace(out, toy.save(tmp_path / "second/new.html", "new").parent)
    assert {name for name in toy.files(out) if not name.startswith(".")} == {"CNAME", "new.html"}


def test_without_sphinx_the_command_says_how_to_get_it(course, tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "sphinx", None)
    assert site(course, tmp_path / "out") == 1
    assert "--extra site" in capsys.readouterr().err and not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_folder_of_other_work_is_refused(course, tmp_path, capsys):
    toy.save(tmp_path / "out/index.html", "mine")
    assert site(course, tmp_path / "out") == 1
    assert "Name a new folder" in capsys.readouterr().err
    assert toy.files(tmp_path / "out") == {"index.html": b"mine"}


@pytest.mark.slow
def test_the_site_has_the_lesson_its_results_and_its_colab_copy_and_nothing_private(course, tmp_path, capsys):
    toy.save(course / "wavegrade.toml", 'seed = "our private words"')
    toy.save(course / "README.md", "# Toys\n\nSee [the guide](docs/guide.md), [1](notebooks/toy/01-scale.ipynb).")
    examples = f"```\n{SOLUTION}\n```\n\n```\n# BEGIN SOLUTION\n```\n\n```\nharmless()\n```"
    toy.save(course / "docs/guide.md", f"# Guide\n\n[Lost](lost.md)\n\n{examples}")
    toy.save(course / "source/toy/root.svg", "<svg/>")
    add_cell(course, toy.cell("use", "print('<b>', root(1522756))"))
    add_cell(course, toy.cell("tell", "import inspect\nprint(inspect.getsource(root))"))
    add_cell(course, toy.cell("back", "[Back](00-welcome.ipynb) ![A root](root.svg)", markdown=True))
    assert site(course, tmp_path / "out", "--address", ADDRESS, "--install-from", WAVEFRONTS) == 0

    files = toy.files(tmp_path / "out")
    assert [name for name, content in files.items() if b"BEGIN SOLUTION" in content] == ["docs/guide.html"]
    for private in (b"isqrt", b"A model answer", b"HIDDEN TESTS", b"private words"):
        assert not [name for name, content in files.items() if private in content]
    page = files["toy/02-roots.html"].decode()
    assert "&lt;b&gt; 1234" in page
    assert "quotes the answer" in page
    assert "YOUR CODE HERE" in page
    assert b"harmless" in files["docs/guide.html"]
    assert "toy/01-scale.html" not in files
    notes = capsys.readouterr().err
    assert "docs/lost.md" in notes
    assert "01-scale" not in notes

    copies = "https://colab.research.google.com/github/some-school/course/blob/gh-pages/colab"
    assert f'href="{copies}/toy/02-roots.ipynb">Open in Colab' in page
    copy, released = (toy.read(tmp_path / "out" / place / "toy/02-roots.ipynb") for place in ("colab", "."))
    nbformat.validate(copy)
    assert copy.cells[0].source.endswith(f'%pip install --quiet "git+{WAVEFRONTS}#subdirectory=packaging/host"')
    assert copy.cells[1:-1] == released.cells[:-1]
    picture = f"{ADDRESS}/raw/HEAD/notebooks/toy/root.svg"
    assert copy.cells[-1].source == f"[Back]({copies}/toy/00-welcome.ipynb) ![A root]({picture})"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prose", "cause"), [(f"Write `{SOLUTION}`.", "quotes a solution"), ('Set `seed = "ours"`.', "your seed")]
)
def test_a_guide_that_gives_something_away_is_refused(course, tmp_path, capsys, prose, cause):
    toy.save(course / "wavegrade.toml", 'seed = "ours"')
    toy.save(course / "docs/guide.md", f"# Guide\n\n{prose}")
    assert site(course, tmp_path / "out") == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_course_that_does_not_hold_wavefronts_is_not_installed_from(course, tmp_path, capsys):
    toy.save(course / "source/toy/root.svg", "<svg/>")  # which was never released
    add_cell(course, toy.cell("picture", "![A root](root.svg)", markdown=True))
    assert site(course, tmp_path / "out", "--address", ADDRESS) == 0
    assert b'src="../_images/root.svg"' in (tmp_path / "out/toy/02-roots.html").read_bytes()
    assert "no links to Colab. For those, give Wavefronts' repository as --install-from" in capsys.readouterr().err
    assert not any(b"olab" in content for name, content in toy.files(tmp_path / "out").items() if "roots" in name)


@pytest.mark.slow
def test_a_cell_that_fails_is_named(course, tmp_path, capsys):
    add_cell(course, toy.cell("figure", "draw()"))
    assert site(course, tmp_path / "out") == 1
    said = capsys.readouterr().err
    assert "toy/02-roots" in said
    assert "'figure'" in said
    assert "NameError" in said


@pytest.mark.slow
def test_a_second_build_runs_only_what_changed_and_gives_the_same_site(course, tmp_path):
    log = tmp_path / "runs.txt"
    toy.save(course / "source/toy/word.txt", "first")
    add_cell(course, toy.cell("count", f"open({str(log)!r}, 'a').write('x')\nprint(open('word.txt').read())"))

    def build():
        assert site(course, tmp_path / "out") == 0
        return toy.files(tmp_path / "out"), len(log.read_text())

    first = build()
    assert build() == first and first[1] == 1
    add_cell(course, toy.cell("prose", "New words.", markdown=True))
    files, runs = build()
    assert b"New words." in files["toy/02-roots.html"] and runs == 1
    toy.save(course / "source/toy/word.txt", "second")
    files, runs = build()
    assert b"<pre>second" in files["toy/02-roots.html"] and runs == 2
    add_cell(course, toy.cell("more", "print(6 * 7)"))
    files, runs = build()
    assert b"<pre>42" in files["toy/02-roots.html"] and runs == 3


def test_an_example_keeps_the_elements_that_its_missing_lines_use():
    answer = "if (i < n) out[i] = a[i - 1] + b[rows[i]];"
    book = toy.lesson("Add", [toy.cell("add", f"// BEGIN SOLUTION\n{answer}\n// END SOLUTION", solution=True)])
    shown = without_answers(answer, answers_in({Path("a/02"): book}), keep_accesses=True)
    assert shown.startswith("// … left out") and shown.endswith("(uses out[i], a[i - 1], rows[i])")
    secrets = secrets_of([], shown, [answer], [answer])
    assert secrets.without_lines(f"<code>{escape(answer)}</code>") == "<code>(uses out[i], a[i - 1], rows[i])</code>"
