"""Mutants of a modelled exercise's solution, made with the names that the lessons use."""

from tests.support import answer_cells
from wavegrade.authoring.mutants import SWAPS, TOKEN, mutants, rotations

# A name becomes the next of its group that the solution also uses.
NAMES = [
    group.split()
    for group in (
        "i j", "x y", "m n", "a b", "a_gpu b_gpu", "row column", "row_a row_b", "H out", "H moves",
        "MATCH MISMATCH GAP", "diag up left", "t i_start count d", "width n", "blockIdx threadIdx",
        "blockDim blockIdx", "score best", "top d",
    )
]  # fmt: skip


def mutants_of(answer):
    """Return (label, cell) for each mutant of the answer's body, the given lines included, that is valid Python."""
    cell = answer_cells.solution(answer)
    words = set(TOKEN.findall(cell))
    swaps = SWAPS | {'"-"': ['""']}
    for group in NAMES:
        for name, others in rotations([name for name in group if name in words]).items():
            swaps[name] = swaps.get(name, []) + others
    found = mutants(_with_body_marked(cell), swaps)
    return [(each.changed or f"dropped: {each.line}", each.cell) for each in found if _is_python(each.cell)]


def _with_body_marked(cell):
    lines = cell.split("\n")
    if "RawKernel" in cell:
        comment = "//"
        start = next(k for k, line in enumerate(lines) if line.rstrip().endswith(") {"))
        body = range(start + 1, max(k for k, line in enumerate(lines) if line.startswith("}")))
    else:
        comment = "#"
        body = [k for k, line in enumerate(lines) if line.startswith(" ") and '"""' not in line]
    for k in body:
        lines[k] = f"{comment} BEGIN SOLUTION\n{lines[k]}\n{comment} END SOLUTION"
    return "\n".join(lines)


def _is_python(cell):
    try:
        compile(cell, "<mutant>", "exec")
    except SyntaxError:
        return False
    return True
