"""Release a block's threads from a barrier."""

from rawsim.checkers.barriers import check_arrivals
from rawsim.checkers.happens_before import meet_in_block
from rawsim.ir import Code
from rawsim.layout import FINISHED, TICK, UNKNOWN, routine, setup, state, thread_at


def next_epoch(code: Code) -> None:
    now = state(code)
    meet_in_block(code)
    now.epoch += 1
    now.now += TICK
    now.epoch_start = now.now


@routine
def release_block(code: Code) -> None:
    """Every thread has had its turn. Returns 0 once they have all finished."""
    now, run = state(code), setup(code)
    first, votes, voters = code.variable(UNKNOWN), code.variable(0), code.variable(0)
    with code.count(0, run.threads) as number:
        thread = thread_at(code, number)
        with code.when(thread.wake.ne(FINISHED)):
            with code.when(thread.wake.ne(now.epoch + 1)):
                code.give(1)  # it is polling a flag, or waits for a lane that is
            first.set(first.get().intrinsic("umin", number))
            votes.add(thread.value & 1)
            voters.add(1)
    with code.when(voters.get().eq(0)):
        code.give(0)
    # An optimiser may join a store before an early return with one behind the barrier, which looks like a way round.
    with code.when(run.for_counts.eq(0)):
        check_arrivals(code, thread_at(code, first.get()))
    now.votes, now.voters = votes.get(), voters.get()
    next_epoch(code)
    code.give(1)
