"""Decide how each load is checked for unwritten bytes.

A load that feeds arithmetic needs all its bytes written. One that may drop some, by a mask or as a vector, needs only
its first. A struct's copy needs none, since it may hold padding or members not yet set. Its marks go with it instead,
so the finding comes when such a member is used.
"""

from collections.abc import Iterator
from dataclasses import replace

from rawsim.analysis.flow import Flow
from rawsim.analysis.regions import Region
from rawsim.analysis.rewrite import final_uses, is_copy, users
from rawsim.analysis.sites import Site
from rawsim.ptx.dwarf import CType
from rawsim.ptx.syntax import BITS, HALF_BITS, Instruction, Operand, Reg

_ARITHMETIC = {"add", "sub", "mul", "mad", "fma", "div", "rem", "min", "max", "neg", "abs", "setp"}


def classify_loads(sites: list[Site], flow: Flow, regions: list[Region]) -> list[Site]:
    """Decide how strictly each load is checked for unwritten bytes, and return the sites with that filled in.

    The fields are `may_read_unset`, `reads_whole`, `keeps_marks` and `copies`.
    """
    uses = users([step for block in flow.blocks for step in block.code])
    by_step = {id(site.step): site for site in sites}
    for site in (site for site in sites if site.step.op == "ld"):
        ends = final_uses(site.step, uses)
        stores = [by_step[id(end)] for end in ends if end.op == "st"]
        moved = site.sets_a_bit_field or all(end.op in ("st", "shfl") for end in ends)
        lenient = moved and _holds_structs(site, regions) and not _is_one_member(site, stores, regions)
        lenient = lenient or _is_broadcast(site, uses, regions)
        whole = not lenient and len(site.step.outs) == 1 and all(_needs_all(site, end, regions) for end in ends)
        by_step[id(site.step)] = replace(site, may_read_unset=lenient, reads_whole=whole)
    for store, sources in list(_copies(flow, by_step, regions)):
        by_step[id(store.step)] = replace(store, copies=sources)
        for number, _ in filter(None, sources):
            by_step[id(sites[number].step)] = replace(by_step[id(sites[number].step)], keeps_marks=True)
    return [by_step[id(site.step)] for site in sites]


def _copies(
    flow: Flow, by_step: dict[int, Site], regions: list[Region]
) -> Iterator[tuple[Site, tuple[tuple[int, int] | None, ...]]]:
    """Yield each store of possibly unwritten bytes that its basic block loaded, with the load behind each value."""
    for block in flow.blocks:
        loaded: dict[Operand, tuple[Site, int] | None] = {}
        for step in block.code:
            site = by_step.get(id(step))
            if site and step.op == "st":
                sources = [loaded.get(value) for value in step.ins[1:]]
                kept = [(s[0].number, s[1]) if s and _carries(s[0], site, regions) else None for s in sources]
                if any(kept):
                    yield site, tuple(kept)
            for lane, register in enumerate(step.outs):
                if site and step.op == "ld" and not site.reads_whole:
                    loaded[register] = site, lane
                elif isinstance(register, Reg):
                    loaded[register] = loaded.get(step.ins[0]) if is_copy(step) else None


def _carries(load: Site, store: Site, regions: list[Region]) -> bool:
    """Return True if a store should inherit which bytes are unwritten from the load that it copies.

    Padding that goes into plain words counts as written.
    """
    same_width = BITS[load.step.type] == BITS[store.step.type]
    return same_width and (_holds_structs(store, regions) or not _holds_structs(load, regions))


def _items(site: Site, regions: list[Region]) -> list[CType | None]:
    """Return the type of an element of each array that an access may reach, or None where that is unknown."""
    assert site.origin is not None
    return [None] if site.origin.loose else [regions[number].item for number in site.origin.regions]


def _is_number(item: CType | None) -> bool:
    """Return True for a type that is no struct. A __half is one only in name."""
    return item is not None and (item.kind != "struct" or {leaf.name for leaf in item.leaves()} == {HALF_BITS})


def _is_one_number(site: Site, regions: list[Region]) -> bool:
    """Return True if an access takes just one element of an array of numbers, other than raw bytes."""
    return all(item and _is_number(item) and item.size == site.width > 1 for item in _items(site, regions))


def _holds_structs(site: Site, regions: list[Region]) -> bool:
    """Return True if an access may reach a struct. A local region with no type is a temporary, or an argument."""
    assert site.origin is not None
    reached = [regions[number] for number in site.origin.regions]
    return site.origin.loose or any(
        not _is_number(region.item) if region.item else region.space == "local" or site.width > 8 for region in reached
    )


def _is_one_member(load: Site, stores: list[Site], regions: list[Region]) -> bool:
    """Return True for `out[i] = p.x`, where `out` is an array of numbers and `p` is not known to have padding."""
    items = _items(load, regions)
    solid = all(not item or sum(leaf.size for leaf in item.leaves()) == item.size for item in items)
    outputs = all(
        store.origin
        and _is_one_number(store, regions)
        and all(regions[n].space == "global" for n in store.origin.regions)
        for store in stores
    )
    return solid and bool(stores) and outputs


def _is_broadcast(load: Site, uses: dict[Reg, list[Instruction]], regions: list[Region]) -> bool:
    """Return True if a local variable only goes to shuffles, which need it set only in the lanes they read."""
    assert load.origin is not None
    ends = final_uses(load.step, uses, ("cvt", "and", "setp", "selp", "not"))  # as a bool or a short is widened
    local = not load.origin.loose and all(regions[number].space == "local" for number in load.origin.regions)
    return local and bool(ends) and all(end.op == "shfl" for end in ends)


def _needs_all(load: Site, user: Instruction, regions: list[Region]) -> bool:
    """Return True if `user` depends on every byte that a load gives it."""
    if user.op == "cvt":
        return user.type[0] == "f" or all(BITS[mod] >= 8 * load.width for mod in user.mods if mod in BITS)
    return user.op in _ARITHMETIC or (user.op == "st" and _is_one_number(load, regions))
