"""Put into words why a program does not compile or link, and refuse by name what the simulator does not have."""

import difflib
import re
from pathlib import Path

from rawsim.errors import KernelError, Unsupported
from rawsim.frontend.compiled import SOURCE_NAME
from rawsim.frontend.diagnostics import left_out_feature, unsupported_error
from rawsim.programs.source import JoinedSource
from rawsim.wording import paragraphs, plural, quote

_MOST_NOTES = 3
_MESSAGE = re.compile(r"^(?:(.*?):(\d+):\d+: )?(?:fatal )?(error|note): (.*?)(?: \[-W.*\])?$", re.M)
# By a pattern for a missing header or an undeclared name: what it belongs to.
_LEFT_OUT = {
    r"thrust\b.*": "Thrust",
    r"cub/.*|cub": "CUB",
    r"cublas.*": "cuBLAS",
    r"cufft.*": "cuFFT",
    r"curand.*": "cuRAND",
    r"cusparse.*": "cuSPARSE",
    r"cusolver.*": "cuSOLVER",
    r"cudnn.*": "cuDNN",
    r"nccl.*": "NCCL",
    r"npp.*": "NPP",
    r"nvrtc.*": "NVRTC in a program",
    r"nvtx.*|nvToolsExt.*": "NVTX",
    r"(cutlass|cute)/.*": "CUTLASS",
    r"cuda/.*": "libcu++, the headers in <cuda/...>",
    r"(torch|ATen)/.*": "PyTorch",
    r"omp\.h": "OpenMP",
    r"mpi\.h": "MPI",
    r"(GL|GLUT|OpenGL)/.*|cuda_gl_interop\.h|cudaGraphics.*": "OpenGL",
    r"CU(device|context|module|result|function|deviceptr)|cu(Init|Ctx\w+|Device\w+|Module\w+)": "CUDA's driver API",
    r"texture|cuda\w*(Texture|Surface|Array|Channel|ResourceDesc|Extent|Pitched)\w*": "textures and surfaces",
    r"cudaGraph(Add|Create|Get|Clone)\w*|cuda\w+NodeParams": "graphs that are built node by node. Capture a stream",
    r"cudaLaunchCooperativeKernel": "cooperative launches",
    r"cuda\w*(Peer|Ipc)\w*": "several GPUs or processes",
}
_MISSING = re.compile(r"'(.*?)' file not found|(?:undeclared identifier|unknown type name|template named) '(\w+)'")


def compile_error(log: str, source: JoinedSource) -> KernelError:
    """Return the error for the first message of clang's log, with its line and the notes that follow it."""
    messages = _MESSAGE.findall(source.renumber_log(log))
    errors = [number for number, (_, _, level, _) in enumerate(messages) if level == "error"]
    if not errors:
        return KernelError("compile", f"The program does not compile:\n\n{log.strip()}")
    first = messages[errors[0] : errors[1] if len(errors) > 1 else None]
    text = first[0][3]
    line = next((int(number) for file, number, _, _ in first if file == SOURCE_NAME), None)
    missing = _MISSING.search(text)
    name = (missing[1] or missing[2]) if missing else ""
    feature = next((feature for pattern, feature in _LEFT_OUT.items() if re.fullmatch(pattern, name)), None)
    if feature := feature or left_out_feature(text):
        return unsupported_error(Unsupported(feature, line), source.text)
    if missing and missing[1]:
        advice = ["If the header is in another folder, name that folder with -I."]
    elif re.fullmatch(r"cuda[A-Z]\w+", name):
        advice = [_about_runtime_name(name)]
    else:
        advice = [f"Note: {note}." for _, _, _, note in first[1 : 1 + _MOST_NOTES]]
    if len(errors) > 1:
        advice.append(f"The compiler reports {plural(len(errors) - 1, 'more error')}, which may follow from this one.")
    headline = f"The program does not compile: {text.partition('; did you mean')[0] if name[:4] == 'cuda' else text}"
    headline += "" if headline.endswith("?") else "."
    return KernelError("compile", paragraphs(headline, quote(source.text, line), "\n".join(advice)), line)


def _about_runtime_name(name: str) -> str:
    """Return advice on an undeclared name that looks like one of CUDA's: a slip of the keys, or one that we lack."""
    headers = (Path(__file__).parent / "include" / "rawsim").glob("*.h")
    known = {each.lower(): each for path in headers for each in re.findall(r"\bcuda[A-Z]\w+", path.read_text("utf-8"))}
    close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.9)
    meant = f" Did you mean {known[close[0]]}?" if close else ""
    return f"The simulator has the common part of CUDA's runtime, and {name} is not in it.{meant}"


def link_error(log: str) -> KernelError:
    """Return the error for a linker's log."""
    found = re.search(r"(undefined|duplicate) symbol(?: definition)?: (.*)", log)
    if not found:
        return KernelError("compile", f"The program does not link:\n\n{log.strip()[-2000:]}")
    name = found[2].replace("__device_stub__", "")
    if found[1] == "duplicate":
        problem = f"two files define {name}. Keep one definition, and only declare it elsewhere."
    elif name in ("main", "_main", "WinMain"):
        problem = "it has no main(). A whole program starts there. For a kernel alone, use RawKernel."
    else:
        problem = f"{name} is declared, and none of its files defines it. Name every source file of the program."
    return KernelError("compile", f"The program does not link: {problem}")
