"""What a picture shows, in no format yet. Variables are known by their position in the network."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from bnlang.render.style import inert

AROUND_HINT = "draw one part with `--around VARIABLE` (in Python, `model.draw(around=…)`)"
_LONGEST = 60

# `informed` is for evidence that leaves several states open, and `blank` for a variable that has no probabilities.
Role = Literal["plain", "observed", "informed", "set", "blank"]


class Colours(NamedTuple):
    heading: str
    border: str
    bar: str


INK, FAINT, LINE, RULE, TRACK = "#1f2933", "#52606d", "#7b8794", "#cbd2d9", "#eef1f5"
COLOURS: dict[Role, Colours] = {
    "plain": Colours("#e1ecf9", "#7f9fc6", "#3b78c3"),
    "observed": Colours("#ffd98a", "#c98a12", "#e39a14"),
    "informed": Colours("#fff3d6", "#c98a12", "#e39a14"),
    "set": Colours("#ddcdf5", "#8259c4", "#8259c4"),
    "blank": Colours("#ffffff", LINE, LINE),
}


class Bar(NamedTuple):
    label: str
    share: float
    percentage: str

    def length(self, full: int) -> int:
        """Only an impossible state has an empty bar, and only a certain one a full bar."""
        return {"0%": 0, "100%": full}.get(self.percentage, min(max(round(self.share * full), 1), full - 1))


class Grid(NamedTuple):
    """A variable's table. The first `conditions` columns hold the states of parents."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    conditions: int = 0
    # What stands over the columns of numbers, if their own headings are only states.
    title: str = ""


class Node(NamedTuple):
    name: str
    # `Rain`, `Rain = true` or `do(Rain = true)`
    title: str
    role: Role
    bars: Sequence[Bar] = ()
    table: Grid | None = None
    # What the picture leaves out, as in `3 more parents`.
    above: str = ""
    below: str = ""


class Picture(NamedTuple):
    nodes: Mapping[int, Node]
    edges: Sequence[tuple[int, int]]
    caption: Sequence[str] = ()
    # The families that run through time, each in its order.
    chains: Sequence[Sequence[int]] = ()


def label(name: str) -> str:
    """A name as one short line that XML can hold. A long one keeps both ends, since either may tell it apart."""
    if len(name) > _LONGEST:
        name = f"{name[: _LONGEST // 2]}…{name[1 - _LONGEST // 2 :]}"
    return re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", inert(name)) if name.strip() else f'"{inert(name)}"'
