"""Keep what printf was given, for Python to format after the launch."""

import ctypes

from rawsim.checkers.locate import locate
from rawsim.ir import Code, Value
from rawsim.layout import DEPTH_SHIFT, SPACES, UNKNOWN, WARP, Memory, Thread, View, local_place, routine, setup, state

MAX_PRINTED = 10_000  # calls a launch
ARGUMENT_BYTES = 256  # printf takes at most 32 values
ENTRY_SIZE = 8 + ARGUMENT_BYTES
PRINTED = (ctypes.c_char * (MAX_PRINTED * ENTRY_SIZE))()


@routine
def keep_printf(code: Code, template: Value, values: Value, who: Value) -> None:
    """Emit the routine that saves a printf's format address and a copy of its arguments, for Python to print later."""
    now, thread = state(code), Thread.at(who)
    entry = now.printed * ENTRY_SIZE + code.address_of(PRINTED)
    now.printed += 1
    with code.when(now.printed > MAX_PRINTED):
        code.give()
    code.store(entry, template)
    code.fill(entry + 8, 0, ARGUMENT_BYTES)
    region = locate(code, values)
    with code.when(region.ne(UNKNOWN)):
        view, depth = View.at(now.views, region), values >> DEPTH_SHIFT
        memory = Memory.at(view.memory)
        offset, end = values - memory.base - (depth << DEPTH_SHIFT), view.start + view.size
        with code.when(memory.space.eq(SPACES["local"]) & (offset < end) & (depth <= thread.depth)):
            frame = thread.frames + depth * setup(code).frame_size
            with code.count(0, (end - offset).intrinsic("umin", code.value(ARGUMENT_BYTES))) as byte:
                code.copy(entry + 8 + byte, frame + local_place(offset + byte, memory.unit, thread.number % WARP), 1)
