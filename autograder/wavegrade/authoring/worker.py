"""The process that runs a source notebook's solutions and declarations: `python -m ... JOB RESULT`."""

import itertools
import json
import linecache
import sys
import traceback
from dataclasses import asdict
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

import rawsim
from wavecheck.engine.running.calling import silenced
from wavecheck.engine.running.values import is_named_kernel
from wavecheck.grading.shell import GradingShell
from wavefront.errors import Explained
from wavegrade.authoring.check_cells import Examined
from wavegrade.authoring.examining import examine
from wavegrade.authoring.exercise import Exercise
from wavegrade.errors import Refusal

_numbers = itertools.count()


def examine_all(job: dict[str, Any]) -> dict[str, Examined]:
    """An exercise is examined as soon as its last declaration has run, since a later cell may reuse its names."""
    sys.modules["cupy"] = rawsim
    sys.path.insert(0, "")
    shell, exercises, examined = GradingShell.start(), dict[str, Exercise](), dict[str, Examined]()
    for step in job["steps"]:
        try:
            _run(shell, step["source"], shell.user_ns)
        except Exception as error:
            stuck = Examined(remarks=[("problem", f"Cell {step['number']} of the notebook fails. {_told(error)}")])
            if not (failed := step["declares"] or step["completes"]):
                return examined | {
                    next((name for name in job["answers"] if name not in examined), "the notebook"): stuck
                }
            examined |= dict.fromkeys(failed, stuck)
            continue
        for name in step["declares"]:
            for each in shell.user_ns.values():
                if isinstance(each, Exercise) and each.solution is shell.user_ns.get(name):
                    exercises[name] = each
        for name in step["completes"]:
            examined[name] = examined.get(name) or _examined(shell, name, exercises.get(name), job)
    return examined


def _examined(shell: InteractiveShell, name: str, exercise: Exercise | None, job: dict[str, Any]) -> Examined:
    def make(cell: str) -> Any:
        namespace = {key: value for key, value in shell.user_ns.items() if key != name}
        _run(shell, cell, namespace)
        return namespace.get(name)

    try:
        if exercise is None:
            raise Refusal(f"Its Exercise is not kept. Write `exercise = Exercise({name}, ...)`, one to a cell.")
        kernels = [each.code for each in map(shell.user_ns.get, job["answers"]) if is_named_kernel(each)]
        return examine(exercise, name, job["answers"][name], make, job["seed"], job["mutants"], kernels)
    except Exception as error:
        return Examined(remarks=[("problem", _told(error))])


def _run(shell: InteractiveShell, source: str, namespace: dict[str, Any]) -> None:
    file, code = f"<cell-{next(_numbers)}>", shell.transform_cell(source)
    linecache.cache[file] = len(code), None, code.splitlines(keepends=True), file
    with silenced():
        exec(compile(code, file, "exec"), namespace)


def _told(error: Exception) -> str:
    own = [step for step in traceback.extract_tb(error.__traceback__) if step.filename.startswith("<cell-")]
    said = str(error) if isinstance(error, Explained | rawsim.KernelError) else f"{type(error).__name__}: {error}"
    return said + "".join(f"\n    {step.lineno} | {step.line}" for step in own[-1:])


if __name__ == "__main__":
    found = examine_all(json.loads(Path(sys.argv[1]).read_bytes()))
    Path(sys.argv[2]).write_text(json.dumps({name: asdict(each) for name, each in found.items()}))
