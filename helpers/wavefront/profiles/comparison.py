"""Several profiles side by side, and on one roofline."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape

from rawsim import Profile
from rawsim.profiler.results import duration
from wavefront.errors import InputError
from wavefront.figures.style import Picture
from wavefront.profiles import advice, page
from wavefront.profiles.outputs import differing
from wavefront.profiles.page import CELL, HEAD, ROW, TABLE, ProfileView
from wavefront.profiles.roofline import can_draw, draw_roofline

_ROWS: dict[str, Callable[[ProfileView], str]] = {
    "measured": lambda p: f"{duration(p.measured.seconds)} on the {p.measured.device}" if p.measured else "",
    "launches": lambda p: f"{sum(kernel.launches for kernel in p.kernels.values()):,}",
    "requests to global memory": lambda p: f"{p.requests:,}",
    "sectors": lambda p: f"{p.sectors:,}",
    "requests to shared memory": lambda p: page.blank_if_zero(p.shared_requests),
    "passes": lambda p: page.blank_if_zero(p.shared_passes),
    "warp instructions": lambda p: f"{p.instructions:,}",
    "lanes at work, of 32": lambda p: f"{p.active_lanes:.1f}",
    "registers": lambda p: str(p.registers or ""),
    "occupancy": lambda p: f"{p.occupancy:.0%}" if p.occupancy else "",
}


@dataclass(frozen=True, repr=False)
class Comparison:
    """Profiles that show themselves side by side."""

    names: Sequence[str]
    profiles: Sequence[ProfileView]
    scratch: tuple[str, ...] = ()

    def _differing(self, other: ProfileView) -> list[str]:
        """Return the names of the outputs in which `other` differs from the first profile, as far as is known."""
        first = self.profiles[0]
        if first.outputs is None or other.outputs is None:
            return []
        kernels = [*first.kernels.values(), *other.kernels.values()]
        loaded = {each.array for kernel in kernels for each in kernel.examples.values() if each.kind == "load"}
        return differing(first.outputs, other.outputs, self.scratch, loaded)

    def _speeds(self) -> list[str]:
        """Describe each profile's speed against the first's."""
        speeds = [""]
        for each in self.profiles[1:]:
            ratio = self.profiles[0].seconds / each.seconds
            speed = f"{max(ratio, 1 / ratio):,.1f}× {'faster' if ratio > 1 else 'slower'}"
            if self._differing(each):
                speed = "different results"
            speeds.append("about the same" if speed.startswith("1.0×") else speed)
        return speeds

    def _warnings(self) -> list[str]:
        """Return a sentence for each profile whose results differ from the first's."""
        warnings = []
        for name, each in zip(self.names[1:], self.profiles[1:], strict=True):
            if not (names := self._differing(each)):
                continue
            listed = ", ".join(f"`{name}`" if name.isidentifier() else name for name in names[:3])
            told = f"{name} and {self.names[0]} differ in {listed}, so their speeds are not compared."
            ours, theirs = (set(view.outputs.changed if view.outputs else ()) for view in (self.profiles[0], each))
            if (ours & theirs) - {*names, *self.scratch} and names[0].isidentifier():
                told += f' If `{names[0]}` is only working space, add scratch=["{names[0]}"] to wf.compare.'
            warnings.append(told)
        return warnings

    def __repr__(self) -> str:
        """Return a line with each profile's estimated time, and any warning that their results differ."""
        estimates = (
            f"{name}: an estimated {duration(each.seconds)} on the {each.gpu}{', ' if speed else ''}{speed}."
            for name, each, speed in zip(self.names, self.profiles, self._speeds(), strict=True)
        )
        return "\n".join([*estimates, *self._warnings()])

    def _repr_html_(self) -> str:
        """Return the profiles side by side as HTML: a table, each one's advice and costliest lines, and a roofline."""
        reports = [each.report for each in self.profiles]
        rows = {
            "estimate": [f"{duration(report.seconds)} on the {report.gpu}" for report in reports],
            f"against {self.names[0]}": self._speeds(),
            **{label: [cell(each) for each in self.profiles] for label, cell in _ROWS.items()},
        }
        heads = "".join(f'<th style="{HEAD};text-align:right"><b>{escape(name)}</b></th>' for name in ("", *self.names))
        table = [f'<tr style="{ROW}">{heads}</tr>']
        for index, (label, cells) in enumerate((label, cells) for label, cells in rows.items() if any(cells)):
            style = f"{CELL};text-align:right" + (";font-weight:bold" if index < 2 else "")
            body = "".join(f'<td style="{style}">{escape(cell)}</td>' for cell in cells)
            table.append(f'<tr style="{ROW}"><td style="{CELL};text-align:left">{escape(label)}</td>{body}</tr>')
        columns = [
            f'<div style="flex:1 1 420px;min-width:0"><b>{escape(name)}</b>{page.verdict(advice.for_profile(report))}'
            f"{page.listing(report.costliest, report.seconds, brief=True) if report.costliest else ''}</div>"
            for name, report in zip(self.names, reports, strict=True)
        ]
        roof = draw_roofline(self.names, reports)._repr_html_() if can_draw(reports) else ""
        warnings = "".join(page.paragraph(text, "font-weight:bold") for text in self._warnings())
        return (
            f'<div style="line-height:1.5">{warnings}'
            f'<div style="overflow-x:auto"><table style="{TABLE}">{"".join(table)}</table>'
            f'</div><div style="display:flex;flex-wrap:wrap;gap:16px;margin:10px 0">{"".join(columns)}</div>'
            f"{roof}{page.small_print(*reports)}</div>"
        )


def _names_and_views(
    profiles: Sequence[ProfileView | Profile], least: int, call: str
) -> tuple[list[str], list[ProfileView]]:
    """Return a distinct name and a view for each profile. Raise if there are too few, or one is empty."""
    if len(profiles) < least or not all(isinstance(each, ProfileView | Profile) for each in profiles):
        raise InputError(f"Make each profile first, as in before = wf.profile(...), and then call {call}.")
    views = [
        each if isinstance(each, ProfileView) else ProfileView(each, next(iter(each.kernels), "profile"), None, None)
        for each in profiles
    ]
    if empty := next((view for view in views if view.limit is None), None):
        raise InputError(repr(empty))
    names = [view.name for view in views]
    return [f"{name} ({n})" if names.count(name) > 1 else name for n, name in enumerate(names, 1)], views


def compare(*profiles: ProfileView | Profile, scratch: Iterable[str] = ()) -> Comparison:
    """Show two or more profiles side by side, and on a roofline if they are for the same GPU.

    A speed-up is given only where the results match the first profile's. The arrays named in `scratch` may differ.
    """
    names, views = _names_and_views(profiles, 2, "wf.compare(before, after)")
    return Comparison(names, views, (scratch,) if isinstance(scratch, str) else tuple(scratch))


def roofline(*profiles: ProfileView | Profile) -> Picture:
    """Plot each profile's estimated speed against its arithmetic for each byte, under what the GPU allows."""
    names, views = _names_and_views(profiles, 1, "wf.roofline(before, after)")
    return draw_roofline(names, [view.report for view in views])
