"""The few outside functions that a kernel may call, and the instructions that compute nothing."""

from rawsim.checkers.findings import keep_variables
from rawsim.codegen.context import Lowering, Operation
from rawsim.codegen.floats import as_bits, as_float
from rawsim.codegen.log import LOG_POINT, log_point
from rawsim.codegen.printing import keep_printf
from rawsim.errors import Unsupported
from rawsim.ir import Value
from rawsim.layout import Fault, setup

_LEFT_OUT = {
    "__rawsim_grid_sync": "grid.sync(), a barrier for all blocks. End the kernel there, and launch another",
    "malloc": "malloc, new and free in a kernel",
    "free": "malloc, new and free in a kernel",
    "cudaLaunchDevice": "dynamic parallelism (a kernel that launches a kernel)",
    "cudaGetParameterBuffer": "dynamic parallelism (a kernel that launches a kernel)",
}
# What clang's prelude takes from the host's C library, with the number of doubles that each function takes.
_HOST_MATH = {
    **dict.fromkeys(("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "logb", "cbrt", "round"), 1),
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan", "erf", "erfc", "tgamma", "lgamma"), 1),
    **dict.fromkeys(("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"), 1),
    **dict.fromkeys(("pow", "atan2", "hypot", "fmod", "remainder", "fdim"), 2),
}
LEFT_OUT_INSTRUCTIONS = {
    **dict.fromkeys(("tex", "tld4", "txq", "suld", "sust", "sured", "suq"), "textures and surfaces"),
    **dict.fromkeys(("wmma", "mma", "wgmma", "ldmatrix", "stmatrix"), "tensor cores"),
    "alloca": "alloca",
}


def _printf(op: Operation) -> Value:
    """Emit a kernel's printf for one lane: a call that saves its format and arguments for Python to print later."""
    return keep_printf(op.code, op.source(0, 64), op.source(1, 64), op.context.thread)


def _log(op: Operation) -> None:
    """Emit a call that adds one lane's entry to the debugger's log."""
    log_point(op.code, op.context.thread, *(op.source(index, 64) for index in range(5)))


def _fail(op: Operation) -> None:
    """Emit a failed assert or a trap: record the fault with the thread's variables, and end the launch."""
    op.context.report(Fault.ASSERTION, op.step, op.source(0, 64) if op.step.ins else 0)
    op.context.record_variables(op.step)
    keep_variables(op.code, op.context.program.site(op.step).number, op.context.thread)
    op.code.jump(op.context.stop)


def _require(op: Operation) -> None:
    """Emit the check that reports each lane that uses a variable before it has a value."""
    context = op.context
    if context.build.checking:
        unset = context.lanes_where(lambda: ~op.source(0, 1))
        with context.each_faulty_lane(unset), op.code.when(setup(op.code).checking.ne(0)):
            context.report(Fault.UNSET, op.step)


def _fence(op: Operation) -> None:
    """Emit what each checker needs at a __threadfence() or one of its kin."""
    for hooks in op.context.hooks:
        hooks.fence(op.step)


def _host_math(op: Operation) -> Value:
    """Emit a call to a double-precision function of the host's C library, such as exp, and return the result's bits."""
    name = op.mods[0].removeprefix("__host_")
    inputs = [as_float(op.source(index, 64)) for index in range(_HOST_MATH[name])]
    return as_bits(op.code.call("double", name, *inputs))


_FUNCTIONS: dict[str, Lowering] = {"vprintf": _printf, LOG_POINT: _log, "__assertfail": _fail}
_FUNCTIONS |= {f"__host_{name}": _host_math for name in _HOST_MATH}


def _extern(op: Operation) -> Value | list[Value] | None:
    """Emit one lane's call to printf, assert, the log or a math function. Raise Unsupported for any other function."""
    name = op.mods[0]
    if name in _FUNCTIONS:
        return _FUNCTIONS[name](op)
    feature = next((feature for prefix, feature in _LEFT_OUT.items() if name.startswith(prefix)), None)
    raise Unsupported(feature or f"a call to `{name}`, which is declared and never defined", op.step.line)


FOR_ONE_THREAD: dict[str, Lowering] = {"extern": _extern, "trap": _fail}
FOR_THE_WARP: dict[str, Lowering] = {
    "require": _require,
    **dict.fromkeys(("membar", "fence"), _fence),
    **dict.fromkeys(("nanosleep", "prefetch", "prefetchu", "pmevent", "forwarded"), lambda op: None),
}
