"""Run a source notebook's solutions and declarations in a process of their own, and examine each exercise."""

import itertools
import json
import linecache
import os
import shutil
import subprocess
import sys
import traceback
from dataclasses import asdict
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

import rawsim
from wavecheck.engine.recorded import storage
from wavecheck.engine.running.calling import silenced
from wavecheck.engine.running.values import is_named_kernel
from wavecheck.grading.disk import scratch_folder
from wavecheck.grading.shell import GradingShell
from wavefront.errors import Explained
from wavegrade.authoring.examining import examine, examine_again
from wavegrade.authoring.exercise import Exercise
from wavegrade.authoring.remarks import Examined
from wavegrade.errors import Refusal

MOST_SECONDS = 1800
_cell_numbers = itertools.count()


def examine_in_subprocess(job: dict[str, Any], folder: Path, compiler: str = "") -> dict[str, Examined]:
    """Run `examine_all(job)` in a new Python, on the simulator and in a copy of `folder`."""
    variables = {"WAVEFRONT_BACKEND": "sim", "MPLBACKEND": "agg", "NBGRADER_EXECUTION": "autograde"}
    if compiler:
        variables["RAWSIM_FRONTEND"] = compiler
    with scratch_folder() as scratch:
        job_file = Path(scratch, "job.json")
        result_file = Path(scratch, "result.json")
        job_file.write_text(json.dumps(job))
        try:
            done = subprocess.run(
                [sys.executable, "-P", "-m", __name__, job_file, result_file],
                cwd=shutil.copytree(folder, Path(scratch, "lesson"), ignore=shutil.ignore_patterns(".*")),
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=MOST_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise Refusal(f"Its cells were still running after {MOST_SECONDS} s. Does a loop never end?") from None
        if not result_file.exists():
            raise Refusal(f"Python ended while it ran the cells.\n{done.stderr.decode(errors='replace')[-2000:]}")
        return {name: Examined(**each) for name, each in json.loads(result_file.read_bytes()).items()}


def examine_all(job: dict[str, Any]) -> dict[str, Examined]:
    """Run the job's cells in this process, and return each exercise's keys and remarks by name.

    The job has the cells as `steps`, the text of the `answers`, those to `skip`, the `seed`, whether to try
    `mutants`, and whether the keys are `for_students`.
    An exercise that has an entry in `keys` is only tried against that.

    An exercise is examined as soon as its last declaration has run, since a later cell may reuse its names.
    """
    sys.modules["cupy"] = rawsim
    sys.path.insert(0, "")
    shell = GradingShell.start()
    exercises: dict[str, Exercise] = {}
    examined: dict[str, Examined] = {}
    for step in job["steps"]:
        try:
            _run_cell(shell, step["source"], shell.user_ns)
        except Exception as error:
            stuck = Examined(
                remarks=[("problem", f"Cell {step['number']} of the notebook fails. {_describe_error(error)}")]
            )
            failed = step["declares"] or step["completes"]
            if not failed:
                waiting = [name for name in job["answers"] if name not in examined and name not in job["skip"]]
                return examined | {waiting[0] if waiting else "the notebook": stuck}
            examined |= dict.fromkeys(failed, stuck)
            continue
        for name in step["declares"]:
            for each in shell.user_ns.values():
                if isinstance(each, Exercise) and each.solution is shell.user_ns.get(name):
                    exercises[name] = each
        for name in step["completes"]:
            examined[name] = examined.get(name) or _examine_one(shell, name, exercises.get(name), job)
    return examined


def _examine_one(shell: InteractiveShell, name: str, exercise: Exercise | None, job: dict[str, Any]) -> Examined:
    """Examine one exercise, and turn any error into a problem among its remarks."""

    def make(cell: str) -> Any:
        """Run `cell` in a copy of the notebook's variables, and return the answer that it defines, or None."""
        namespace = {key: value for key, value in shell.user_ns.items() if key != name}
        _run_cell(shell, cell, namespace)
        return namespace.get(name)

    try:
        if exercise is None:
            raise Refusal(f"Its Exercise is not kept. Write `exercise = Exercise({name}, ...)`, one to a cell.")
        if name in job["keys"]:
            return examine_again(exercise, storage.loads(job["keys"][name]), job["answers"][name], make)
        kernels = [each.code for each in map(shell.user_ns.get, job["answers"]) if is_named_kernel(each)]
        cell = job["answers"][name]
        return examine(exercise, name, cell, make, job["seed"], job["mutants"], kernels, job["for_students"])
    except Exception as error:
        return Examined(remarks=[("problem", _describe_error(error))])


def _run_cell(shell: InteractiveShell, source: str, namespace: dict[str, Any]) -> None:
    """Run a cell's source silently in `namespace`, so that a traceback can quote its lines."""
    file = f"<cell-{next(_cell_numbers)}>"
    code = shell.transform_cell(source)
    linecache.cache[file] = len(code), None, code.splitlines(keepends=True), file
    with silenced():
        exec(compile(code, file, "exec"), namespace)


def _describe_error(error: Exception) -> str:
    """Return the error's message, and the notebook's line that raised it."""
    own = [step for step in traceback.extract_tb(error.__traceback__) if step.filename.startswith("<cell-")]
    said = str(error) if isinstance(error, Explained | rawsim.KernelError) else f"{type(error).__name__}: {error}"
    return said + "".join(f"\n    {step.lineno} | {step.line}" for step in own[-1:])


if __name__ == "__main__":
    found = examine_all(json.loads(Path(sys.argv[1]).read_bytes()))
    Path(sys.argv[2]).write_text(json.dumps({name: asdict(each) for name, each in found.items()}))
