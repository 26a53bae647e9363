"""Mechanical mutants of a solution: one operator, constant or name changed, or one statement dropped."""

import re
from dataclasses import dataclass

from tests.wavecheck import lessons
from wavegrade.authoring.mutants import SWAPS

TOKEN = re.compile(r'"[^"\n]*"|\d+\.\d*f?|\w+|<<|>>|[-+*/<>=!]=|\+\+|--|&&|\|\||//|\S')
OPERATORS = SWAPS | {'"-"': ['""']}
# A name becomes the next of its group that the solution also uses.
NAMES = [
    group.split()
    for group in (
        "i j", "x y", "m n", "a b", "a_gpu b_gpu", "row column", "row_a row_b", "H out", "H moves",
        "MATCH MISMATCH GAP", "diag up left", "t i_start count d", "width n", "blockIdx threadIdx",
        "blockDim blockIdx", "score best", "top d",
    )
]  # fmt: skip


@dataclass(frozen=True)
class Mutant:
    answer: str
    line: str
    cell: str

    def work(self):
        return lessons.run_cell(self.answer, self.cell)


def mutants(answer):
    """Mutants of every line of the answer's body, the given lines included. Those that are not Python are left out."""
    lines = lessons.solution(answer).split("\n")
    is_kernel = "RawKernel" in "".join(lines)
    comment = "//" if is_kernel else "#"
    body = _body(lines, is_kernel)
    words = set(TOKEN.findall(" ".join(lines)))
    found = {}
    for k in body:
        code = lines[k].partition(comment)[0].rstrip()
        for changed, label in _changes(code, words, is_kernel):
            cell = "\n".join([*lines[:k], changed, *lines[k + 1 :]])
            if _is_python(cell):
                found[cell] = Mutant(answer, label, cell)
    return list(found.values())


def _body(lines, is_kernel):
    if is_kernel:
        start = next(k for k, line in enumerate(lines) if line.rstrip().endswith(") {"))
        return range(start + 1, max(k for k, line in enumerate(lines) if line.startswith("}")))
    return [k for k, line in enumerate(lines) if line.startswith(" ") and '"""' not in line]


def _changes(code, words, is_kernel):
    for token in TOKEN.finditer(code):
        for other in _replacements(token[0], words):
            changed = code[: token.start()] + other + code[token.end() :]
            yield changed, changed.strip()
    if code.strip() and (code.endswith(";") if is_kernel else not code.endswith(":")):
        indent = code[: len(code) - len(code.lstrip())]
        yield indent + ("" if is_kernel else "pass"), f"dropped: {code.strip()}"


def _replacements(token, words):
    yield from OPERATORS.get(token, ())
    if token.isdigit():
        yield from (str(int(token) + 1), str(int(token) - 1) if token != "0" else "(-1)")
    elif token[0].isdigit() and "." in token:
        yield f"{float(token.rstrip('f')) + 0.01}f"
    for group in NAMES:
        used = [name for name in group if name in words]
        if token in used and len(used) > 1:
            yield used[(used.index(token) + 1) % len(used)]


def _is_python(cell):
    try:
        compile(cell, "<mutant>", "exec")
    except SyntaxError:
        return False
    return True
