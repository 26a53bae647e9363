"""The program of the compilers' own process. It runs the libraries that a source text can crash.

compiler_process.py starts it as a script. It imports nothing of `rawsim`, whose NumPy would triple its start-up time.
A request is the name of a job and its arguments. Requests and replies go through `marshal`.
"""

import ctypes
import marshal
import os
import queue
import signal
import sys
import threading
from functools import cache
from typing import Any

_DEVICE = "nvptx64-nvidia-cuda"


@cache
def _library(paths: tuple[str, ...]) -> ctypes.CDLL:
    """Load the shared libraries in order, and return the last, which is NVRTC."""
    return [ctypes.CDLL(path) for path in paths][-1]


def nvrtc(
    paths: tuple[str, ...], name: str, source: bytes, options: list[bytes], expressions: list[bytes]
) -> tuple[str | None, list[str], str]:
    """Compile with the last library in `paths`. Returns the PTX or None, each expression's symbol, and the log."""
    library, program = _library(paths), ctypes.c_void_p()
    library.nvrtcCreateProgram(ctypes.byref(program), source, name.encode(), 0, None, None)

    def text(what: str) -> str:
        """Return the program's "PTX" or "ProgramLog" from NVRTC."""
        size = ctypes.c_size_t()
        getattr(library, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value + 1)
        getattr(library, f"nvrtcGet{what}")(program, buffer)
        return buffer.value.decode(errors="replace")

    def symbol(expression: bytes) -> str:
        """Return the mangled name that NVRTC gave to a name expression."""
        lowered = ctypes.c_char_p()
        library.nvrtcGetLoweredName(program, expression, ctypes.byref(lowered))
        return (lowered.value or b"").decode(errors="replace")

    try:
        for expression in expressions:
            library.nvrtcAddNameExpression(program, expression)
        if library.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options)):
            return None, [], text("ProgramLog")
        return text("PTX"), [symbol(expression) for expression in expressions], text("ProgramLog")
    finally:
        library.nvrtcDestroyProgram(ctypes.byref(program))


@cache
def _llvm() -> tuple[Any, Any]:
    """Return llvmlite's binding, and `run_passes` from rawsim/codegen/passes.py."""
    import runpy

    import llvmlite.binding as llvm

    llvm.initialize_all_targets()
    return llvm, runpy.run_path(os.path.join(os.path.dirname(__file__), "..", "codegen", "passes.py"))["run_passes"]


def into_registers(search_path: list[str], ir: str) -> tuple[str | None, str]:
    """Move the plain variables of LLVM IR to registers. Returns the new IR, or None and why it cannot be read."""
    sys.path[:] = search_path
    llvm, run_passes = _llvm()
    machine = llvm.Target.from_triple(_DEVICE).create_target_machine(codemodel="default")
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_sroa_pass()
    try:
        with llvm.create_context() as context, llvm.parse_assembly(ir, context) as module:
            tuning = llvm.create_pipeline_tuning_options(speed_level=0)
            run_passes(passes, module, llvm.create_pass_builder(machine, tuning))
            return str(module), ""
    except RuntimeError as error:
        return None, f"LLVM {llvm.llvm_version_info[0]}: {' '.join(str(error).split())}"


def serve() -> None:
    """Answer requests until standard input closes, even in the middle of a job."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Jupyter's Interrupt goes to the whole group of processes
    # A library may print. On Windows it also looks at standard input as it loads, which waits for a pending read.
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        """Put each request from the parent process into the queue, and end this process when the pipe closes."""
        try:
            while True:
                requests.put(marshal.load(incoming))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        job, arguments = requests.get()
        marshal.dump(globals()[job](*arguments), replies)
        replies.flush()


if __name__ == "__main__":
    serve()
