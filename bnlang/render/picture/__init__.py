"""Pictures of a network: what one shows as plain data, and that as DOT, Mermaid, SVG, PNG or PDF."""

from __future__ import annotations

import os

from bnlang import limits
from bnlang.diagnostics import error, listing
from bnlang.render.picture import dot, graphviz, mermaid
from bnlang.render.picture.parts import AROUND_HINT, Picture

EXTENSIONS = {".svg": "svg", ".png": "png", ".pdf": "pdf", ".dot": "dot", ".gv": "dot"}
EXTENSIONS |= {".mmd": "mermaid", ".mermaid": "mermaid"}
FORMATS = tuple(dict.fromkeys(EXTENSIONS.values()))
TEXT_FORMATS = ("svg", "dot", "mermaid")


def format_of(path: str) -> str | None:
    return EXTENSIONS.get(os.path.splitext(path)[1].lower())


def require_drawable(picture: Picture, format: str) -> None:
    """Refuse a picture that this format cannot give. DOT has no limit, since other programs lay it out."""
    if format not in FORMATS:
        raise error("bad-option", f"there is no format `{format}`", None, f"choose {listing(FORMATS, 'or')}")
    if format != "dot":
        limits.require(len(picture.nodes), limits.PICTURE_VARIABLES, "variables for one picture", None, AROUND_HINT)
        limits.require(len(picture.edges), limits.PICTURE_EDGES, "edges for one picture", None, AROUND_HINT)
    if format not in ("dot", "mermaid"):
        graphviz.require_installed()


def render(picture: Picture, format: str, seconds: float = limits.PICTURE_SECONDS) -> bytes:
    """The content of a file. A layout that takes more than `seconds` is given up."""
    require_drawable(picture, format)
    if format == "mermaid":
        return mermaid.write(picture).encode()
    # Every word has a box behind it, so an SVG can take the colour of its page.
    source = dot.write(picture, background="transparent" if format == "svg" else "white").encode()
    return source if format == "dot" else graphviz.lay_out(source, format, seconds)
