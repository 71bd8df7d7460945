"""The order in which to eliminate variables. It sees scopes and sizes, never numbers.

Finding the best order is NP-hard. Variables that cost nothing go first; for the rest, greedy searches are tried for
as long as the work that a better order could save is worth it.
"""

from __future__ import annotations

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush
from typing import Any, NamedTuple

Scope = tuple[int, ...]
# Each variable with all that it shares a factor with, itself included.
Graph = dict[int, set[int]]
# Variables that are eliminated together, and the scope of the factor that this leaves.
Bucket = tuple[Scope, Scope]
Sizes = Sequence[int]

# No computer finishes a step of this many cells, so the search ends there.
HOPELESS = 10**18
# An order of this many cells is not worth refining, or turning into a plan.
BEYOND_REACH = 10**15
# Below this many cells, the number of steps matters and their size does not.
_TINY = 128
# Past this many cells the sweeps are tried, however long the first search took.
_SWEEP_CELLS = 10**10
# Searching goes on for one edge for every so many cells of work, which is about a quarter of the work's time.
_CELLS_AN_EDGE = 800
EDGES_A_SECOND = 1_500_000


class Order(NamedTuple):
    buckets: list[Bucket]
    # In all buckets together. Past `HOPELESS` the order is unfinished.
    cells: int
    # What it took to find, in edges looked at.
    edges: int = 0


class Effort(NamedTuple):
    # The most to spend on further searches. It is counted in steps, so that every run finds the same order.
    seconds: float
    # Called now and then, and free to raise.
    check: Callable[[], None]
    # How many times the work will be done.
    uses: float = 1


def graph_of(scopes: Iterable[Scope]) -> Graph:
    graph: Graph = defaultdict(set)
    for scope in scopes:
        for variable in scope:
            graph[variable].update(scope)
    return graph


def find(graph: Graph, stages: Iterable[Iterable[int]], sizes: Sizes, effort: Effort, shallow: bool) -> Order:
    """An order that eliminates the variables of each stage before those of the next. It uses up the graph.

    A `shallow` order puts up with a few more cells to have fewer steps that wait for one another.
    """
    buckets: list[Bucket] = []
    size, edges = sizes.__getitem__, 0
    for stage in stages:
        free = set(stage)
        buckets += _peel(graph, free, sizes, shallow)
        if free:
            graph, order = _search(graph, free, sizes, effort)
            buckets += order.buckets
            edges += order.edges
            if order.cells > HOPELESS:
                break
    return Order(buckets, sum([math.prod(map(size, gone + kept)) for gone, kept in buckets]), edges)


def follow(graph: Graph, stages: Iterable[Sequence[int]], sizes: Sizes, bound: int = HOPELESS) -> Order:
    """Eliminate in a given order, but give up past `bound` cells."""
    buckets: list[Bucket] = []
    cells = 0
    for stage in stages:
        free = graph.keys() & stage
        for variable in stage:
            if variable in free and cells <= bound:
                clique = graph[variable]
                cells += math.prod(map(sizes.__getitem__, clique))
                _connect(graph, clique)
                buckets.append(_remove(graph, clique, free))
    return Order(buckets, cells, sum([len(kept) ** 2 for _, kept in buckets]) // 16)


def _connect(graph: Graph, clique: set[int]) -> None:
    for member in clique:
        graph[member] |= clique


def _remove(graph: Graph, clique: set[int], free: set[int]) -> Bucket:
    """Eliminate the members of a clique that have no neighbour outside it."""
    width = len(clique)
    gone, kept = [], []
    for member in clique:
        if len(graph[member]) == width and member in free:
            gone.append(member)
        else:
            kept.append(member)
    for variable in gone:
        del graph[variable]
        free.remove(variable)
        for member in kept:
            graph[member].remove(variable)
    return tuple(gone), tuple(kept)


def _peel(graph: Graph, free: set[int], sizes: Sizes, shallow: bool) -> list[Bucket]:
    """Eliminate in rounds what makes nothing worse: simplicial variables, and links in chains of tiny ones."""
    buckets: list[Bucket] = []
    size, neighbours = sizes.__getitem__, graph.__getitem__
    pending = free
    while pending:
        if shallow and len(graph) < 8 and math.prod(map(size, graph)) <= _TINY:
            # Only what the free variables touch, so that every variable of a bucket is in one of its factors.
            clique = set().union(*map(neighbours, free))
            _connect(graph, clique)
            return [*buckets, _remove(graph, clique, free)]
        touched: set[int] = set()
        for variable in sorted(pending):
            if variable in touched:
                continue
            clique = graph[variable]
            width = len(clique)
            if width > 2 and (width > 64 or not all(map(clique.issubset, map(neighbours, clique)))):
                if width > 3 or not shallow:
                    continue
                least, middle, most = sorted(map(size, clique))
                if sizes[variable] < middle or least * middle * most > _TINY:
                    continue
                _connect(graph, clique)
            touched |= clique
            buckets.append(_remove(graph, clique, free))
        pending = touched & free
    return buckets


def _search(graph: Graph, free: set[int], sizes: Sizes, effort: Effort) -> tuple[Graph, Order]:
    """The best order of several searches, and the graph that it leaves."""
    edges = sum(map(len, graph.values()))
    best, left, spent = Order([], HOPELESS), graph, 0
    for tries, search in enumerate(_searches(graph, free, sizes, effort), 1):
        copy = {variable: set(clique) for variable, clique in graph.items()}
        order = search(copy, min(best.cells, HOPELESS))
        if order.cells < best.cells or tries == 1:
            best, left = order, copy
        spent += edges // 2 + order.edges
        if tries < 3 and best.cells > _SWEEP_CELLS and effort.seconds:
            continue
        if spent > min(best.cells * effort.uses / _CELLS_AN_EDGE, effort.seconds * EDGES_A_SECOND):
            break
        if tries >= 4 and best.cells > BEYOND_REACH:
            break
    return left, best._replace(edges=spent)


def _searches(graph: Graph, free: set[int], sizes: Sizes, effort: Effort) -> Iterator[Callable[[Graph, int], Order]]:
    def greedy(weights: dict[int, int], scales: Mapping[int, float]) -> Callable[[Graph, int], Order]:
        return lambda copy, bound: _least_fill(copy, set(free), sizes, weights, scales, bound, effort.check)

    by_size = {variable: sizes[variable] for variable in graph}
    alike: dict[int, Any] = dict.fromkeys(graph, 1)
    yield greedy(by_size, alike)
    # Greedy searches do badly on grids and on models of time, which a sweep from one end suits.
    yield lambda copy, bound: follow(copy, [sorted(free)], sizes, bound)
    yield lambda copy, bound: follow(copy, [_sweep(graph, free)], sizes, bound)
    yield greedy(alike, alike)
    by_state = {variable: 1 / sizes[variable] for variable in free}
    yield greedy(by_size, by_state)
    by_bits = {variable: round(4 * math.log2(sizes[variable] + 1)) for variable in graph}
    chance = random.Random(0)
    for weights, scales in itertools.cycle([(by_bits, alike), (by_size, by_state), (alike, alike), (alike, by_state)]):
        yield greedy(weights, {variable: (1 + chance.random()) * scales[variable] for variable in free})


def _sweep(graph: Graph, free: set[int]) -> list[int]:
    """Breadth first from a far end of each connected part."""
    order: dict[int, None] = {}
    for start in sorted(free):
        if start not in order:
            part = [start]
            for _ in range(2):
                part, seen = part[-1:], {part[-1]}
                for variable in part:
                    new = sorted((graph[variable] - seen) & free)
                    seen.update(new)
                    part += new
            order.update(dict.fromkeys(part))
    return list(order)


def _least_fill(
    graph: Graph,
    free: set[int],
    sizes: Sizes,
    weights: dict[int, int],
    scales: Mapping[int, float],
    bound: int,
    check: Callable[[], None],
) -> Order:
    """Weighted min-fill: always the variable whose elimination adds the lightest edges (Kjaerulff, 1990).

    The fills are kept up to date edge by edge, so a variable with very many neighbours costs no more than others.
    """
    weight = weights.__getitem__
    around = {variable: sum(map(weight, clique)) for variable, clique in graph.items()}
    # Every missing edge counts twice, once from each end.
    fill = dict.fromkeys(graph, 0)
    for a, clique in graph.items():
        for b in clique:
            if a < b:
                shared = sum(map(weight, clique & graph[b]))
                fill[a] += weights[b] * (around[a] - shared)
                fill[b] += weights[a] * (around[b] - shared)
    heap = [(fill[v] * scales[v], around[v], v) for v in free]
    heapify(heap)
    buckets: list[Bucket] = []
    cells, edges = 0, sum(map(len, graph.values()))
    while free:
        score, _, variable = heappop(heap)
        if variable not in free or score != fill[variable] * scales[variable]:
            continue
        clique = graph[variable]
        cells += math.prod(map(sizes.__getitem__, clique))
        if cells > bound:
            return Order([*buckets, (tuple(clique), ())], cells, edges)
        if len(buckets) % 64 == 63:
            check()
        changed = set(clique)
        for a in clique if score else ():
            near = graph[a]
            for b in clique - near:
                common = near & graph[b]
                shared = sum(map(weight, common))
                light, heavy = weights[a], weights[b]
                edge = 2 * light * heavy
                for c in common:
                    fill[c] -= edge
                changed |= common
                edges += 3 + len(common) // 4
                fill[a] += 2 * heavy * (around[a] - light - shared)
                fill[b] += 2 * light * (around[b] - heavy - shared)
                around[a] += heavy
                around[b] += light
                near.add(b)
                graph[b].add(a)
        edges += 4 + len(changed)
        whole = around[variable]
        gone, kept = bucket = _remove(graph, clique, free)
        buckets.append(bucket)
        lost = sum(map(weight, gone))
        for member in kept:
            fill[member] -= 2 * lost * (around[member] - whole)
            around[member] -= lost
        for member in changed & free:
            heappush(heap, (fill[member] * scales[member], around[member], member))
    return Order(buckets, cells, edges)
