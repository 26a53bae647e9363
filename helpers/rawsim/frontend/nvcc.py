"""Imitate backend="nvcc" with the compiler at hand: drop nvcc's own options, and supply its C headers.

Unlike nvcc, this takes a function with no qualifier as a device function.
"""

import re
from collections.abc import Sequence

from rawsim.frontend.compiled import NVCC_HEADER

# Options for the host's compiler, the assembler, the linker or the optimiser. Each of the first kind takes a value.
_WITH_VALUE = """
    -O --optimize -gencode --generate-code -arch --gpu-architecture -code --gpu-code -ccbin --compiler-bindir -rdc
    -Xcompiler --compiler-options -Xptxas --ptxas-options -Xcudafe --relocatable-device-code -t --threads"""
_PLAIN = r"-O\d|-g|-m64|-l\w+|--?(expt-relaxed-constexpr|(expt-)?extended-lambda|Wno-deprecated-gpu-targets)"
_JOINED = {"-D": "-D", "-U": "-U", "-I": "-I", "-std": "-std=", "--std": "--std=", "-maxrregcount": "-maxrregcount="}
_COVERED = re.compile(
    r"^[ \t]*#[ \t]*include[ \t]*[<\"](?:(?:assert|float|limits|math|stddef|stdint|stdio|stdlib|string)\.h"
    r"|c(?:assert|float|limits|math|stddef|stdint|stdio|stdlib|string)|limits"
    r"|(?:cuda|cuda_runtime|cuda_runtime_api|device_launch_parameters)\.h)[>\"]",
    re.M,
)


def translate_options(options: Sequence[str]) -> tuple[str, ...]:
    """Return nvcc's options as NVRTC takes them. nvcc also lets a value follow as an option: ("-D", "N=4")."""
    kept, rest = [], iter(options)
    for option in rest:
        if option in _WITH_VALUE.split():
            next(rest, None)
        elif option in _JOINED:
            kept.append(_JOINED[option] + next(rest, ""))
        elif re.split(r"[= ]", option)[0] not in _WITH_VALUE.split() and not re.fullmatch(_PLAIN, option):
            kept.append(option)
    return (*kept, NVCC_HEADER)


def without_c_headers(source: str) -> str:
    """Return the source, with the same line numbers, less each #include that our pre-included header replaces."""
    return _COVERED.sub("", source)
