"""Choose where a program runs, run it there, and return what is to be shown."""

import os
import shutil
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import rawsim
from rawsim.frontend.compiled import Crashed, Refused
from rawsim.programs import toolchain
from rawsim.programs.build import Program, build
from rawsim.programs.process import HostProcess
from rawsim.programs.runtime import Outcome, cause_of_crash, run_program
from wavefront.device import backend, machine
from wavefront.errors import InputError, SetupError
from wavefront.programs.options import compiler_options

_PIP_COMMAND = 'pip install "ziglang>=0.17,<0.18" "llvmlite>=0.50,<0.51"'


def run(options: Namespace, arguments: Sequence[str], cell: str | None = None) -> tuple[Outcome, rawsim.Profile | None]:
    """Compile and run a program, and return its outcome and any profile. `cell` is its text, in a notebook."""
    for path in filter(None, [*options.files, options.input]):
        if not path.is_file():
            raise InputError(f"There is no file named {path} in {Path.cwd()}.")
    program = Program(options.files, compiler_options(options), cell)
    with ExitStack() as stack:
        stdin = stack.enter_context(options.input.open("rb")) if options.input else None
        if nvcc := _chosen_nvcc(options):
            return _run_on_gpu(nvcc, program, options, arguments, stdin), None
        if not toolchain.is_installed():
            raise SetupError(f"Whole programs need a C++ compiler, which is a download of 100 MB. {_how_to_install()}")
        try:
            built = build(program)
        except rawsim.KernelError as error:
            return Outcome(1, [error], []), None
        stack.enter_context(rawsim.checks(options.checks or "all"))
        if options.step_budget:
            stack.enter_context(rawsim.step_budget(options.step_budget))
        profile = stack.enter_context(rawsim.profile()) if options.profile else None
        return run_program(built, arguments, terminal=cell is None, stdin=stdin), profile


def _how_to_install() -> str:
    """Return the one command that installs the extra `programs`. uv sets UV in whatever it starts."""
    if "UV" in os.environ:
        return "To get it, start the course with:\n\n    uv run --extra programs wavefront lab"
    return f"To get it, run this, with a % in front if in a cell, and then restart Python:\n\n    {_PIP_COMMAND}"


def _chosen_nvcc(options: Namespace) -> str | None:
    """Return the path of nvcc if the program is to run on a GPU, or None for the simulator."""
    wanted = backend.requested_backend()
    if wanted == "sim" or options.simulator or options.profile or options.checks or options.step_budget:
        return None
    nvcc = shutil.which("nvcc") if machine.has_gpu() else None
    if wanted == "gpu" and not nvcc:
        raise SetupError(
            f"{backend.VARIABLE}=gpu, but a whole program needs both a GPU and nvcc on the PATH. "
            "Add --simulator to run it without."
        )
    return nvcc


def _run_on_gpu(
    nvcc: str, program: Program, options: Namespace, arguments: Sequence[str], stdin: IO[bytes] | None
) -> Outcome:
    """Compile a program with nvcc, and run it as it is."""
    flags = [*program.options, f"-arch={options.arch}", *(f"-l{name}" for name in options.libraries)]
    if options.level:
        flags.append(f"-O{options.level}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        files, executable = list(program.files), Path(scratch, "program.exe" if os.name == "nt" else "program")
        if program.cell is not None:
            files.insert(0, Path(scratch, "cell.cu"))
            files[0].write_text(program.cell, "utf-8")
            flags.append("-I.")
        try:
            log = toolchain.run_tool([nvcc, *flags, *files, "-o", executable])
        except (Refused, Crashed) as refusal:
            message = f"nvcc does not compile the program:\n\n{str(refusal).replace(scratch + os.sep, '').strip()}"
            return Outcome(1, [rawsim.KernelError("compile", message)], [])
        with HostProcess([executable, *arguments], program.cell is None, stdin) as process:
            status = process.wait()
    note = "It was compiled by nvcc, and ran on the GPU. For the simulator's checks, add --simulator."
    notes = [*filter(None, [log.replace(scratch + os.sep, "").strip()]), note]
    if status < 0:
        crash = rawsim.KernelError("launch", f"The program crashed: {cause_of_crash(-status)}.")
        return Outcome(128 - status, [crash], notes)
    return Outcome(status, [], notes)
