"""Decide, for each load, how many of an element's readers shadow memory must keep. See races.py."""

from collections.abc import Iterable
from functools import cached_property

from rawsim import layout
from rawsim.analysis import signals
from rawsim.analysis.flow import BARRIERS, Block, is_block_barrier, is_warp_operation, reachable
from rawsim.analysis.origins import Origin
from rawsim.analysis.program import Program
from rawsim.analysis.rewrite import is_copy, written_once
from rawsim.analysis.sites import ACCESSES, Site
from rawsim.checkers.races import signals_table
from rawsim.ptx.syntax import Instruction


def _ends_in_barrier(block: Block) -> bool:
    """Return True if a basic block's last instruction is __syncthreads() or one of its kin."""
    return block.pauses and is_block_barrier(block.code[-1])


def _neighbours(block: Block) -> list[Block]:
    """Return a basic block's predecessors and successors that no barrier separates from it."""
    before = [each for each in block.predecessors if not _ends_in_barrier(each)]
    return before if _ends_in_barrier(block) else before + block.successors


class ReadRules:
    """What lies between the same two barriers as each block. `aliased` says whether two arguments share memory."""

    def __init__(self, program: Program, aliased: bool) -> None:
        """Group the basic blocks that no barrier separates, and note which arrays each group writes."""
        self._program, self._aliased = program, aliased
        self._atomic_loads = {site.origin for site in program.sites if site.atomic and not site.writes and site.origin}
        self._stores: dict[Block, frozenset[Origin]] = {}
        self._interleaved: set[Block] = set()
        for block in program.flow.blocks:
            if block not in self._stores:
                self._add(set(program.flow.blocks) if program.has_calls else reachable([block], _neighbours))

    def _add(self, blocks: set[Block]) -> None:
        """Record which arrays these basic blocks write, and whether they have a poll, fence or partial __syncwarp()."""
        steps = [step for block in blocks for step in block.code]
        sites = (self._program.site(step) for step in steps if step.op in ACCESSES)
        self._stores |= dict.fromkeys(blocks, frozenset(site.origin for site in sites if site.writes and site.origin))
        if any(map(self._orders_some_threads, steps)):
            self._interleaved |= blocks

    def _orders_some_threads(self, step: Instruction) -> bool:
        """Return True for a poll, a fence, or a __syncwarp() that may leave some lanes out."""
        if step.op in BARRIERS and is_warp_operation(step):
            mask = step.ins[-1]
            while (copy := self._made.get(mask)) and is_copy(copy) and copy.ins[0] is not step.ins[-1]:
                mask = copy.ins[0]
            return mask not in (-1, 0xFFFFFFFF)
        return step.op == "yield" or signals.releases(step)

    @cached_property
    def _made(self) -> dict[object, Instruction]:
        """The instruction that writes each register that is written only once."""
        return dict(written_once([step for block in self._program.flow.blocks for step in block.code]).items())

    def _reaches(self, site: Site, others: Iterable[Origin]) -> bool:
        """Return True if an access may reach the same array as any of the pointers `others`."""
        assert site.origin is not None
        if self._aliased:
            return any(signals.may_alias(site.origin, each, self._program.regions) for each in others)
        return any(signals.may_overlap(site.origin, each) for each in others)

    def flags(self, site: Site, block: Block) -> int:
        """Return the flag for how many readers of an element shadow memory must keep at this access.

        It is layout.KEEPS_EVERY_READ, layout.KEEPS_SECOND_READ, or 0 if one reader is enough. It is
        layout.KEEPS_NO_READ for a shared array that nothing writes between the same two barriers. That load can race
        only once threads have met at different barriers, so the quick checks pass it over until there is a fault.
        """
        fenced = self._program.has_fences and "global" in self._program.spaces(site)
        if block in self._interleaved or fenced or self._reaches(site, self._atomic_loads):
            return layout.KEEPS_EVERY_READ
        if self._reaches(site, self._stores[block]):
            return layout.KEEPS_SECOND_READ
        return layout.KEEPS_NO_READ if self._program.spaces(site) == {"shared"} else 0

    @cached_property
    def _signals(self) -> list[int]:
        """Each site's flags from `signals_table`, which say how an atomic there synchronises threads."""
        return list(signals_table(self._program).tolist())

    def is_plain_atomic(self, site: Site) -> bool:
        """Return True if an atomic update may take the fast race check: no thread synchronises through it.

        The kernel must also have no fence, poll or block-scope atomic.
        """
        if self._program.has_fences or self._program.yields or not (site.reads and site.writes):
            return False
        return not self._signals[site.number] & layout.WAITS and not any(s & layout.BLOCK_SCOPE for s in self._signals)
