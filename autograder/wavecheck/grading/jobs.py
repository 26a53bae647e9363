"""The grader's own work inside a sandboxed process. A request names a job, and holds only plain data.

| kind | process | what it does |
| cell | a notebook's | runs a cell's `source` (see shell.py) |
| serve | a notebook's | answers the judge's questions about the notebook's variables |
| award | the judge's | calls an award function on those variables, and returns the points; or makes a quiz on one |
| compile | any | compiles and launches a tiny kernel, to prove that it can |

The imports are inside the functions, because a notebook's process must not load the models, and cannot.
"""

import contextlib
import importlib
import os
import pkgutil
import socket
import sys
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypedDict

import wavecheck
from wavecheck.grading.hidden_test_parser import Award, evaluate
from wavecheck.grading.limits import JUDGED_ELSEWHERE

Role = Literal["notebook", "judged notebook", "judge"]
"""What a process is for. A plain notebook runs its own hidden tests, so only a judged one lacks the models."""

TINY_KERNEL = 'extern "C" __global__ void ready(int* out) { out[0] = 1; }'


class Preload(TypedDict):
    """What to import before a notebook starts. `imports` are the statements of the instructor's own cells."""

    role: Role
    imports: list[str]


def run(request: Mapping[str, Any], variables: Mapping[str, Any]) -> object:
    """Do the job that a request names, and return its result. `variables` are the notebook's."""
    match request["kind"]:
        case "serve":
            with request["wire"] as wire:
                serve(variables, wire)
        case "award":
            with request["wire"] as wire:
                return award(Award(**request["award"]), wire)
        case "compile":
            launch_tiny_kernel()
        case kind:
            raise ValueError(f"there is no job of the kind {kind!r}")
    return None


def serve(variables: Mapping[str, Any], wire: socket.socket) -> None:
    """Answer the judge's questions about the notebook's variables, until it has finished."""
    from wavecheck.engine.running import rpc_server

    rpc_server.serve(variables, wire)


def award(call: Award, wire: socket.socket) -> float:
    """Run a hidden test's `call` in the judge, fetching the notebook's variables over `wire`. Return the points."""
    from wavecheck.engine.running.rpc_client import remote_objects

    with remote_objects(call.names, wire) as variables:
        arguments = [evaluate(each, variables) for each in call.arguments]
        keywords = {name: evaluate(each, variables) for name, each in call.keywords.items()}
        return _award_functions()[call.function](*arguments, **keywords)


def launch_tiny_kernel() -> None:
    """Compile a kernel and launch it on the simulator."""
    import rawsim

    rawsim.RawKernel(TINY_KERNEL, "ready")((1,), (1,), (rawsim.zeros(1, dtype="int32"),))


def preload(wanted: Preload) -> None:
    """Import what a notebook of this role will need, so that each fork of this process starts with it.

    Whatever fails here fails again in the notebook's own cell, where it is reported.
    """
    names: dict[str, Any] = {}
    for statement in wanted["imports"]:
        with contextlib.suppress(Exception):
            exec(statement, names)
    if "wavecheck.engine" in sys.modules:
        # The package looks this up on each use. As a plain attribute, it can be put back after a cell replaces it.
        vars(wavecheck)["check"] = wavecheck.check
    uses_checks = wanted["role"] != "notebook" or "wavecheck.engine" in sys.modules
    if uses_checks and "cupy" not in sys.modules:
        with contextlib.suppress(Exception):
            _alias_simulator_as_cupy()
            if JUDGED_ELSEWHERE in os.environ:
                _import_rpc_server()
            else:
                _import_checks()
            launch_tiny_kernel()


def _award_functions() -> dict[str, Callable[..., float]]:
    """Import and return the functions that a hidden test may call for its points, by name."""
    from wavecheck import hidden
    from wavecheck.engine.awarding import award_exercise
    from wavecheck.quiz.making import print_quiz

    return {"award": hidden.award, "award_exercise": award_exercise, "print_quiz": print_quiz}


def _alias_simulator_as_cupy() -> None:
    """Let `import cupy` give the simulator, since a student with a GPU may import CuPy by name."""
    import rawsim

    sys.modules.update({"cupy": rawsim, "cupyx": rawsim.cupyx, "cupyx.profiler": rawsim.cupyx.profiler})


def _import_rpc_server() -> None:
    """Import the modules with which a notebook's process answers the judge, so that each fork has them already."""
    from wavecheck.engine.running import function, rpc_server, stand_in  # noqa: F401


def _import_checks() -> None:
    """Import the engine and every model now. Once this process is another user, it may be unable to read them."""
    from wavecheck import answers, engine

    for package in (engine, answers):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    answers.names()  # It lists their folder once, and remembers.
    _award_functions()
