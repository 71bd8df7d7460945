"""Reads pictures back with their real consumers: Graphviz and an XML parser."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

MODELS = Path(__file__).parents[2] / "models"
NETWORKS = Path(__file__).parents[3] / "shared" / "networks"
SVG = "{http://www.w3.org/2000/svg}"


def graph(dot):
    pygraphviz = pytest.importorskip("pygraphviz", reason="needs the draw extra")
    return pygraphviz.AGraph().from_string(dot)


def edges(dot):
    """Those that are drawn as links between variables."""
    parsed = graph(dot)  # an edge does not keep its graph alive
    return {tuple(map(str, edge)) for edge in parsed.edges() if not edge.attr["style"]}


def words(dot):
    """The text of each node, once Graphviz has drawn it."""
    return svg_words(graph(dot).draw(format="svg", prog="dot"))


def svg_words(svg):
    """The caption is under the key `None`."""
    root = ElementTree.fromstring(svg).find(f"{SVG}g")
    groups = {g.findtext(f"{SVG}title"): g for g in root.iter(f"{SVG}g") if g.get("class") == "node"} | {None: root}
    return {name: [text.text.strip() for text in group.findall(f"{SVG}text")] for name, group in groups.items()}


def gate(parents):
    return f"""
        variable Part[1..{parents}], Fails
        for i in 1..{parents} {{ Part[i] ~ 0.01 }}
        Fails ~ noisy_or(Part[1..{parents}]: 0.5)
    """


def chain(length):
    return f"""
        variable X[1..{length}]
        X[1] ~ 0.5
        for t in 2..{length} {{ X[t] ~ if X[t-1] then 0.9 else 0.1 }}
    """


def lattice(side=8):
    """A small picture whose posteriors would take years."""
    cells = [(x, y) for x in range(side) for y in range(side)]
    lines = [f"variable {', '.join(f'C{x}_{y}' for x, y in cells)}: 1..40"]
    for x, y in cells:
        table = f"P(C{x}_{y} | C{x - 1}_{y}, C{x}_{y - 1}) {{ 1, 1: uniform(1..2); else: uniform }}"
        lines.append(table if x and y else f"C{x}_{y} ~ uniform")
    return "\n".join(lines)
