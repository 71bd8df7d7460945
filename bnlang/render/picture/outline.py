"""Which variables a picture shows, and how they are linked and marked."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from bnlang.network import Network, graph
from bnlang.render.picture.parts import Node, Picture, Role, label

# Of more than `_CROWD` variables that are linked alike, a few stand for all.
_CROWD, _FEW = 50, 5
_STEP = re.compile(r"(.+)\[(-?[0-9]{1,18})\]")

# What evidence or `do` does to a variable, with its state if that is fixed.
Marks = Mapping[int, tuple[Role, int | None]]


def outline(network: Network, marks: Marks, around: Sequence[int], depth: int) -> Picture:
    """The picture without its numbers: of all variables, or of those near `around`."""
    shown = _near(network.causes, around, depth) if around else set(network.visible)
    parents = [() if v in marks and marks[v][0] == "set" else network.causes[v] for v in network.visible]
    children = graph.children_of(parents)
    shown -= _crowded_out(shown, parents, children, around, marks)
    nodes = {}
    for v in sorted(shown):
        variable = network.variables[v]
        role, state = marks.get(v, ("plain" if network.tables[v] else "blank", None))
        title = label(variable.name) + ("" if state is None else f" = {label(variable.states[state])}")
        above, below = _more(parents[v], shown, "parent", "parents"), _more(children[v], shown, "child", "children")
        nodes[v] = Node(variable.name, f"do({title})" if role == "set" else title, role, above=above, below=below)
    edges = [(parent, v) for v in nodes for parent in parents[v] if parent in shown]
    return Picture(nodes, edges, chains=_chains(network, nodes))


def _near(parents: graph.Links, centres: Sequence[int], depth: int) -> set[int]:
    """The centres with their Markov blankets, `depth` times over."""
    children, found, latest = graph.children_of(parents), set(centres), set(centres)
    while depth and latest:
        families = latest.union(*(children[v] for v in latest))
        latest = families.union(*(parents[v] for v in families)) - found
        found |= latest
        depth -= 1
    return found


def _crowded_out(
    shown: set[int], parents: graph.Links, children: graph.Links, centres: Collection[int], marks: Marks
) -> set[int]:
    alike: dict[tuple[frozenset[int], ...], list[int]] = {}
    for v in sorted(shown.difference(centres), key=lambda v: (v not in marks, v)):
        links = tuple(frozenset(shown.intersection(side[v])) for side in (parents, children))
        alike.setdefault(links, []).append(v)
    return {v for links, crowd in alike.items() if any(links) and len(crowd) > _CROWD for v in crowd[_FEW:]}


def _more(neighbours: Sequence[int], shown: set[int], one: str, many: str) -> str:
    count = sum(v not in shown for v in neighbours)
    return f"{count:,} {'more ' * (count < len(neighbours))}{one if count == 1 else many}" if count else ""


def _chains(network: Network, nodes: Mapping[int, Node]) -> list[list[int]]:
    """The numbered families in which each member is a parent of the next."""
    families: dict[str, list[tuple[int, int]]] = {}
    for v, node in nodes.items():
        if step := _STEP.fullmatch(node.name):
            families.setdefault(step[1], []).append((int(step[2]), v))
    ordered = ([v for _, v in sorted(members)] for members in families.values() if len(members) > 1)
    return [chain for chain in ordered if all(before in network.causes[after] for before, after in pairwise(chain))]
