"""Keep each access to global and shared memory, for trace(). A traced launch has no inline accesses."""

from rawsim.analysis.program import Program
from rawsim.checkers.hooks import Build, CalledAccess, Hooks
from rawsim.ir import Code, Fields, Value
from rawsim.layout import SPACES, setup, state

MAX_TRACED = 1 << 22
TRACED_WORDS = 5  # block, thread, site, region, address


class Tracing(Hooks):
    """The hooks that keep each access."""

    @staticmethod
    def wanted(program: Program, build: Build) -> bool:
        """Return False: tracing adds code only to the checking routine that all kernels share, and none to a kernel."""
        return False  # it has only the hooks that all kernels share

    @staticmethod
    def called_access(code: Code, access: CalledAccess) -> None:
        """Emit code that adds an access to the trace, if it is to global or shared memory."""
        with code.when(access.memory.space <= SPACES["shared"]):
            _keep(code, access.thread, access.site, access.region, access.address)

    @staticmethod
    def refused_access(code: Code, thread: Fields, site: Value, region: Value, address: Value) -> None:
        """Emit code that adds an out-of-bounds or otherwise refused access to the trace."""
        _keep(code, thread, site, region, address)


def _keep(code: Code, thread: Fields, site: Value, region: Value, address: Value) -> None:
    """Emit code that appends an access's block, thread, site, region and address to the trace, if one is on."""
    now = state(code)
    with code.when(setup(code).traced.ne(0)):
        with code.when(now.traced_count < MAX_TRACED):
            entry = setup(code).traced + now.traced_count * (8 * TRACED_WORDS)
            for index, word in enumerate((now.block, thread.number, site, region, address)):
                code.store(entry + 8 * index, word)
        now.traced_count += 1
