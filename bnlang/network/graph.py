"""Walks over a directed graph, given as the parents of each node. None of them recurses."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Sequence

Links = Sequence[Sequence[int]]
# A node, and whether it was entered from one of its children.
_Visit = tuple[int, bool]


class Cycle(Exception):
    """`nodes` go round in the direction of the edges, from the one declared first."""

    def __init__(self, nodes: list[int]) -> None:
        super().__init__(nodes)
        self.nodes = nodes


def children_of(parents: Links) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in parents]
    for child, its_parents in enumerate(parents):
        for parent in its_parents:
            children[parent].append(child)
    return children


def topological_order(parents: Links) -> list[int]:
    """Parents before children, and otherwise in the given order."""
    order: list[int] = []
    done = [False] * len(parents)
    for start in range(len(parents)):
        if done[start]:
            continue
        path = {start: iter(parents[start])}
        nodes = [start]
        while nodes:
            for parent in path[nodes[-1]]:
                if parent in path:
                    cycle = nodes[nodes.index(parent) :][::-1]
                    first = cycle.index(min(cycle))
                    raise Cycle(cycle[first:] + cycle[:first])
                if not done[parent]:
                    path[parent] = iter(parents[parent])
                    nodes.append(parent)
                    break
            else:
                node = nodes.pop()
                del path[node]
                done[node] = True
                order.append(node)
    return order


def reachable(links: Links, starts: Iterable[int]) -> set[int]:
    """The starts with their ancestors, given parents; or with their descendants, given children."""
    seen = set(starts)
    waiting = list(seen)
    while waiting:
        for node in links[waiting.pop()]:
            if node not in seen:
                seen.add(node)
                waiting.append(node)
    return seen


def _bayes_ball(parents: Links, starts: Iterable[int], observed: Collection[int]) -> dict[_Visit, _Visit | None]:
    """Each visit of Shachter's Bayes ball with the visit before it, nearest first.

    A collider lets the ball through when it has an observed descendant, so that the routes are simple paths.
    """
    children = children_of(parents)
    opened = reachable(parents, observed)
    before: dict[_Visit, _Visit | None] = {(start, True): None for start in starts}
    waiting = deque(before)
    while waiting:
        node, from_child = visit = waiting.popleft()
        passes = node not in observed
        onward = [(child, False) for child in children[node]] if passes else []
        if passes if from_child else node in opened:
            onward += [(parent, True) for parent in parents[node]]
        for step in onward:
            if step not in before:
                before[step] = visit
                waiting.append(step)
    return before


def open_path(parents: Links, left: Iterable[int], right: Collection[int], observed: Collection[int]) -> list[int]:
    """A shortest path that `observed` leaves open between the two sides. It is empty when they are d-separated."""
    before = _bayes_ball(parents, left, observed)
    visit = next((visit for visit in before if visit[0] in right), None)
    path = []
    while visit:
        path.append(visit[0])
        visit = before[visit]
    return path[::-1]


def requisite(parents: Links, targets: Collection[int], observed: Collection[int]) -> set[int]:
    """The nodes on whose tables P(targets | observed) depends."""
    relevant = reachable(parents, [*targets, *observed])
    visits = _bayes_ball(parents, targets, observed)
    return {node for node, from_child in visits if node in relevant and not (from_child and node in observed)}
