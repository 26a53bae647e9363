"""Find the region of an address that could not be traced to one beforehand."""

from rawsim import layout
from rawsim.ir import Code, Value
from rawsim.layout import UNKNOWN, Memory, View, routine, setup, state


@routine
def locate(code: Code, address: Value) -> None:
    """Emit the routine that returns the number of the array or variable that a device address is for, or UNKNOWN.

    Of two views of one array, the one that holds it wins.
    """
    views, regions, tag = state(code).views, setup(code).regions, address >> layout.WINDOW_BITS
    own = (tag & (1 << layout.DEPTH_SHIFT - layout.WINDOW_BITS) - 1) - 1
    with code.when(tag < layout.FIRST_ALLOCATION_TAG):
        with code.when(own < regions), code.when(View.at(views, own).memory.ne(0)):
            base = Memory.at(View.at(views, own).memory).base
            code.give((base >> layout.WINDOW_BITS).eq(own + 1).choose(own, UNKNOWN))
        code.give(UNKNOWN)
    nearest = code.variable(UNKNOWN)
    with code.count(0, regions) as region:
        view = View.at(views, region)
        with code.when(view.memory.ne(0)):
            base = Memory.at(view.memory).base
            with code.when((base >> layout.WINDOW_BITS).eq(tag)):
                with code.when(address - base - view.start < view.size):
                    code.give(region)
                with code.when(nearest.get().eq(UNKNOWN)):
                    nearest.set(region)
    code.give(nearest.get())
