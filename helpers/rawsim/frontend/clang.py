"""The front end for macOS, which has no NVRTC: the clang inside the `ziglang` wheel, with a prelude for CUDA's names.

clang writes LLVM IR with every variable in memory, llvmlite moves the plain ones to registers and optimises nothing
else, and clang writes that as PTX. Neither runs in Python's process, so a crash is only a compile error.

clang accepts some code that NVRTC refuses: GNU extensions, `__int128`, `_Float16`, and `sqrt` or `pow` of integers.
"""

import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from shutil import which

from rawsim.frontend.compiled import HEADERS, SOURCE_NAME, Compiled, Crashed, Refused
from rawsim.frontend.compiler_process import worker

_PRELUDE = Path(__file__).parent / "prelude" / "prelude.h"
# A file system that holds only our headers, since clang also has pragmas that open files. See confinement.py.
CONFINING = (f"-ivfsoverlay{Path(__file__).parent / 'own_headers.json'}",)
_DEVICE = "nvptx64-nvidia-cuda"
FOR_GPU = ("--cuda-gpu-arch=sm_75", "--cuda-feature=+ptx73")
WARNINGS = (
    *("-Wno-everything", "-Werror=return-mismatch", "-fno-caret-diagnostics"),
    *("-Wunused-value", "-Wunused-variable", "-Wunused-but-set-variable", "-Wuninitialized", "-Wdivision-by-zero"),
    *("-Wformat", "-Wno-format-security", "-Wno-format-zero-length"),
)
# The host is named so that sizes and mangled names are the same on every machine.
_TO_IR = (
    *("-x", "cuda", "--target=x86_64-unknown-linux-gnu", "--cuda-device-only", "-nocudainc", "-nocudalib", "-nostdinc"),
    *(*FOR_GPU, "-std=c++17", "-fgpu-flush-denormals-to-zero", "-fno-strict-aliasing", "-emit-llvm"),
    *(*WARNINGS, "-Werror=vla", "-include", str(_PRELUDE), f"-I{HEADERS}"),
)
FOR_CHECKS = (
    # -O1 with no passes optimises nothing, and keeps unused parameters in the debug information where -O0 does not.
    *("-g", "-fstandalone-debug", "-O1", "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers"),
    *("--cuda-noopt-device-debug", "-fno-strict-return", "-fno-discard-value-names"),
)
# Without the last, to pass an unset variable to a shuffle would let LLVM assume that no thread leaves it unset.
FOR_COUNTS = ("-gline-directives-only", "-O3", "-fno-strict-return", "-Xclang", "-no-enable-noundef-analysis")
_TO_PTX = ("-x", "ir", f"--target={_DEVICE}", "-march=sm_75", "--cuda-feature=+ptx73", "-w")
# NVRTC's options as clang spells them. The others that NVRTC knows change nothing that the simulator can see.
_OPTIONS = {
    r"(?:-D|--define-macro[= ])\s*(.+)": r"-D\1",
    r"(?:-U|--undefine-macro[= ])\s*(.+)": r"-U\1",
    r"(?:-I|--include-path[= ])\s*(.+)": r"-I\1",
    r"(?:-include|--pre-include)[= ]\s*(.+)": r"-include\1",
    r"--?std[= ](c\+\+(?:17|20))": r"-std=\1",
    f"({re.escape(CONFINING[0])})": r"\1",
    r"--?fmad=false": "-ffp-contract=off",
    r"--?(std[= ]c\+\+1[14]|fmad=true|use_fast_math|prec-(div|sqrt)=\w+|maxrregcount=\d+|restrict|w)": "",
    r"--?(disable-warnings|extra-device-vectorization|diag-suppress=.*)": "",
    r"--?(default-device|device-as-default-execution-space)": "",
}
# Most of a compilation would go on reading these parts of the prelude. Code needs one only if it has one of its names,
# or may get any name: by pasting tokens, by joining lines or from a header.
_RARELY_USED = {"SIMD": "__v", "SHUFFLES": "shfl|__match", "ROUNDING": "_r[nzud]"}
_ANY_NAME = r"##|%:|\w\\\s|include|import"
_FUNCTION = re.compile(r"^define .*?^}", re.M | re.S)
_VARIABLE = re.compile(r"^  ((%(?!\d)[\w.]+) = alloca ([\[%]|(?:i32|i64|ptr|float|double)(?=,)).*)$", re.M)
_ALIGNED = r"ptr (?:\w+ )*align (?:16|32|64|128) (?:dereferenceable\(\d+\) )?(.+?)"
_VECTOR_COPY = re.compile(
    rf"(?:tail )?call void @llvm\.mem(?:cpy|move)\.p0\.p0\.i64\({_ALIGNED}, {_ALIGNED}, i64 16, i1 false\)"
    r"(?: #\d+)?(, !dbg !\d+)?.*"
)
_REGISTER_KINDS = {"i32": "r", "i64": "l", "ptr": "l", "float": "f", "double": "d"}


def zig_path() -> str | None:
    """Return the path of the zig program in the ziglang wheel, or None if that is not installed."""
    spec = find_spec("ziglang")
    return which("zig", path=Path(spec.origin).parent) if spec and spec.origin else None


def _clang(flags: Sequence[str], text: str = "") -> subprocess.CompletedProcess[str]:
    """Run clang with `text` as its input. Raise Refused or Crashed if it fails."""
    done = subprocess.run(
        [str(zig_path()), "clang", *flags], input=text, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode < 0:
        raise Crashed(done.returncode)
    if done.returncode:
        raise Refused(done.stderr)
    return done


@cache
def version() -> str | None:
    """Return such as "clang 22.1", or None if clang is missing or does not run."""
    try:
        found = zig_path() and re.search(r"clang version (\d+\.\d+)", _clang(["--version"]).stdout)
    except (OSError, Refused, Crashed):
        return None
    return f"clang {found[1]}" if found else None


def compile_source(
    source: str, options: Sequence[str], expressions: Sequence[str], optimised_for: int | None
) -> Compiled:
    """Compile CUDA C to PTX, for the checks or, with `optimised_for`, for a profile. Raise Refused or Crashed."""
    # Taking a template's address makes clang build it, and shows its mangled name.
    wanted = "".join(
        f'extern "C" __device__ const void* __rawsim_name_{number}() {{ return (const void*)({expression}); }}\n'
        for number, expression in enumerate(expressions)
    )
    text = f'#line 1 "{SOURCE_NAME}"\n{source}\n\n#line 1 "name_expressions"\n{wanted}'
    purpose = FOR_CHECKS if optimised_for is None else FOR_COUNTS
    words = "\n".join([text, *options])
    unused = (part for part, name in _RARELY_USED.items() if not re.search(f"{name}|{_ANY_NAME}", words))
    spared = [f"-D__RAWSIM_NO_{part}" for part in unused]
    front = _clang([*_TO_IR, *purpose, *spared, *_translate_options(options), "-S", "-o", "-", "-"], text)
    ir = front.stdout
    symbols = dict(zip(expressions, re.findall(r"@__rawsim_name_\d+\(\) [^@]*@([\w$]+)", ir), strict=False))
    return Compiled(to_ptx(ir, optimised_for is not None), symbols, log=front.stderr)


def to_ptx(ir: str, optimised: bool) -> str:
    """Turn the LLVM IR that clang wrote with FOR_CHECKS or, if `optimised`, with FOR_COUNTS into PTX."""
    if optimised:
        level, ir = "-O3", _copy_vectors_whole(ir)
    else:
        level, ir = "-O0", _into_registers(ir)
    return _clang([*_TO_PTX, level, "-S", "-o", "-", "-"], ir).stdout


def _translate_options(options: Sequence[str]) -> Iterator[str]:
    """Yield clang's spelling of each NVRTC option. Raise Refused if one has none."""
    for option in options:
        for pattern, spelling in _OPTIONS.items():
            if match := re.fullmatch(pattern, option.strip()):
                yield from filter(None, [match.expand(spelling)])
                break
        else:
            raise Refused(f"error: the option {option} is not one that the simulator's compiler, clang, can take")


def _copy_vectors_whole(ir: str) -> str:
    """Turn each aligned 16-byte copy in LLVM IR into one load and one store, as NVRTC does.

    LLVM would copy a float4 as two halves, which doubles its requests.
    """

    def whole(copy: re.Match[str]) -> str:
        """Return one 16-byte vector load and store of LLVM IR, in place of a matched memcpy call."""
        target, source, line = copy.groups("")
        value = f"%whole.{copy.start()}"
        return (
            f"{value} = load <4 x i32>, ptr {source}, align 16{line}\n"
            f"  store <4 x i32> {value}, ptr {target}, align 16{line}"
        )

    return _VECTOR_COPY.sub(whole, ir)


def _into_registers(ir: str) -> str:
    """Move the plain variables of LLVM IR from memory to registers, and optimise nothing else."""
    ir, problem = worker.run("into_registers", list(map(str, sys.path)), _FUNCTION.sub(_keep_bugs, ir))
    if problem:
        raise Refused(
            f"error: llvmlite cannot read the output of {version()}, and the two must share a major version ({problem})"
        )
    # A scalar that stayed in memory is watched there, and storing its unset register would count as a use.
    ir = re.sub(r"store \w+ (%[\w.]+)\.unset, ptr \1,.*", "", ir)
    # A phi takes the line where its variable was first set, which would put a loop's first step outside the loop.
    return re.sub(r"( = phi .*), !dbg !\d+", r"\1", ir)


def _keep_bugs(function: re.Match[str]) -> str:
    """Rewrite a function's LLVM IR so that promotion to registers cannot hide a bad local index or an unset read.

    An array or a struct is reached through a pointer that LLVM cannot see through, and a scalar starts as a register
    that no instruction writes.
    """
    text = function[0]
    for declaration, name, type in _VARIABLE.findall(text):
        if kind := _REGISTER_KINDS.get(type):
            unset = f"{name}.unset"
            lines = [declaration, f'{unset} = call {type} asm "", "={kind}"()', f"store {type} {unset}, ptr {name}"]
        else:
            home = f"{name}.home"
            lines = [declaration.replace(name, home, 1), f'{name} = call ptr asm "mov.b64 $0, $1;", "=l,l"(ptr {home})']
            text = text.replace(f"#dbg_declare(ptr {name},", f"#dbg_declare(ptr {home},")
        text = text.replace(declaration, "\n".join(lines))
    return text
