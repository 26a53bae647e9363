"""Draw one request: a warp's 32 lanes, and the sectors or the banks that they land on."""

from __future__ import annotations

from collections import defaultdict

from rawsim.profiler.results import Request
from rawsim.wording import plural
from wavefront.figures.style import BLUE, INK, MUTED, ORANGE, PALE_BLUE, PAPER, RULE, SHADE
from wavefront.views.drawing import PALE_ORANGE, Box, Drawing, Label, Line, Shape

_LANES = _BANKS = _SECTOR = 32
_WORD = 4
_LEFT, _STEP, _LANE_TOP, _LANE_HEIGHT, _BELOW = 62, 22, 36, 18, 112
_WIDTH = _LEFT + _LANES * _STEP + 14
_VERBS = {"load": "reads", "store": "writes", "atomic": "updates"}


def draw_request(request: Request, line: int | str) -> Drawing:
    """Draw a request's lanes, each joined to its sector or bank."""
    below, bottom, outcome = _banks(request) if request.space == "shared" else _sectors(request)
    title = f"Line {line}: warp {request.warp} of block {request.block:,} {_VERBS[request.kind]} {request.array}"
    shapes: list[Shape] = [Label(12, 17, f"{title}, {outcome}", 13, bold=True), *below]
    shapes.append(Label(_LEFT - 8, _LANE_TOP + _LANE_HEIGHT / 2, "lane", 11, MUTED, "end"))
    for lane in range(_LANES):
        active, x = lane in request.offsets, _LEFT + lane * _STEP
        fill, edge, ink = (PALE_BLUE, BLUE, INK) if active else (PAPER, RULE, MUTED)
        shapes.append(Box(x + 1, _LANE_TOP, _STEP - 2, _LANE_HEIGHT, fill, edge, radius=3))
        shapes.append(Label(x + _STEP / 2, _LANE_TOP + _LANE_HEIGHT / 2, str(lane), 10, ink, "middle"))
    shapes.append(Label(12, bottom + 16, _elements(request), 11.5, MUTED))
    return Drawing(_WIDTH, round(bottom + 32), shapes, f"{title}, {outcome}. {_elements(request)}")


def _elements(request: Request) -> str:
    """Say which elements the first lanes use, and how many lanes are idle."""
    (lane, offset), *others = request.offsets.items()
    parts = [f"Lane {lane} {_VERBS[request.kind]} element {offset // request.item:,}"]
    parts += [f"lane {lane} element {offset // request.item:,}" for lane, offset in others[:2]]
    if len(others) > 2:
        parts.append("and so on")
    text = ", ".join(parts) + "."
    if idle := _LANES - len(request.offsets):
        text += f" {plural(idle, 'lane')} {'is' if idle == 1 else 'are'} idle."
    return text


def _link(lane: int, x: float) -> Line:
    """Return the line from a lane down to where it lands."""
    return Line([(_LEFT + (lane + 0.5) * _STEP, _LANE_TOP + _LANE_HEIGHT), (x, _BELOW)], BLUE, 0.8)


def _sectors(request: Request) -> tuple[list[Shape], float, str]:
    """Draw the sectors in order, with gaps where some are skipped. Return the shapes, their bottom and a caption."""
    starts = {lane: request.start + offset for lane, offset in request.offsets.items()}
    numbers = sorted({start // _SECTOR for start in starts.values()})
    step = min(_LANES * _STEP / len(numbers), 8 * _STEP)
    gap = 7 if any(number + 1 not in numbers for number in numbers[:-1]) else 0
    size, height, lefts = step - gap, 26, {}
    x = _LEFT + (_LANES * _STEP - step * len(numbers) + gap) / 2
    shapes: list[Shape] = [Label(_LEFT - 8, _BELOW + height / 2, "sector", 11, MUTED, "end")]
    for number in numbers:
        lefts[number] = x
        shapes.append(Box(x, _BELOW, size, height, SHADE))
        x += size if number + 1 in numbers else step
    for lane, start in starts.items():
        left, width = lefts[start // _SECTOR] + start % _SECTOR * size / _SECTOR, request.width * size / _SECTOR
        shapes += [
            _link(lane, left + width / 2),
            Box(left, _BELOW, max(width, 1), height, ORANGE, PAPER if width > 8 else None),
        ]
    shapes += [Box(left, _BELOW, size, height, None, MUTED) for left in lefts.values()]
    used = len(set(starts.values())) * request.width
    outcome = f"in {plural(len(numbers), 'sector')}: {len(numbers) * _SECTOR:,} bytes move, and {used:,} are used"
    return shapes, _BELOW + height, outcome


def _served_together(request: Request) -> int:
    """Return how many neighbouring lanes share the passes of a request, as rawsim's `lanes_served_together` does."""
    offsets, size = request.offsets, _BANKS * _WORD // request.width
    in_pairs = any(all(offsets.get(lane ^ step, at) == at for lane, at in offsets.items()) for step in (1, 2))
    return min(_LANES, size * 2 if in_pairs and request.kind == "load" else size)


def _banks(request: Request) -> tuple[list[Shape], float, str]:
    """Draw the banks with a row for each pass. Return the shapes, their bottom and a caption.

    Lanes share a read of one word, which shows the first of them, but they update it in turn.
    """
    atomic = request.kind == "atomic" and not request.merged
    size = _LANES if atomic else _served_together(request)
    unit, units, rule = (
        ("turn", "turns", "takes one lane's update") if atomic else ("pass", "passes", "serves one word")
    )
    groups: dict[int, dict[int, dict[tuple[int, ...], int]]] = defaultdict(lambda: defaultdict(dict))
    shapes: list[Shape] = [Label(_LEFT - 8, _BELOW + 9, "bank", 11, MUTED, "end")]
    for lane, offset in request.offsets.items():
        words = range((request.start + offset) // _WORD, (request.start + offset + request.width - 1) // _WORD + 1)
        shapes.append(_link(lane, _LEFT + (words[0] % _BANKS + 0.5) * _STEP))
        for word in words:
            groups[lane // size][word % _BANKS].setdefault((word, lane) if atomic else (word,), lane)
    passes, top = 0, _BELOW + 20
    served: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
    for banks in groups.values():  # each group starts after the last pass of the one before
        for bank, lanes in banks.items():
            served[bank] += [(passes + turn, turn, lane) for turn, lane in enumerate(lanes.values())]
        passes += max(map(len, banks.values()))
    height = 18 if passes <= 8 else 10
    for row in range(passes):
        shapes.append(Box(_LEFT, top + row * height, _BANKS * _STEP, height - 1, SHADE))
        if passes <= 8 or row == 0 or row % 4 == 3:
            shapes.append(Label(_LEFT - 8, top + (row + 0.45) * height, f"{unit} {row + 1}", 10.5, MUTED, "end"))
    for bank in range(_BANKS):
        x = _LEFT + bank * _STEP
        shapes.append(Label(x + _STEP / 2, _BELOW + 9, str(bank), 10, MUTED, "middle"))
        for row, turn, lane in served[bank]:
            shapes.append(Box(x + 1, top + row * height, _STEP - 2, height - 1, ORANGE if turn else PALE_ORANGE))
            shapes.append(
                Label(x + _STEP / 2, top + (row + 0.45) * height, str(lane), min(10, height - 2), INK, "middle")
            )
    outcome = f"in {passes} {units if passes > 1 else unit}: a bank {rule} in each {unit}"
    if size < _LANES:
        outcome = f"in {passes} {units if passes > 1 else unit}: wide values go {size} lanes at a time"
    return shapes, top + passes * height, outcome
