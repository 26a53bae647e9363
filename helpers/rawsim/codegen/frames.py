"""A warp's stack. Its head has the scalars of the lanes that stop or go on, and a frame for each call follows:

the local variables                  see layout.local_place
the marks of their unwritten bytes   laid out alike
the saved registers                  a row each, with a word for every lane
where each lane resumes              one such row
the scalars of lanes that are apart  a row each; see scheduler/groups.py
"""

from rawsim import layout
from rawsim.analysis.program import Program
from rawsim.layout import LANE_WORDS, WARP
from rawsim.ptx.syntax import Reg

STACK_LIMIT = 1 << 19  # bytes a thread, as on a GPU


def max_depth(program: Program) -> int:
    """Return how many nested calls of functions that are not inlined fit in a thread's stack."""
    return max(1, min(layout.MAX_DEPTH - 1, STACK_LIMIT // program.frame_size))


class FrameLayout:
    """The room that one build of a kernel needs. It grows while the kernel is lowered."""

    def __init__(self, program: Program) -> None:
        """Start the layout of a warp's stack frame with the kernel's local variables, and no saved registers."""
        self._program = program
        self._slots: dict[Reg, int] = {}
        self.marks = WARP * program.locals_size
        self.scalars = 0  # the most that any pause keeps
        self.registers_size = 0  # bytes outside the stacks; see lane_registers.py

    def slot(self, register: Reg) -> int:
        """Return the offset in a warp's stack frame at which a register is saved, and reserve one if it has none."""
        return self._slots.setdefault(register, self.resume_slot)

    @property
    def resume_slot(self) -> int:
        """The offset in a warp's stack frame of the array that says where each suspended lane resumes."""
        return 2 * self.marks + LANE_WORDS * len(self._slots)

    @property
    def head_size(self) -> int:
        """The bytes at the start of a warp's stack, which hold uniform values while lanes are suspended or resumed."""
        return LANE_WORDS * (self.scalars // WARP + 1)

    @property
    def frame_size(self) -> int:
        """The bytes of a warp's stack frame for one call: locals, their marks, saved registers and where to resume."""
        return self.resume_slot + LANE_WORDS * (1 + self.scalars)

    @property
    def stack_size(self) -> int:
        """The bytes of one warp's stack, with room for the deepest calls that are allowed."""
        return self.head_size + self.frame_size * (max_depth(self._program) + 2 if self._program.has_calls else 1)
