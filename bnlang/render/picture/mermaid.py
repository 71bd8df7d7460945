"""A picture as a Mermaid flowchart, which GitHub and many editors draw from its text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from bnlang import limits
from bnlang.render.picture.parts import AROUND_HINT, COLOURS, FAINT, INK, RULE, Grid, Node, Picture

_BAR_WIDTH = 10
# Past these, Mermaid draws an error message instead.
_MOST_CHARACTERS, _MOST_LINKS = 50_000, 500
# Marks of Mermaid, Markdown, HTML or TeX. A line with `direction TB` anywhere in it is taken for a statement.
_SPECIAL = re.compile(r"[^\w .,=%()…−]|_|(?<=direction) |(?<=www)\.")
# Mermaid finds `$$`, `\n`, `\\` and `fa:fa-…` even in escaped text, so an invisible word joiner parts them.
_AFTER_ESCAPES = re.compile(r"(?<=\$)(?=\$)|(?<=\\)(?=[n\\])|(?<=:)(?=fa-)")
# A line of a node is not to be wrapped.
_OPENING = "---\nconfig:\n  flowchart:\n    wrappingWidth: 800\n---\nflowchart TB\n"


def write(picture: Picture) -> str:
    links = list(_links(picture))
    text = _OPENING + "".join(f"  {line}\n" for line in (*_nodes(picture), *links, *_classes(picture)))
    limits.require(len(links), _MOST_LINKS, "edges for Mermaid", None, AROUND_HINT)
    limits.require(len(text), _MOST_CHARACTERS, "characters for Mermaid", None, AROUND_HINT)
    return text


def _nodes(picture: Picture) -> Iterator[str]:
    for v, node in picture.nodes.items():
        yield f'v{v}("{_card(node)}"):::{node.role}'
    if picture.caption:
        yield f'caption["{"<br/>".join(map(_text, picture.caption))}"]:::note'


def _links(picture: Picture) -> Iterator[str]:
    yield from (f"v{parent} --> v{child}" for parent, child in picture.edges)
    for v, node in picture.nodes.items():
        if node.above:
            yield f'above{v}["{node.above}"]:::note -.-> v{v}'
        if node.below:
            yield f'v{v} -.-> below{v}["{node.below}"]:::note'
        if node.table:
            yield f'v{v} -.- table{v}["{_grid(node.table)}"]:::grid'


def _classes(picture: Picture) -> Iterator[str]:
    for role in dict.fromkeys(node.role for node in picture.nodes.values()):
        colours, dashes = COLOURS[role], ",stroke-dasharray:4" * (role == "blank")
        yield f"classDef {role} fill:{colours.heading},stroke:{colours.border},color:{INK},text-align:left{dashes}"
    yield f"classDef grid fill:#ffffff,stroke:{RULE},color:{INK}"
    yield f"classDef note fill:#ffffff,stroke:none,color:{FAINT}"


def _card(node: Node) -> str:
    lines = [f"<b>{_text(node.title)}</b>"]
    for bar in node.bars:
        blocks = ("█" * round(bar.share * _BAR_WIDTH)).ljust(_BAR_WIDTH, "░")
        lines.append(f"{blocks} {_text(bar.label)} <i>{_text(bar.percentage)}</i>")
    return "<br/>".join(lines)


def _grid(grid: Grid) -> str:
    """Rows as in a `.bn` table, since Mermaid does not take HTML tables everywhere."""

    def line(texts: Sequence[str]) -> str:
        sides = texts[: grid.conditions], texts[grid.conditions :]
        return _text(": ".join(", ".join(side) for side in sides if side))

    heading = [_text(grid.title)] * bool(grid.title) + [line(grid.header)]
    return "<br/>".join([*(f"<b>{text}</b>" for text in heading), *map(line, grid.rows)])


def _text(text: str) -> str:
    return _SPECIAL.sub(lambda match: f"#{ord(match[0])};", _AFTER_ESCAPES.sub("\u2060", text))
