"""nbgrader's own commands on the real course, with the committed config."""

import os
import shutil
import subprocess

import pytest
from nbgrader.api import Gradebook

from tests.support.toy import ROOT, files, read, save
from wavecheck.student.search_path import path_with_our_commands
from wavefront import sweep
from wavegrade.course.course import Course
from wavegrade.sample.accidents import CUDA_REGION
from wavegrade.sample.draft import StudentCopy

H = sweep("TGTTACGG", "GGTTGACTA")
TABLE = f"const int known[90] = {{{', '.join(map(str, H.flat))}}};"
THREAD = "int t = blockIdx.x * blockDim.x + threadIdx.x; if (t >= count) return; int i = i_start + t;"
# What is right for the running example, whatever the input: a kernel's solution region, or a function's result.
HARD_CODED = {
    "one_pass": f"{TABLE} out[i * width + j] = known[(i * 10 + j) % 90];",
    "sweep_step": f"{TABLE} out[here] = i + j == d ? known[here % 90] : H[here];",
    "full_sweep": f"np.array({H.tolist()}, dtype=np.int32)",
    "diagonal": f"{TABLE} {THREAD} values[t] = known[(i * 10 + d - i) % 90];",
    "ride": f"np.array({H.tolist()}, dtype=np.int32), 13, 6, 7",
    "advance": f"{TABLE} {THREAD} H[i * (n + 1) + d - i] = known[(i * 10 + d - i) % 90];",
    "pointers": f"{TABLE} moves[here] = known[here % 90] == 0 ? 0 : here == 45 ? 3 : 1;",
    "walk": "'GTT-AC', 'GTTGAC'",
    "paint": f"{TABLE} float v = known[(y * 10 + x) % 90] / 13.0f; float* p = rgba + (y * width + x) * 4;"
    "bool f = x + y == 10; p[0] = f ? 1 : .35f * v; p[1] = f ? .6f : .95f * v; p[2] = f ? .1f : .75f * v; p[3] = 1;",
    "diagonal_lengths": "[1, 2, 3, 4, 5, 6, 7, 8, 8, 7, 6, 5, 4, 3, 2, 1]",
    "one_block": "mine = 13;",
    "tile": "best[0] = 13;",
    "tile_sweep": "13",
    "scan": "mine = 13;",
    "interleave": "[1, 0], np.array([[2, 3], [2, 2], [3, 3], [3, 3], [2, 0], [0, 1], [1, 2], [3, 2], [0, 0]], 'int32')",
}


def hard_code(draft):
    for name, source in draft.sources.items():
        known = HARD_CODED.get(name, "0;")
        function = f"def {name}(*arguments):\n    return {known}"
        draft.write(name, CUDA_REGION.sub(known, source) if "RawKernel" in source else function, earns=0)


@pytest.mark.slow
@pytest.mark.parametrize("assignment", ["wavefronts", "beyond"])
def test_generate_autograde_and_feedback(tmp_path, assignment):
    shutil.copytree(ROOT / "source", tmp_path / "source")
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")  # As in a fresh clone.
    shutil.copy(ROOT / "nbgrader_config.py", tmp_path)
    save(tmp_path / "wavegrade.toml", 'seed = "our-private-seed"')
    _, lessons = Course(tmp_path).lessons({}, [assignment])
    for student, work in {
        "solved": StudentCopy.solve_all,
        "untouched": lambda _: None,
        "hard-coded": hard_code,
    }.items():
        for lesson in lessons:
            work(draft := StudentCopy(lesson, read(tmp_path / f"source/{lesson.key}.ipynb")))
            save(tmp_path / f"submitted/{student}/{lesson.key}.ipynb", draft)

    environment = os.environ | {"PATH": path_with_our_commands()}
    for command in ("generate_assignment", "autograde", "generate_feedback"):
        subprocess.run(["nbgrader", command, assignment], cwd=tmp_path, env=environment, check=True)

    assert files(tmp_path / "notebooks" / assignment) == files(ROOT / "notebooks" / assignment)
    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as book:
        most = book.find_assignment(assignment).max_code_score
        scores = {each.student_id: each.code_score for each in book.assignment_submissions(assignment)}
    assert most > 0 and scores == {"solved": most, "untouched": 0, "hard-coded": 0}
    pages = list(tmp_path.glob("feedback/*/*/*.html"))
    assert len(pages) == 3 * len(lessons)
    for path in pages:
        page = path.read_text()
        assert "checks pass" in page
        # A hard-coded answer must fail for what it computes, not for a slip in the table above.
        for absent in ("HIDDEN TESTS", "award", "our-private-seed", "does not compile"):
            assert absent not in page, path
