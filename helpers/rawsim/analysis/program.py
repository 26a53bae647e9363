"""A Program: one kernel, flattened and analysed, ready to be lowered."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from rawsim.analysis import rewrite
from rawsim.analysis.divergence import Divergence, find_divergence
from rawsim.analysis.flow import (
    BARRIERS,
    PAUSES,
    Block,
    Flow,
    build_flow,
    is_warp_operation,
    kept_registers,
    read_before_written,
)
from rawsim.analysis.inline import Inliner
from rawsim.analysis.marks import resolve_marks
from rawsim.analysis.origins import Origins
from rawsim.analysis.regions import Region, Regions, plain_name
from rawsim.analysis.short_addresses import shorten_shared_addresses
from rawsim.analysis.signals import releases
from rawsim.analysis.sites import Site, find_sites
from rawsim.analysis.subnormals import never_subnormal
from rawsim.analysis.unwritten import classify_loads
from rawsim.analysis.variables import readable
from rawsim.layout import SPACES
from rawsim.ptx.dwarf import CType, DebugInfo, Named
from rawsim.ptx.syntax import Function, Instruction, Module, Reg, Visible

# A last rewrite of the flat code, which is also given the regions.
Instrument = Callable[[list[Instruction], list[Region]], list[Instruction]]


@dataclass(frozen=True, eq=False)
class Program:
    """One kernel's instructions, and all that is known of them before a launch."""

    name: str
    parameters: list[Named]
    regions: list[Region]
    flow: Flow
    sites: list[Site]
    divergence: Divergence
    kept: dict[Block, list[Reg]]
    locals_size: int
    stores_pointers: bool
    passed: list[Region]  # where a caller leaves the arguments in the frame of a call
    for_counts: bool  # whether it comes from the optimised PTX that a GPU would run, and not from -G

    @cached_property
    def _by_step(self) -> dict[int, Site]:
        """Each Site, by the id() of its instruction."""
        return {id(site.step): site for site in self.sites}

    def site(self, step: Instruction) -> Site:
        """Return the numbered record by which findings refer to an access, a barrier or another checked instruction."""
        return self._by_step[id(step)]

    @cached_property
    def _readable(self) -> dict[int, tuple[Visible, ...]]:
        """The student's variables that surely hold a value at each instruction, by the instruction's id()."""
        return readable(self.flow, self.kept)

    def variables(self, site: Site) -> tuple[Visible, ...]:
        """Return the student's variables whose values a fault's report shows at this instruction."""
        return self._readable[id(site.step)] if site.step.visible else ()

    def registers_read(self, step: Instruction) -> list[Reg]:
        """Return the registers that an instruction reads, plus those of the variables that a report there shows."""
        shown = self._readable[id(step)] if step.visible else ()
        return step.reads() + [each.value for each in shown if isinstance(each.value, Reg)]

    def spaces(self, site: Site) -> set[str]:
        """Return the memory spaces, such as "global" and "shared", that a load, store or atomic may reach."""
        assert site.origin is not None
        if named := SPACES.keys() & site.step.mods if self.for_counts else None:
            return named
        return set(SPACES) if site.origin.loose else {self.regions[number].space for number in site.origin.regions}

    @cached_property
    def local_units(self) -> list[int]:
        """For each region, the bytes of the widest access that may reach it.

        The lanes' copies of a local are interleaved in such units.
        """
        anywhere = max((site.width for site in self.sites if site.origin and site.origin.loose), default=1)
        units = [anywhere] * len(self.regions)
        for site in self.sites:
            for number in site.origin.regions if site.origin else ():
                units[number] = max(units[number], site.width)
        return units

    @cached_property
    def _ops(self) -> set[str]:
        """The opcodes of all the kernel's sites."""
        return {site.step.op for site in self.sites}

    @cached_property
    def maybe_unset(self) -> set[Reg]:
        """The registers that may be read before they are written."""
        return read_before_written(self.flow)

    @cached_property
    def never_subnormal(self) -> set[Reg]:
        """The registers that never hold a subnormal float."""
        return never_subnormal([step for block in self.flow.blocks for step in block.code])

    @cached_property
    def printing_lines(self) -> set[int]:
        """The source lines that call printf."""
        return {line for site in self.sites if site.step.mods == ("vprintf",) for line in site.step.lines[:1]}

    @cached_property
    def has_calls(self) -> bool:
        """Whether the kernel calls a device function that is not inlined."""
        return "call" in self._ops

    @cached_property
    def has_loops(self) -> bool:
        """Whether the kernel has a loop, or a call that is not inlined and so may recurse."""
        return bool(self.flow.back_edges) or self.has_calls

    @cached_property
    def has_warp_operations(self) -> bool:
        """Whether the kernel calls a warp function, such as a shuffle or a vote, or __syncwarp()."""
        return any(is_warp_operation(site.step) for site in self.sites)

    @cached_property
    def has_syncwarps(self) -> bool:
        """Whether the kernel calls __syncwarp()."""
        return any(is_warp_operation(site.step) and site.step.op in BARRIERS for site in self.sites)

    @cached_property
    def has_pauses(self) -> bool:
        """Whether lanes are ever suspended: at a barrier, a warp function, a poll, or a call that is not inlined."""
        return bool(self.kept)

    @cached_property
    def has_fences(self) -> bool:
        """Whether the kernel has a memory fence, or an access with release semantics."""
        return any(releases(step) for block in self.flow.blocks for step in block.code)

    @cached_property
    def has_shuffles(self) -> bool:
        """Whether the kernel has a warp shuffle."""
        return "shfl" in self._ops

    @cached_property
    def yields(self) -> bool:
        """Whether a thread may poll a flag, and so has to give way to others."""
        return "yield" in self._ops

    @cached_property
    def threads_wait(self) -> bool:
        """Whether a thread ever waits for others. If not, each simply runs to its end."""
        return bool(self._ops & PAUSES - {"call"})

    @cached_property
    def has_loose_pointers(self) -> bool:
        """Whether the kernel accesses memory through a pointer that cannot be traced to its arrays at compile time."""
        return any(site.origin and site.origin.loose for site in self.sites)

    @cached_property
    def kept_registers(self) -> list[Reg]:
        """The registers that a thread must save across some barrier, warp function, yield or call."""
        return list(dict.fromkeys(register for kept in self.kept.values() for register in kept))

    @cached_property
    def frame_size(self) -> int:
        """About the bytes that one thread needs for each call, which limit how deep calls may go."""
        return 2 * self.locals_size + 8 * (1 + len(self.kept_registers))

    def shadow_granularity(self, aliased: bool, watched: bool = False) -> list[int]:
        """Return how many bytes the race checker tracks as one element: for each region, and last for any other array.

        That is the narrowest store to the region, or 0 if there is none and so no race. When two arguments share
        memory, a store through one is a store to all. A launch that is `watched` may race with another stream, so a
        global array that it only reads gets the narrowest read.
        """
        stores = [site for site in self.sites if site.writes and site.origin]
        spaces = [region.space for region in self.regions] + ["global"]
        granularities = [
            min((site.width for site in stores if site.may_touch(number)), default=0) * (space in ("global", "shared"))
            for number, space in enumerate(spaces)
        ]
        for number, space in enumerate(spaces):
            if watched and space == "global" and not granularities[number]:
                granularities[number] = min((site.width for site in self.sites if site.may_touch(number)), default=0)
        common = min(
            (
                granularity
                for granularity, space in zip(granularities, spaces, strict=True)
                if granularity and space == "global"
            ),
            default=0,
        )
        return [
            common if aliased and space == "global" else granularity
            for granularity, space in zip(granularities, spaces, strict=True)
        ]


def analyse(
    module: Module,
    debug: DebugInfo,
    kernel: Function,
    source: str,
    for_counts: bool = False,
    instrument: Instrument | None = None,
) -> Program:
    """Inline one kernel's device functions, and return it as a Program: its control flow, arrays and accesses."""
    parameters = _parameters(kernel, debug)
    regions = Regions(module, debug, parameters)
    inliner = Inliner(module, kernel, regions, debug)
    if for_counts:
        code = shorten_shared_addresses(inliner.code, regions.all)
    else:
        code = resolve_marks(rewrite.widen_addresses(inliner.code), regions.all, source)
        code = rewrite.watch_unset_variables(rewrite.pointers_in_registers(code, regions.all), inliner.own_registers)
    code = rewrite.yield_when_polling(rewrite.forward_constants(code, keep_places=for_counts))
    if not for_counts:
        code = rewrite.split_local_vectors(code, regions.all)
    flow = build_flow(instrument(code, regions.all) if instrument else code)
    code = [step for block in flow.blocks for step in block.code]
    origins = Origins(code, regions.all)
    stored = [value for step in code if step.op in ("st", "atom") for value in step.ins[1:]]
    return Program(
        plain_name(kernel.name),
        parameters,
        regions.all,
        flow,
        classify_loads(find_sites(flow, regions.all, origins), flow, regions.all),
        find_divergence(flow),
        kept_registers(flow),
        regions.frame_size,
        any(origins.of(value).regions for value in stored),
        [regions.all[slot.region] for slot in inliner.slots.values()],
        for_counts,
    )


def _parameters(kernel: Function, debug: DebugInfo) -> list[Named]:
    """Return the kernel's parameters. Any that the debug information leaves out are taken as bytes."""
    known = debug.parameters.get(kernel.name, [])
    if [parameter.type.size for parameter in known] != [variable.size for variable in kernel.parameters]:
        known = [Named("", CType("?", "struct" if v.array else "unknown", v.size)) for v in kernel.parameters]
    return [Named(parameter.name or f"parameter {n}", parameter.type) for n, parameter in enumerate(known, 1)]
