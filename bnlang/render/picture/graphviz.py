"""DOT to an image, by the Graphviz in pygraphviz.

It runs in a process of its own, because it cannot be interrupted, is not safe among threads and prints its warnings.
"""

from __future__ import annotations

import subprocess
import sys
from importlib.util import find_spec

from bnlang.diagnostics import error
from bnlang.extras import missing_extra
from bnlang.render.picture.parts import AROUND_HINT

_WITHOUT = "DOT and Mermaid are written without it"
_TOO_LARGE = 3
# A PNG is sharp on a dense screen if that fits in 30 million pixels, and is refused where its text would blur.
_PROGRAM = f"""
import sys, pygraphviz
graph, format = pygraphviz.AGraph().from_string(sys.stdin.buffer.read()), sys.argv[1]
graph.layout("dot")
if format == "png":
    width, height = (1 + float(side) / 72 for side in graph.graph_attr["bb"].split(",")[2:])
    graph.graph_attr["dpi"] = dpi = min(192, (30e6 / width / height) ** 0.5, 30_000 / max(width, height))
    if dpi < 60:
        sys.exit({_TOO_LARGE})
sys.stdout.buffer.write(graph.draw(format=format))
"""


def require_installed() -> None:
    if not find_spec("pygraphviz"):
        raise missing_extra("draw", "a picture as SVG, PNG or PDF", "DOT (`.dot`) and Mermaid (`.mmd`) need no extra")


def lay_out(source: bytes, format: str, seconds: float) -> bytes:
    try:
        command = [sys.executable, "-P", "-c", _PROGRAM, format]
        done = subprocess.run(command, input=source, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        raise error("too-costly", f"Graphviz found no layout in {seconds:g} seconds", None, AROUND_HINT) from None
    except OSError as problem:
        raise error("internal", f"Graphviz did not start: {problem}", None, _WITHOUT) from None
    if done.returncode == _TOO_LARGE:
        raise error("limit", "this picture is too large for a PNG", None, "write an SVG", AROUND_HINT)
    if done.returncode:
        *_, reason = [f"exit status {done.returncode}", *done.stderr.decode(errors="replace").strip().splitlines()]
        raise error("internal", f"Graphviz failed: {reason}", None, _WITHOUT)
    return done.stdout
