"""Which tests the judge runs, in a process that student code never enters, and what each side is told to do."""

import ast
import functools
from dataclasses import dataclass

from wavecheck.grading.syntax import parse_python

LEND = "from wavecheck.engine.running.rpc_server import serve\nserve(notebook, wire)"
PRELOAD = "import wavecheck.engine.running.rpc_server, wavecheck.engine.running.stand_in"
PLAIN = (ast.Name, ast.Constant, ast.Tuple, ast.List, ast.keyword, ast.Load, ast.UnaryOp, ast.USub)


@dataclass(frozen=True)
class Award:
    imports: tuple[str, ...]
    call: str
    names: tuple[str, ...]
    """What the call takes from the student's notebook."""

    @property
    def task(self) -> str:
        borrow = (
            "from wavecheck.engine.running.rpc_client import remote_objects\n"
            f"with remote_objects({self.names!r}, wire) as names:"
        )
        return "\n".join([*self.imports, borrow, "    globals().update(names)", f"    result = {self.call}"])


@functools.lru_cache(maxsize=64)
def award_in(test: str) -> Award | None:
    """None unless the test only imports an `award` of wavecheck's, and calls it with names and literals.

    Any other test may do anything with the student's objects, so it has to run beside them.
    """
    try:
        *imports, last = parse_python(test).body
    except (SyntaxError, ValueError):
        return None
    ours = [
        each for each in imports if isinstance(each, ast.ImportFrom) and (each.module or "").startswith("wavecheck.")
    ]
    awards = {alias.asname or alias.name for each in ours for alias in each.names if alias.name.startswith("award")}
    match last:
        case ast.Expr(ast.Call(ast.Name(called), arguments, keywords) as call) if ours == imports and called in awards:
            nodes = [node for argument in (*arguments, *keywords) for node in ast.walk(argument)]
            if all(isinstance(node, PLAIN) for node in nodes):
                names = dict.fromkeys(node.id for node in nodes if isinstance(node, ast.Name))
                return Award(tuple(map(ast.unparse, ours)), ast.unparse(call), tuple(names))
    return None
