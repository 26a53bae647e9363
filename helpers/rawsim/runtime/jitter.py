"""Run kernels with a small random error in each float operation, as a stand-in for every other way to round the work.

The error depends only on the seed and the operation's result, so equal work still ties. An operation on round numbers,
such as 6 / 2 or 0.5 + 3, gets none, since it is exact in any order.
"""

import re
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from rawsim.runtime.image import Image
from rawsim.settings import Tally, changed

# The largest relative error, by the bits of a float. Each is 32 times the most that one rounding can do.
ERROR = {32: 2.0**-19, 64: 2.0**-48}
LAST_BITS = {32: 0xFF, 64: 0xFFFFFFFF}  # a round number is whole, or has zeros here
SEED, SCALE = "jitter_seed", "jitter_scale"
FUNCTION = re.compile(r"\.(entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)[^{;]*\{.*?^\}$", re.S | re.M)
ARITHMETIC = re.compile(
    r"^\s*(?:add|sub|mul|fma|div|rcp|sqrt|rsqrt)(?:\.(?:rn|ftz|approx|full))*\.f(32|64)\s+([^;]+);", re.M
)
ATOMIC_ADD = re.compile(r"^\s*((?:atom|red)[.\w]*\.add\.f(32|64)\s[^;]*,)\s*([^,;]+);", re.M)


class Jitter:
    """A stand-in for a profiler, which runs each launch with errors. `has_floats` is set once one does float work."""

    all_tallies: tuple[Tally, ...] = ()

    def __init__(self) -> None:
        """Start with seed 0, errors at scale 1, and no kernels rewritten yet."""
        self.has_floats = False
        self._seed = 0
        self._scale = 1.0
        self._images: dict[Image, Image | None] = {}

    def seeded(self, seed: int, scale: float) -> AbstractContextManager[None]:
        """Return a `with` block in which float operations get this seed's random errors, up to `scale` times ERROR."""
        self._seed, self._scale = seed, scale
        return changed(profiler=self)

    def launch(self, kernel: Any, call: Any, settings: Any, queue: Any, sample: int = 0) -> None:
        """Run one launch of `kernel` with the current seed's random error in each float operation."""
        image = kernel._module._load()
        if image not in self._images:
            self._images[image] = _jittered_image(image)
        if jittered := self._images[image]:
            self.has_floats = True
            jittered.named_variable(SEED).bytes[:4] = np.random.default_rng(self._seed).integers(256, size=4)
            jittered.named_variable(SCALE).bytes[:8] = np.array([self._scale], np.float64).view(np.uint8)
        (jittered or image).launcher(kernel.name).launch(call, settings, queue, kernel._noted)


def _jittered_image(image: Image) -> Image | None:
    """Return a compiled module with a random rounding error added to each float operation, or None if it has none."""
    # Beside floats, a double is most likely a constant that lacks its f, and an answer need not copy that.
    errors = ERROR | {64: ERROR[32]} if ".f32" in "".join(_own_functions(image.ptx)) else ERROR
    ptx = FUNCTION.sub(lambda found: _jittered_function(found, errors), image.ptx)
    if ptx == image.ptx:
        return None
    variables = f".const .align 4 .u32 {SEED};\n.const .align 8 .f64 {SCALE};"
    ptx = re.sub(r"^\.address_size.*", rf"\g<0>\n{variables}", ptx, count=1, flags=re.M)
    return image.with_ptx(ptx)


def _is_own(function: re.Match[str]) -> bool:
    """Return True for a kernel or a C++ function, and False for one of the maths library's, which have C names."""
    return function[1] == "entry" or function[2].startswith("_Z")


def _own_functions(ptx: str) -> list[str]:
    """Return the PTX of each kernel and C++ function, without the maths library's functions."""
    return [found[0] for found in FUNCTION.finditer(ptx) if _is_own(found)]


def _jittered_function(function: re.Match[str], errors: dict[int, float]) -> str:
    """Return a function's PTX with an error after each float operation."""

    def arithmetic(found: re.Match[str]) -> str:
        """Return a matched float instruction's PTX, followed by code that perturbs its result."""
        bits, (result, *operands) = int(found[1]), [each.strip() for each in found[2].split(",")]
        return _with_error(bits, errors[bits], operands, found[0], result, f"mov.f{bits} {result}, %jv;")

    def atomic(found: re.Match[str]) -> str:
        """Return a matched float atomic add's PTX, preceded by code that perturbs the value that it adds."""
        return _with_error(int(found[2]), errors[int(found[2])], [], "", found[3], f"{found[1]} %jv;")

    # fmaf is one operation. The steps inside expf rely on their exact roundings.
    if not _is_own(function) and len(ARITHMETIC.findall(function[0])) > 1:
        return function[0]
    return ATOMIC_ADD.sub(atomic, ARITHMETIC.sub(arithmetic, function[0]))


def _with_error(bits: int, error: float, operands: list[str], before: str, value: str, after: str) -> str:
    """Return PTX that runs `before`, puts `value` times 1 + a pseudo-random error in register %jv, and runs `after`."""

    def note_if_not_round(number: str) -> str:
        """Return PTX that sets %jinexact unless a float is whole or has zeros in its low bits."""
        return f"""
            mov.f{bits} %jv, {number}; cvt.rzi.f{bits}.f{bits} %jf, %jv; setp.ne.f{bits} %jp, %jf, %jv;
            mov.b{bits} %jb, %jv; and.b{bits} %jb, %jb, {LAST_BITS[bits]}; setp.ne.and.b{bits} %jp, %jb, 0, %jp;
            or.pred %jinexact, %jinexact, %jp;"""

    step = "0d" + np.array(error / 2**31, ">f8").tobytes().hex()
    narrow = "cvt.rn.f32.f64" if bits == 32 else "mov.f64"
    return f"""
        {{
            .reg .f{bits} %jv, %jf; .reg .b{bits} %jb; .reg .b32 %jh, %jt; .reg .f64 %jd, %js;
            .reg .pred %jp, %jinexact;
            mov.pred %jinexact, 0; {"".join(map(note_if_not_round, operands))}
            {before} {note_if_not_round(value)}
            mov.b{bits} %jb, %jv; cvt.u32.u{bits} %jh, %jb; ld.const.u32 %jt, [{SEED}]; xor.b32 %jh, %jh, %jt;
            mul.lo.u32 %jh, %jh, 0x9E3779B1; shr.u32 %jt, %jh, 15; xor.b32 %jh, %jh, %jt;
            mul.lo.u32 %jh, %jh, 0x85EBCA6B; selp.b32 %jh, %jh, 0, %jinexact;
            cvt.rn.f64.s32 %jd, %jh; ld.const.f64 %js, [{SCALE}]; mul.f64 %jd, %jd, %js;
            fma.rn.f64 %jd, %jd, {step}, 0d3FF0000000000000; {narrow} %jf, %jd;
            mul.f{bits} %jv, %jv, %jf; {after}
        }}"""
