"""Hold a launch to the limits of real GPUs that the simulator itself does not have."""

from typing import TYPE_CHECKING

from rawsim.device import gpus
from rawsim.device.attributes import GPU
from rawsim.device.occupancy import occupancy
from rawsim.errors import KernelError
from rawsim.frontend.compiled import Resources
from rawsim.wording import line_name

if TYPE_CHECKING:
    from rawsim.analysis.program import Program

_ALWAYS_FIT = gpus.REGISTERS // 256  # threads in a block, since none can have more than 255 registers
_SHORT = 200  # instructions
_WARP_REDUCTIONS_SINCE = 80


def may_lack_registers(program: "Program", threads: int) -> bool:
    """Return True if a block of `threads` might need more registers than an SM has, so that they must be counted.

    To count them takes longer than all else in a first launch. Even 1,024 threads get 64 registers each. A short kernel
    with no loop to unroll, which loads too little to fill half of them, stays below that.
    """
    short = not program.has_loops and sum(len(block.code) for block in program.flow.blocks) <= _SHORT
    small = short and sum(site.width for site in program.sites if site.reads) <= 32 * 4
    return threads > _ALWAYS_FIT and not small


def require_registers(name: str, threads: int, resources: Resources | None) -> None:
    """Raise if a block needs more registers than a GPU has for it."""
    if resources and not occupancy(GPU, threads, resources.registers, 0).blocks:
        raise too_large(GPU, name, threads, resources.registers, 0)


def too_large(gpu: gpus.Gpu, name: str, threads: int, registers: int | None, shared: int) -> KernelError:
    """Return the error for a block that needs more registers or shared memory than an SM of `gpu` has."""
    if occupancy(gpu, threads, registers, shared).limit == "registers":
        need = f"{threads:,} threads with {registers} registers each, and an SM has {gpus.REGISTERS:,}"
        fix = f"Use smaller blocks, or put __launch_bounds__({threads}) before the kernel's name."
    else:
        need = f"{shared:,} bytes of shared memory, and an SM has {gpu.shared:,}"
        fix = "Use less shared memory, or profile for another gpu."
    return KernelError("launch", f"Bad launch: the {gpu.name} would refuse it. A block of {name} needs {need}.\n{fix}")


def instruction_notes(program: "Program", source: str) -> list[str]:
    """Return a note if the kernel has an instruction that only newer GPUs have."""
    step = next((site.step for site in program.sites if site.step.op == "redux"), None)
    if step is None:
        return []
    refusing = [gpu for gpu in gpus.GPUS.values() if gpu.architecture < _WARP_REDUCTIONS_SINCE]
    return [
        f"Note: on {line_name(source, step.line)}, {program.name} uses __reduce_{step.mods[1]}_sync, which needs "
        f"compute capability 8.0. It runs here, but {_would_refuse(refusing)}. A loop of shuffles works on every GPU."
    ]


def shared_memory_notes(name: str, size: int) -> list[str]:
    """Return a note if some GPUs have less shared memory for a block than `size` bytes."""
    refusing = [gpu for gpu in gpus.GPUS.values() if not occupancy(gpu, 1, None, size).blocks]
    if not refusing:
        return []
    return [
        f"Note: a block of {name} takes {size:,} bytes of shared memory. It runs here, but {_would_refuse(refusing)}. "
        f"The {GPU.name} allows {GPU.shared:,}."
    ]


def _would_refuse(refusing: list[gpus.Gpu]) -> str:
    """Return words for which GPUs refuse a kernel: "the T4 would refuse it (the A100 and H100 would not)"."""

    def listed(names: list[str]) -> str:
        """Join names as "A, B and C"."""
        return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

    others = [name for name, gpu in gpus.GPUS.items() if gpu not in refusing]
    text = f"the {listed([gpu.name for gpu in refusing])} would refuse it"
    return f"{text} (the {listed(others)} would not)" if others else text
