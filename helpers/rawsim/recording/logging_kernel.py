"""Compile the version of a kernel that logs what it does."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from rawsim import cells
from rawsim.analysis.regions import Region
from rawsim.errors import KernelError
from rawsim.frontend import compile_source
from rawsim.frontend.compiled import MARKS_HEADER
from rawsim.recording.addresses import Frame, frame_variables
from rawsim.recording.data_classes import Variable
from rawsim.recording.instrument import Instrumenter, Point
from rawsim.recording.source import Declarations
from rawsim.runtime.image import Image
from rawsim.runtime.launcher import Launcher

_MOST_TRIES = 4


@dataclass(frozen=True)
class LoggingKernel:
    """`variables` has the address of each region that is a __device__ or __constant__ variable."""

    launcher: Launcher
    points: list[Point]
    frame: Frame
    variables: dict[int, int]
    hidden_lines: frozenset[int]


def logging_kernel(kernel: Any) -> LoggingKernel:
    """Return a RawKernel recompiled so that each thread logs its lines, assignments and memory accesses."""
    module = kernel._module
    return _compile(module._load(), kernel.name, kernel.code, module._compiler_options(), module.name_expressions)


@lru_cache(maxsize=16)
def _compile(
    original: Image, name: str, source: str, options: tuple[str, ...], expressions: tuple[str, ...]
) -> LoggingKernel:
    """Recompile kernel `name` with its variables in memory and with log points. The result is cached.

    It shares the __device__ and __constant__ variables of `original`, the ordinary compilation.
    """
    declarations = Declarations(source)
    image = _with_variables_in_memory(declarations, options, expressions)
    image.share_variables(original)
    hidden = cells.library_lines(source)
    instrumenter = Instrumenter(source, hidden, original.launcher(name).program.yields)
    launcher = image.launcher(name, instrumenter)
    launcher.absent_lanes = None  # to judge those runs a launch again, with other values

    def declared(number: int, region: Region) -> Variable | None:
        """Return the source's variable for local region `number`, or None if the debugger must not show it."""
        line = instrumenter.first_lines.get(number, 0)
        variable = declarations.variable(region.name, line)
        if variable is None and line:  # a macro or a lambda declares it
            variable = Variable(region.name, "", range(line, source.count("\n") + 2))
        return None if variable is None or variable.scope.start in hidden else variable

    regions = [n for n, region in enumerate(launcher.program.regions) if region.symbol and region.space != "shared"]
    variables = {number: each.base for number, each in zip(regions, launcher.variables, strict=True)}
    return LoggingKernel(launcher, instrumenter.points, frame_variables(launcher.program, declared), variables, hidden)


def _with_variables_in_memory(
    declarations: Declarations, options: tuple[str, ...], expressions: tuple[str, ...]
) -> Image:
    """Compile the source with a marker macro after each variable, which keeps it in memory and not a register.

    A line whose marker the compiler refuses is tried again without it, and its variable is not shown.
    """
    refused: set[int] = set()
    for _ in range(_MOST_TRIES):
        source = declarations.markers.applied(but_lines=refused)
        try:
            compiled = compile_source(source, (*options, MARKS_HEADER), expressions, marked=True)
            break
        except KernelError as error:
            refused.add(error.line or 0)
    else:
        source = declarations.markers.source
        compiled = compile_source(source, options, expressions, marked=True)
    return Image(source, compiled.ptx, tuple(compiled.symbols.items()))
