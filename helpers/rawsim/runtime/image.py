"""One compiled source: its kernels, and the __device__ and __constant__ variables that they share."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from weakref import WeakValueDictionary

import numpy as np

from rawsim.analysis.calls import address_taken
from rawsim.analysis.program import Instrument, analyse
from rawsim.analysis.regions import plain_name
from rawsim.device.attributes import GPU
from rawsim.device.geometry import MAX_CONSTANT
from rawsim.device.memory import Allocation, exposed, require_room
from rawsim.errors import KernelError, Unsupported
from rawsim.frontend import compile_source, counts_registers
from rawsim.frontend.compiled import Resources
from rawsim.frontend.diagnostics import unsupported_error
from rawsim.ptx.dwarf import DebugInfo, read_debug_info
from rawsim.ptx.offsets import split_name, with_offsets
from rawsim.ptx.parse import parse
from rawsim.ptx.syntax import Operand, Symbol
from rawsim.runtime import turns
from rawsim.runtime.launcher import Launcher
from rawsim.wording import code_only, paragraphs, quote

_COMPILERS_OWN = "$", "_$", "__"  # how the names of its variables start


def load(source: str, options: tuple[str, ...], expressions: tuple[str, ...]) -> "Image":
    """Compile a source, or find it among those compiled before."""
    compiled = compile_source(source, options, expressions, marked=True)
    return _image(source, compiled.ptx, tuple(compiled.symbols.items()), log=compiled.log)


class Image:
    """A compiled source, with its variables and a Launcher for each kernel that has been asked for."""

    def __init__(
        self, source: str, ptx: str, symbols: tuple[tuple[str, str], ...], checked: "Image | None" = None, log: str = ""
    ) -> None:
        """Parse a source's PTX, and read its debug information.

        Optimised PTX takes its names, types and variables from `checked`, the same source compiled with -G.
        """
        self._checked, self.log = checked, log
        self.ptx = ptx
        self._optimised: dict[str, Image] = {}
        self._source, self._symbols = source, dict(symbols)
        self._launchers: dict[str, Launcher] = {}
        self._variables: dict[str, Allocation] = {}
        with self._refusing():
            self._module = parse(ptx)
            debug = _without_frames(checked._debug) if checked else read_debug_info(self._module.sections)
        self._debug: DebugInfo = debug
        constant = sum(variable.size for variable in self._module.variables.values() if variable.space == "const")
        if constant > MAX_CONSTANT:
            message = f"The __constant__ variables take {constant:,} bytes, and a GPU allows {MAX_CONSTANT:,}."
            raise KernelError("compile", message)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        """Turn what the simulator cannot run into a KernelError."""
        try:
            yield
        except Unsupported as problem:
            raise unsupported_error(problem, self._source) from None
        except (KernelError, MemoryError):
            raise
        except RecursionError:
            raise unsupported_error(Unsupported("calls or types that are nested hundreds deep"), self._source) from None
        except Exception as problem:
            # The compiler passes the text of an asm statement on unread, and the assembler is not run.
            if not re.search(r"\b(__)?asm(__)?\b", code_only(self._source)):
                raise
            message = "The simulator cannot read this kernel's PTX. Check the names and operands in each asm statement."
            raise KernelError("compile", message) from problem

    def launcher(self, name: str, instrument: Instrument | None = None) -> Launcher:
        """Return the Launcher of the kernel with this name."""
        with turns.lock, self._refusing():
            if name not in self._launchers:
                symbol, offsets = split_name(self._symbols.get(name, name))
                kernel, debug = self._module.functions.get(symbol), self._debug
                if kernel is None or not kernel.entry:
                    raise self._not_found(name)
                if offsets:
                    kernel, debug = with_offsets(kernel, debug, offsets)
                program = analyse(self._module, debug, kernel, self._source, bool(self._checked), instrument)
                variables = {
                    number: self._variable(region.symbol)
                    for number, region in enumerate(program.regions)
                    if region.symbol and region.space != "shared"
                }
                self._launchers[name] = Launcher(program, self._source, variables, kernel.max_threads)
            return self._launchers[name]

    def share_variables(self, other: "Image") -> None:
        """Use the __device__ and __constant__ variables of another compilation of the same code."""
        for symbol, allocation in other._variables.items():
            mine = self._module.variables.get(symbol)
            if mine and mine.size == allocation.size and not symbol.startswith(_COMPILERS_OWN):
                self._variables[symbol] = allocation

    def optimised(
        self, name: str, options: tuple[str, ...], expressions: tuple[str, ...], architecture: int
    ) -> tuple[Launcher, Resources | None]:
        """Compile kernel `name` with optimisation for a GPU architecture.

        Return its Launcher, and its registers and spills if known.
        """
        compiled = compile_source(self._source, options, expressions, architecture)
        if compiled.ptx not in self._optimised:
            self._optimised[compiled.ptx] = Image(self._source, compiled.ptx, tuple(compiled.symbols.items()), self)
        return self._optimised[compiled.ptx].launcher(name), compiled.resources.get(self._symbols.get(name, name))

    def with_ptx(self, ptx: str) -> "Image":
        """Return an image of an edited copy of this one's PTX, which shares this one's variables."""
        edited = Image(self._source, ptx, tuple(self._symbols.items()))
        edited._variables = self._variables
        return edited

    def resources(self, name: str, options: tuple[str, ...], expressions: tuple[str, ...]) -> Resources | None:
        """Return a kernel's registers and spills on the simulated GPU, or None if the compiler cannot tell."""
        if not counts_registers(options):
            return None
        try:
            compiled = compile_source(self._source, options, expressions, GPU.architecture)
        except KernelError:  # an asm statement may be for a newer GPU
            return None
        return compiled.resources.get(self._symbols.get(name, name))

    def _not_found(self, name: str) -> KernelError:
        """Return the error for a kernel name that the compiled code lacks, with advice on the likely cause."""
        kernels = [plain_name(function.name) for function in self._module.functions.values() if function.entry]
        bare = name.partition("<")[0]
        declared = re.search(rf"\b{re.escape(bare)}\s*\(", self._source) if bare.isidentifier() else None
        line = self._source.count("\n", 0, declared.start()) + 1 if declared else None
        if bare != name:
            advice = f'A template kernel is listed first: RawModule(code=..., name_expressions=["{name}"]).'
        elif name in kernels:
            advice = f'Put extern "C" before __global__. Without it, C++ gives {name} another name behind the scenes.'
        elif declared:
            advice = 'A kernel is declared as extern "C" __global__ void, and is not a template.'
        elif kernels:
            advice = f"The name must be spelt as in the code, which has: {', '.join(dict.fromkeys(kernels))}."
        else:
            advice = "The code has no __global__ function."
        headline = f"The code compiles, but no kernel named {name!r} was found in it."
        return KernelError("compile", paragraphs(headline, quote(self._source, line), advice), line)

    def named_variable(self, name: str) -> Allocation:
        """Return the memory of a __device__ or __constant__ variable."""
        known = [v.name for v in self._module.variables.values() if v.space in ("global", "const")]
        if (symbol := self._symbols.get(name, name)) not in known:
            names = ", ".join(each for each in known if each.isidentifier() and not each.startswith("__")) or "none"
            raise KernelError(
                "compile", f"No __device__ or __constant__ variable is named {name!r}. The code has: {names}."
            )
        return self._variable(symbol)

    def variable_sizes(self) -> dict[str, int]:
        """Return the bytes of each __device__ or __constant__ variable that the host could fill.

        The compiler's own are left out, and so are those that start with an address, which holds only here.
        """
        return {
            name: variable.size
            for name, variable in self._module.variables.items()
            if variable.space in ("global", "const")
            and not name.startswith(_COMPILERS_OWN)
            and not any(isinstance(item, Symbol) for item in variable.initial)
        }

    def _variable(self, symbol: str) -> Allocation:
        """Return the memory of a __device__ or __constant__ variable, allocated and initialised at its first use."""
        # The compiler's own variables, such as tables of functions, may differ from one compilation to the other.
        if self._checked and symbol in self._checked._module.variables:
            mine, theirs = self._module.variables[symbol], self._checked._module.variables[symbol]
            functions = any(isinstance(x, Symbol) and x.name in self._module.functions for x in mine.initial)
            if not functions and mine.size == theirs.size and not symbol.startswith(_COMPILERS_OWN):
                return self._checked._variable(symbol)
        if symbol not in self._variables:
            variable = self._module.variables[symbol]
            require_room(variable.size)
            self._variables[symbol] = allocation = Allocation(np.zeros(variable.size, np.uint8), variable.space)
            for index, item in enumerate(variable.initial):
                if item:
                    data, start = self._encoded(item, variable.item), index * variable.item
                    allocation.bytes[start : start + len(data)] = np.frombuffer(data, np.uint8)
        return self._variables[symbol]

    def _encoded(self, item: Operand, size: int) -> bytes:
        """Return the bytes of one item of a variable's initialiser: a number, a variable's address or a function's."""
        if isinstance(item, float):
            return struct.pack("<f" if size == 4 else "<d", item)
        if isinstance(item, int):
            return (item % (1 << 8 * size)).to_bytes(size, "little")
        assert isinstance(item, Symbol)
        if item.name in self._module.variables:
            exposed.add(target := self._variable(item.name))
            return (target.base + item.offset).to_bytes(8, "little")
        functions = address_taken(self._module)
        return (functions.index(item.name) + 1 if item.name in functions else 0).to_bytes(8, "little")


def _without_frames(debug: DebugInfo) -> DebugInfo:
    """Return debug information without the addresses of local variables, which an optimiser lays out afresh."""
    return replace(
        debug, variables={name: known for name, known in debug.variables.items() if "local_depot" not in name}
    )


_in_use = WeakValueDictionary[object, Image]()


@lru_cache(maxsize=128)
def _image(source: str, ptx: str, symbols: tuple[tuple[str, str], ...], log: str) -> Image:
    """Return the Image of this code. As in CuPy, kernels of the same text and options share it, with its variables."""
    key = source, ptx, symbols
    return _in_use.get(key) or _in_use.setdefault(key, Image(*key, log=log))
