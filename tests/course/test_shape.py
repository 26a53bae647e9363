"""What every lesson must contain, and what must never change in one."""

import ast
import json
import re
from pathlib import Path

import pytest

from tests.support.lessons import LESSONS, PAGES

each_lesson = pytest.mark.parametrize("page", LESSONS, ids=lambda page: page.name)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return "\n\n".join(cell.text for cell in page.cells.values() if cell.kind == "markdown")


@each_lesson
def test_a_lesson_has_all_its_parts(page):
    cells, text = page.cells, prose(page)
    for part in ("**Predict.**", "to repair", "## In your own words", "## Same idea elsewhere"):
        assert part in text
    assert "wf.examine(" in cells["bug"].text
    assert "**Rubric.**" in cells["question"].text
    for answer in page.answers:
        assert "**Goal.**" in cells[f"{answer}-task"].text
        assert "**Requirements**" in cells[f"{answer}-task"].text
        assert cells[f"{answer}-hints"].text.count("<summary>Hint") in (2, 3)
        if page.is_declared:
            assert f"Exercise({answer}," in cells[f"{answer}-declared"].text
            continue
        code, task = (", task_code", ', task=task_code, term=""') if page.is_drawn else ("", "")
        assert cells[f"{answer}-check"].text == f"check.{answer}({answer}{code})"
        points = cells[f"{answer}-points"]
        assert f'award("{answer}", {answer}, points={points.nbgrader["points"]}{task})' in points.text


@each_page
def test_the_first_cell_is_plain_imports_and_settings(page):
    first = next(cell for cell in page.released.cells.values() if cell.kind == "code")
    assert "import wavefront as wf" in first.text.splitlines()
    assert {type(node) for node in ast.parse(first.text).body} <= {ast.Import, ast.ImportFrom, ast.Assign, ast.Expr}
    assert not re.search("ADDRESS|install", first.text)


@each_page
def test_links_between_notebooks_lead_somewhere(page):
    links = re.findall(r"\]\(([^):]+\.ipynb)\)", prose(page))
    assert links or page is [each for each in PAGES if each.path.parent == page.path.parent][-1]
    assert [link for link in links if not (page.released.path.parent / link).is_file()] == []


@each_page
def test_prose_has_no_latex_for_a_viewer_to_leave_raw(page):
    assert not re.search(r"\$|\\[a-z(\[]", re.sub(r"`[^`]*`", "", prose(page)))


def test_graded_cells_keep_their_ids_and_points():
    """Saved notebooks and gradebooks refer to these, so an entry may be added but never changed."""
    promised = json.loads((Path(__file__).parent / "graded_cells.json").read_text())
    found = {
        f"{page.path.parent.name}/{page.name}": {
            cell.nbgrader["grade_id"]: cell.nbgrader.get("points")
            for cell in page.released.cells.values()
            if cell.nbgrader
        }
        for page in LESSONS
    }
    assert {key: {name: found[key][name] for name in cells} for key, cells in promised.items()} == promised
    assert all(cell.id == cell.nbgrader["grade_id"] for page in PAGES for cell in page.cells.values() if cell.nbgrader)
