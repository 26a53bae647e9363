"""Run each lesson's solution, and hold it to the known results and to the figures that its prose quotes."""

import pytest

from tests.support.lessons import lesson

# For each lesson: a cell, what it must print, and the words of the prose that rest on that.
RESULTS = {
    1: [("from-zeros", "20 of 72", "72 inner cells"), ("repeat", "pass 8: 72 right", "all 72 are right")],
    2: [("run", "best score 13 after 16 launches", "The same 13 as before")],
    3: [("saving", "2,048", "It launches 2,048")],
    4: [
        ("run", "best score 13 at row 6, column 7\n", "the best is 13"),
        ("genes", "HBD           1,151", None),
        ("strict", "shuffled HBD     19", "from 330 to 19"),
    ],
    5: [
        ("gaps", "gap 2: 5 gaps", "the five gaps"),
        ("gaps", "gap 7: 0 gaps", None),
        ("run", "A: GTT-AC\nB: GTTGAC\n", '("GTT-AC", "GTTGAC")'),
        ("real", "score 1,151, ending at row 442, column 441", None),
    ],
    6: [("bill", "67 launches, 1,152 cells", "1,152 cells in 67 launches")],
    7: [("graph", "HBB against HBE1: 821", None)],
    8: [("genomes", "best score 35,246", "35,246 out of a possible")],
    9: [("rank", "1,536  Z78531.1", None)],
    13: [
        ("family", "HBA_HUMAN     285     277", None),
        ("family", "LGB2_LUPLU     39      12", "The lupin scores 39"),
        ("chance", "mean 27.8, standard deviation 4.4", "about 28, give or take 4.4"),
        ("chance", "23 of 1,000", None),
        ("stone", "GLBD_CAUAR", "a sea cucumber's"),
    ],
    14: [
        ("genes", "distance 32: 33 launches, 1,089 busy threads", "33², or 1,089"),
        ("genomes", "distance 3,315", None),
        ("genomes", "4.0%", None),
    ],
}
# These cost most of a lesson's time, and no result depends on them.
NOT_NEEDED = ("check.", "wf.figures.", "wf.show_threads(", "wf.debug(", "wf.animate(")


def printed_by_each_cell(page, wanted, capsys):
    """Run the lesson from the top until the cells `wanted` have run."""
    names, printed = {"__name__": "__main__"}, {}
    for cell in page.cells.values():
        if wanted <= printed.keys():
            break
        is_test = cell.nbgrader.get("grade") or cell.is_declaration
        if cell.kind == "code" and not is_test and not cell.text.startswith(NOT_NEEDED):
            exec(cell.text, names)
            printed[cell.id] = capsys.readouterr().out
    return printed


@pytest.mark.slow
@pytest.mark.parametrize("number", RESULTS)
def test_a_lesson_prints_its_known_results(number, capsys):
    printed = printed_by_each_cell(lesson(number), {cell for cell, _, _ in RESULTS[number]}, capsys)
    for cell, result, _ in RESULTS[number]:
        assert result in printed[cell]


@pytest.mark.parametrize("number", RESULTS)
def test_the_prose_and_the_stored_outputs_have_the_same_results(number):
    cells = lesson(number).cells
    prose = " ".join(word for cell in cells.values() if cell.kind == "markdown" for word in cell.text.split())
    for cell, result, quoted in RESULTS[number]:
        assert "nbval-check-output" in cells[cell].tags and result in cells[cell].printed
        assert quoted is None or quoted in prose
