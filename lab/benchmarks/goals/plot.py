"""Draws the geomeans of size against time."""

import itertools
import math
from dataclasses import dataclass
from html import escape

from .results import Results, builds, geomean, size, time
from .sides import STOCK, TWIN

WIDTH, HEIGHT = 720, 440
LEFT, RIGHT, TOP, BOTTOM = 64, 704, 40, 388
RADIUS, LINE, LETTER = 5, 16, 7.4
# One set of colours with enough contrast on white and on black: a page's theme need not be the
# one that an image is told of.
STYLE = """
text { font: 13px system-ui, sans-serif; fill: currentColor }
svg, .stock { color: #768390 }
.ours { color: #2f81f7; font-weight: 600 }
line { stroke: currentColor }
.grid { opacity: .2 }
circle { stroke: currentColor; stroke-width: 2; fill: currentColor }
.profiled circle { fill: none }
"""


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    start: float
    end: float

    @staticmethod
    def over(values: list[float], start: float, end: float) -> "Axis":
        margin = max(0.06 * (max(values) - min(values)), 0.01)
        low, high = min(values) - margin, max(values) + margin
        steps = (digit * 10.0**power for power in itertools.count(-2) for digit in [1, 2, 5])
        step = next(it for it in steps if (high - low) / it <= 9)
        counts = range(math.floor(low / step), math.ceil(high / step) + 1)
        return Axis([round(count * step, 2) for count in counts], start, end)

    def at(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float

    def overlaps(self, other: "Box") -> bool:
        return (
            abs(self.x - other.x) < (self.width + other.width) / 2
            and abs(self.y - other.y) < (self.height + other.height) / 2
        )

    def is_inside(self) -> bool:
        across, down = self.width / 2, self.height / 2
        return LEFT + across <= self.x <= RIGHT - across and TOP + down <= self.y <= BOTTOM - down


def label(build: str) -> str:
    text = build.replace("-pgo", ", profile").replace("gcc-", "gcc -")
    return f"-{text}" if text.startswith("O") else text


def place(text: str, x: float, y: float, taken: list[Box]) -> tuple[Box, int]:
    """The nearest free room for a point's label, and how many lines away that is."""
    width = LETTER * len(text)
    beside = width / 2 + 2 * RADIUS
    rooms = [
        (Box(x + across, y + down * LINE, width, LINE), lines)
        for lines in range(12)
        for across in [beside, -beside, *([0] if lines else [])]
        for down in [-lines, lines]
    ]
    free = (it for it in rooms if it[0].is_inside() and not any(map(it[0].overlaps, taken)))
    return next(free, rooms[0])


def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    """`y` is the middle of the line."""
    position = f'x="{x:.1f}" y="{y + 4.5:.1f}" text-anchor="{anchor}"'
    return f"<text {position}{more}>{escape(words)}</text>"


def line(x1: float, y1: float, x2: float, y2: float, kind: str = "") -> str:
    return f'<line class="{kind}" x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"/>'


def frame(across: Axis, down: Axis, measure: str) -> list[str]:
    parts = []
    for tick in across.ticks:
        x = across.at(tick)
        parts += [line(x, TOP, x, BOTTOM, "grid"), text(x, BOTTOM + 14, f"{tick:.2f}")]
    for tick in down.ticks:
        y = down.at(tick)
        parts += [line(LEFT, y, RIGHT, y, "grid"), text(LEFT - 8, y, f"{tick:.2f}", "end")]
    turned = ' transform="rotate(-90)"'
    parts.append(text((LEFT + RIGHT) / 2, HEIGHT - 14, "Size over stock -Oz"))
    parts.append(text(-(TOP + BOTTOM) / 2, 12, f"{measure} over stock -Oz", more=turned))
    return parts


def point(build: str, x: float, y: float, taken: list[Box]) -> str:
    box, lines = place(label(build), x, y, taken)
    taken.append(box)
    direction = (box.x > x) - (box.x < x)
    near_edge = box.x - direction * box.width / 2
    parts = [f'<circle cx="{x}" cy="{y}" r="{RADIUS - 1}"/>']
    parts.append(text(near_edge, box.y, label(build), ["middle", "start", "end"][direction]))
    if lines > 1:
        up = math.copysign(1, box.y - y)
        parts.append(line(x, y + up * RADIUS, near_edge, box.y - up * LINE / 2))
    kinds = ("stock" if build in STOCK else "ours") + (" profiled" if "-pgo" in build else "")
    return f'<g class="{kinds}">{"".join(parts)}</g>'


def plot(machine: str, results: Results, is_timed: bool) -> str:
    names = [build for build in builds(results) if build != TWIN]
    sizes, times = ([geomean(results, ratio, build) for build in names] for ratio in [size, time])
    across, down = Axis.over(sizes, LEFT, RIGHT), Axis.over(times, BOTTOM, TOP)
    spots = list(zip(map(across.at, sizes), map(down.at, times), strict=True))
    taken = [Box(x, y, 2 * RADIUS, 2 * RADIUS) for x, y in spots]
    title = f"{machine}, geomean of {len(results)} programs. Lower left is better."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}">',
        f"<title>{escape(title)}</title><style>{STYLE}</style>",
        text(LEFT, 18, title, "start"),
        f'<g class="ours">{text(RIGHT - 48, 18, "Auspex", "end")}</g>',
        text(RIGHT, 18, "stock", "end"),
        *frame(across, down, "Time" if is_timed else "Instructions"),
        *(point(build, x, y, taken) for build, (x, y) in zip(names, spots, strict=True)),
    ]
    return "\n".join([*parts, "</svg>", ""])
