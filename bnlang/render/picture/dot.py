"""A picture in Graphviz's DOT language, with HTML-like labels."""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bnlang.network.spelling import width
from bnlang.render.picture.parts import COLOURS, FAINT, INK, LINE, RULE, TRACK, Bar, Grid, Node, Picture

_FONT = 'fontname="Helvetica,Arial,sans-serif", fontsize=11'
_BAR_WIDTH, _BAR_HEIGHT = 56, 9
# More loose ends than this on one node are set in several tiers.
_TIER = 8


def write(picture: Picture, background: str) -> str:
    # Edges need room to pass between tables.
    gap = 0.6 if any(node.table for node in picture.nodes.values()) else 0.45
    lines = [
        f'graph [bgcolor="{background}", pad=0.15, nodesep=0.35, ranksep={gap}, {_FONT}]',
        f'node [shape=plain, {_FONT}, fontcolor="{INK}"]',
        f'edge [color="{LINE}", penwidth=1.4, arrowsize=0.8]',
        *_statements(picture),
    ]
    return "digraph network {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _statements(picture: Picture) -> Iterator[str]:
    # DOT cannot quote every name, so an odd one goes by its position.
    ids = {v: n.name if re.fullmatch(r"\w[\w\[\]]{0,99}", n.name) else f"#{v}" for v, n in picture.nodes.items()}
    chained = {v for chain in picture.chains for v in chain}
    if picture.caption:
        yield f"label=<{_note(picture.caption, 11)}>"
    for v, node in picture.nodes.items():
        yield f'"{ids[v]}" [label=<{_card(node)}>]'
    for (parent, child), tier in zip(picture.edges, _tiers(picture)):
        hint = " [weight=8]" if parent in chained else f" [minlen={tier}]" if tier > 1 else ""
        yield f'"{ids[parent]}" -> "{ids[child]}"{hint}'
    for chain in picture.chains:
        yield "{ rank=same; " + " ".join(f'"{ids[v]}"' for v in chain) + " }"
        for before, after in pairwise(chain):
            if picture.nodes[after].role == "set":  # it keeps its place in time, though `do` has cut the edge
                yield f'"{ids[before]}" -> "{ids[after]}" [style=invis]'
    timed = chained | {child for parent, child in picture.edges if parent in chained}
    for v, node in picture.nodes.items():
        yield from _beyond(ids[v], node)
        if node.table:
            card, table, tie = f'"{ids[v]}"', f'"table of {ids[v]}"', "[style=dotted, dir=none, weight=20]"
            yield f"{table} [label=<{_grid(node.table)}>]"
            # In a time series the place beside a node belongs to the next step.
            if v in timed:
                yield f"{table} -> {card} {tie}" if v in chained else f"{card} -> {table} {tie}"
            else:
                pair = f"{{ rank=same; {card} -> {table} {tie} }}"
                yield f'subgraph "cluster {ids[v]}" {{ peripheries=0; label=""; margin=4; {pair} }}'


def _tiers(picture: Picture) -> Iterator[int]:
    """How many ranks each edge spans. A wide fan in one rank would make the picture a thin strip."""
    degree = Counter(v for edge in picture.edges for v in edge)
    fans = [(p, "out") if degree[c] == 1 else (c, "in") if degree[p] == 1 else None for p, c in picture.edges]
    sizes = Counter(filter(None, fans))
    for n, fan in enumerate(fans):
        yield 1 + n % -(-sizes[fan] // _TIER) if fan else 1


def _beyond(id: str, node: Node) -> Iterator[str]:
    if node.above:
        yield f'"above {id}" [label=<{_note([node.above], 9)}>]'
        yield f'"above {id}" -> "{id}" [style=dashed, penwidth=1]'
    if node.below:
        yield f'"below {id}" [label=<{_note([node.below], 9)}>]'
        yield f'"{id}" -> "below {id}" [style=dashed, penwidth=1]'


def _card(node: Node) -> str:
    colours = COLOURS[node.role]
    title = f'<font point-size="12"><b>{_text(node.title)}</b></font>'
    # Room to spare, since the viewer of an SVG may have wider fonts than those that it was laid out with.
    room = f'width="{max(56, 16 + 7 * width(node.title))}"'
    frame = f'color="{colours.border}" cellborder="0" cellspacing="0"'
    if not node.bars:
        style = "rounded,dashed" if node.role == "blank" else "rounded"
        cell = f'<td cellpadding="8" {room}>{title}</td>'
        return f'<table {frame} style="{style}" bgcolor="{colours.heading}"><tr>{cell}</tr></table>'
    rows = "".join(
        f'<tr><td align="left">{_text(bar.label)}</td><td width="{_BAR_WIDTH + 10}">{_bar(bar, colours.bar)}</td>'
        f'<td align="right" width="40">{_text(bar.percentage)}</td></tr>'
        for bar in node.bars
    )
    return (
        f'<table {frame} bgcolor="white" cellpadding="4"><tr><td {room} bgcolor="{colours.heading}">{title}</td></tr>'
        f'<tr><td><table border="0" cellspacing="0" cellpadding="2">{rows}</table></td></tr></table>'
    )


def _bar(bar: Bar, colour: str) -> str:
    length = bar.length(_BAR_WIDTH)
    cells = "".join(
        f'<td fixedsize="true" width="{part}" height="{_BAR_HEIGHT}" bgcolor="{fill}"></td>'
        for part, fill in ((length, colour), (_BAR_WIDTH - length, TRACK))
        if part
    )
    size = f'fixedsize="true" width="{_BAR_WIDTH}" height="{_BAR_HEIGHT}"'
    return f'<table {size} border="0" cellspacing="0" cellpadding="0"><tr>{cells}</tr></table>'


def _grid(grid: Grid) -> str:
    def row(texts: Sequence[str], attributes: str = "") -> str:
        cells = [f'<td{attributes}><font point-size="10"> {_text(text)} </font></td>' for text in texts]
        return "<vr/>".join(filter(None, ["".join(cells[: grid.conditions]), "".join(cells[grid.conditions :])]))

    shade = f' bgcolor="{TRACK}"'
    head = f"<tr>{row(grid.header, shade)}</tr>"
    if grid.title:
        gap = f'<td colspan="{grid.conditions}"{shade}></td><vr/>' if grid.conditions else ""
        span = f' colspan="{len(grid.header) - grid.conditions}"'
        head = f"<tr>{gap}{row([grid.title], span + shade)}</tr>{head}"
    body = "".join(f"<tr>{row(texts)}</tr>" for texts in grid.rows)
    frame = f'bgcolor="white" color="{RULE}" cellborder="0" cellspacing="0" cellpadding="2"'
    return f"<table {frame}>{head}<hr/>{body}</table>"


def _note(lines: Sequence[str], size: int) -> str:
    text = f'<font point-size="{size}" color="{FAINT}">{"<br/>".join(map(_text, lines))}</font>'
    return f'<table border="0" style="rounded" bgcolor="white" cellpadding="3"><tr><td>{text}</td></tr></table>'


def _text(text: str) -> str:
    """Graphviz reads a label as XML, and then replaces escapes such as `\\N`."""
    return html.escape(text.replace("\\", "\\\\")).replace("]", "&#93;")
