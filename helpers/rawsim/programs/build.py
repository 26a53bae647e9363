"""Compile a program into an executable for its host half and PTX for each .cu file, and keep them for next time."""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cache, cached_property, partial
from hashlib import sha256
from pathlib import Path

from rawsim.errors import KernelError
from rawsim.frontend import clang, compile_with_markers
from rawsim.frontend.compiled import HEADERS, Compiled, Crashed, Refused
from rawsim.frontend.diagnostics import explain_crash
from rawsim.programs import toolchain
from rawsim.programs.compile_errors import compile_error, link_error
from rawsim.programs.instrument import instrument, managed_variables
from rawsim.programs.source import LOG_PLACE, JoinedSource, SourceFile, device_markers

MOST_KEPT = 100  # builds
_HERE = Path(__file__).parent
_EXECUTABLE = "program.exe" if sys.platform == "win32" else "program"
_CELL = "cell.cu"
_LANGUAGES = {".cu": "cuda", ".cpp": "c++", ".cc": "c++", ".cxx": "c++", ".c": "c"}
_OWN_HEADERS = ("-isystem", str(_HERE / "include"), "-isystem", str(HEADERS))
_CUDA = (
    *("-nocudainc", "-nocudalib", *clang.FOR_GPU, "-include", str(_HERE / "include" / "cuda_runtime.h")),
    *("-Xclang", "-target-sdk-version=12.0"),  # so that <<<>>> becomes cudaLaunchKernel
)
# As in a build with no optimisation, which is nvcc's default for the host, a bug must not let code be dropped.
_FOR_HOST = (
    *("-O1", "-Xclang", "-disable-llvm-passes", "-gline-tables-only", "-fPIC", "-fwrapv", "-fno-strict-return"),
    *("-fno-finite-loops", "-fno-delete-null-pointer-checks", "-Xclang", "-no-enable-noundef-analysis"),
)
_CXX_LIBRARY = re.compile(r"^(?:declare .*|)@(?:_ZN?K?St|_Z[nd][wal]|_ZT[VI]N10|__cxa_(?!atexit)|__gxx_)", re.M)
_HOST_CLOCK = re.compile(
    r"^declare .*@(?:clock|clock_gettime|gettimeofday|QueryPerformanceCounter|\w+clock3nowEv)\(", re.M
)


@dataclass(frozen=True)
class Program:
    """What to compile. `cell` is the text of a notebook's cell, and `options` are such as -DN=4 and -Idir."""

    files: Sequence[Path] = ()
    options: Sequence[str] = ()
    cell: str | None = None


@dataclass(frozen=True)
class Build:
    """A compiled program. Its first `units` files were compiled, and the rest are their headers."""

    folder: Path
    options: list[str]
    files: list[SourceFile]
    units: int
    log: str = ""  # the compiler's warnings
    managed: Sequence[str] = ()  # the symbols of the __managed__ variables
    times_events: bool = False
    reads_host_clock: bool = False

    @property
    def executable(self) -> Path:
        """The path of the compiled host program."""
        return self.folder / _EXECUTABLE

    @cached_property
    def source(self) -> JoinedSource:
        """The program's own files as one text."""
        return JoinedSource(self.files)

    def ptx(self, unit: int, text: str, optimised: bool) -> str:
        """Return the PTX of a .cu file, optimised or else with markers. It is compiled when first needed.

        `text` is the joined source, or the debugger's form of that, which has the same lines.
        """
        path = self.folder / f"{_digest([unit, text, optimised])}.ptx"
        if not path.exists():
            with _scratch(self.folder) as scratch, _explained(self.files):
                compile_text = cache(partial(self._compile_device, unit, optimised, scratch))
                plain = partial(compile_text, text)
                compiled = plain() if optimised else compile_with_markers(device_markers(text), compile_text, plain)
                (scratch / "ptx").write_text(compiled.ptx, "utf-8")
                (scratch / "ptx").replace(path)
        return path.read_text("utf-8")

    def _compile_device(self, unit: int, optimised: bool, scratch: Path, text: str) -> Compiled:
        """Compile the device code of .cu file number `unit` to PTX, reading `text` in place of the program's files."""
        purpose = clang.FOR_COUNTS if optimised else clang.FOR_CHECKS
        flags = ["--cuda-device-only", *purpose, *_replacing(self.source, text, scratch)]
        try:
            ir, _ = _to_ir(self.files[unit], [*flags, *self.options], scratch)
        except Refused as refusal:
            raise Refused(self.source.renumber_log(str(refusal))) from None
        return Compiled(self.source.renumber_ptx(clang.to_ptx(ir, optimised)), {})


def build(program: Program) -> Build:
    """Return the program's build, from the cache if none of its files has changed. Raise KernelError if it fails."""
    for path in program.files:
        if path.suffix not in _LANGUAGES:
            raise KernelError("compile", f"{path} is no source file. Its name must end in {', '.join(_LANGUAGES)}.")
    units = [SourceFile.read(path) for path in program.files]
    for unit in units:
        if "\0" in unit.text:
            raise KernelError("compile", f"{unit.name} is not plain text. If it is in UTF-16, save it as UTF-8.")
    key = [_own_digest(), toolchain.target(), str(Path.cwd()), *program.options, program.cell, *map(asdict, units)]
    folder = toolchain.cache_folder() / "builds" / _digest(key)
    if found := _load(folder):
        folder.touch()
        return found
    folder.mkdir(parents=True, exist_ok=True)
    _delete_old_builds(folder.parent)
    options = list(program.options)
    if program.cell is not None:
        (folder / _CELL).write_text(program.cell, "utf-8", "replace")
        units.insert(0, SourceFile.read(folder / _CELL, name=""))
        options += ["-iquote", ".", f"-fmacro-prefix-map={folder / _CELL}={_CELL}"]
    with _scratch(folder) as scratch:
        return _compile(folder, units, options, scratch)


def _compile(folder: Path, units: list[SourceFile], options: list[str], scratch: Path) -> Build:
    """Compile and link in `scratch`, and move the results to `folder`. The record of the build goes last."""
    irs, logs, headers = [], [], []
    with _explained(units):
        for number, unit in enumerate(units):
            (scratch / "number").write_bytes(b"%d\0" % number)
            flags = [*_FOR_HOST, "-MMD", "-MF", str(scratch / "headers"), "-MT", "ir", *options]
            flags += _replacing(JoinedSource([unit]), unit.text, scratch) if _has_kernels(unit) else []
            if _has_kernels(unit):
                flags += "--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", str(scratch / "number")
            ir, log = _to_ir(unit, flags, scratch)
            irs.append(ir)
            logs.append(log)
            headers += _dependencies(scratch / "headers")
    own = {unit.path for unit in units}
    files = units + list({file.path: file for file in map(SourceFile.read, headers) if file.path not in own}.values())
    source, whole = JoinedSource(files), "".join(irs)
    facts = managed_variables(whole), "cudaEventElapsedTime" in whole, bool(_HOST_CLOCK.search(whole))
    made = Build(folder, options, files, len(units), source.renumber_log("".join(logs)), *facts)
    for stale in (folder / "build.json", *folder.glob("*.ptx")):
        stale.unlink(missing_ok=True)
    objects = [scratch / f"{number}.o" for number in range(len(units))]
    for number, unit in enumerate(units):
        if _has_kernels(unit):
            made.ptx(number, source.text, optimised=False)
        (scratch / "host.ll").write_text(instrument(irs[number], source), "utf-8")
        with _explained(files):
            flags = [*toolchain.host_flags("cc"), "-O1", "-fPIC", "-w", "-c", str(scratch / "host.ll")]
            toolchain.run_tool([toolchain.zig(), "clang", *flags, "-o", objects[number]])
    try:
        toolchain.link(objects, scratch / _EXECUTABLE, "c++" if _CXX_LIBRARY.search(whole) else "cc")
    except (Refused, Crashed) as refusal:
        raise link_error(str(refusal)) from None
    (scratch / _EXECUTABLE).replace(made.executable)
    (scratch / "record").write_text(json.dumps(asdict(made) | {"folder": None}), "utf-8")
    (scratch / "record").replace(folder / "build.json")
    return made


def _has_kernels(file: SourceFile) -> bool:
    """Return True for a .cu file, the only kind that may hold device code."""
    return file.path.endswith(".cu")


def _to_ir(unit: SourceFile, flags: list[str], scratch: Path) -> tuple[str, str]:
    """Compile a file to LLVM IR, and return that with the compiler's warnings."""
    language = _LANGUAGES[Path(unit.path).suffix]
    if language == "c":
        flags = [*toolchain.host_flags("cc"), *(flag for flag in flags if not flag.startswith("-std="))]
    else:
        flags = [*toolchain.host_flags("c++"), "-std=c++17", *_OWN_HEADERS, *flags]
    if language == "cuda":
        flags += _CUDA
    command = [toolchain.zig(), "clang", "-x", language, *flags, *clang.WARNINGS, "-fno-strict-aliasing"]
    log = toolchain.run_tool([*command, "-S", "-emit-llvm", _as_named(unit), "-o", scratch / "ir"])
    return (scratch / "ir").read_text("utf-8", "replace"), log


def _as_named(file: SourceFile) -> str:
    """Return the shortest path of a file, since the program sees it in __FILE__."""
    return file.name if Path(file.name).resolve() == Path(file.path) and file.name[0] != "-" else file.path


def _replacing(source: JoinedSource, text: str, scratch: Path) -> list[str]:
    """Return the flags that make clang read each file's part of `text` in place of the file."""
    flags = []
    for number, (path, part) in enumerate(source.split(text)):
        (scratch / f"part{number}").write_text(part, "utf-8")
        flags += ["-Xclang", "-remap-file", "-Xclang", f"{path};{scratch / f'part{number}'}"]
    return flags


def _dependencies(rule: Path) -> list[Path]:
    """Return the program's own files from the Makefile rule that clang wrote."""
    words = re.findall(r"(?:\\ |\S)+", rule.read_text("utf-8").replace("\\\n", " "))[1:]
    paths = [Path(re.sub(r"\\([ #])|\$(\$)", r"\1\2", word)).resolve() for word in words]
    return [path for path in paths if not path.is_relative_to(_HERE.resolve().parent)]


@contextmanager
def _explained(files: list[SourceFile]) -> Iterator[None]:
    """Turn a compiler's failure into a KernelError, which quotes one of `files` or a header of theirs."""
    try:
        yield
    except Crashed as crash:
        raise explain_crash(crash, "program") from None
    except Refused as refusal:
        ours = _HERE.resolve().parent, Path(toolchain.zig()).resolve().parent
        named = {Path(found["path"]).resolve() for found in LOG_PLACE.finditer(str(refusal))}
        named -= {Path(file.path) for file in files}
        headers = [path for path in sorted(named) if path.is_file() and not any(map(path.is_relative_to, ours))]
        raise compile_error(str(refusal), JoinedSource([*files, *map(SourceFile.read, headers)])) from None


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """Make a temporary folder inside `folder`, and delete it when the `with` block ends."""
    with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as name:
        yield Path(name)


def _load(folder: Path) -> Build | None:
    """Return the build in a folder, or None if it is missing, damaged or older than one of its headers."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        record = json.loads((folder / "build.json").read_text("utf-8"))
        files = [SourceFile(**file) for file in record["files"]]
        found = Build(**record | {"folder": folder, "files": files})
        if found.executable.exists() and all(SourceFile.read(file.path).digest == file.digest for file in files):
            return found
    return None


def _digest(value: object) -> str:
    """Return a short SHA-256 hash of a value's JSON, for use as a name in the cache."""
    return sha256(json.dumps(value).encode()).hexdigest()[:24]


@cache
def _own_digest() -> str:
    """Return a digest of the compiler, and of all our own files that a build depends on."""
    paths = [path for folder in (_HERE, HEADERS.parent) for path in sorted(folder.rglob("*.[hcp]*"))]
    texts = [path.read_bytes() for path in paths if path.suffix != ".pyc"]
    return sha256(b"".join([b"%d" % Path(toolchain.zig()).stat().st_size, *texts])).hexdigest()


def _delete_old_builds(builds: Path) -> None:
    """Delete all but the MOST_KEPT most recently used builds in the cache."""
    with suppress(OSError):  # another process may be doing the same
        for folder in sorted(builds.iterdir(), key=lambda folder: folder.stat().st_mtime)[:-MOST_KEPT]:
            shutil.rmtree(folder, ignore_errors=True)
