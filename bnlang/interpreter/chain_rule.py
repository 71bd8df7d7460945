"""A probability as a sum of products of entries, where those are few enough to write out."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from bnlang.interpreter.queries import Queries
from bnlang.interpreter.scene import Scene
from bnlang.network import graph
from bnlang.network.cells import cell_of
from bnlang.numbers import rational
from bnlang.terms.evaluator import evaluate, rows_of
from bnlang.terms.term import Term

MOST_TERMS = 48
# Worlds are looked through up to this many, in the hope that most have probability 0.
_MOST_WORLDS = 1024
_MOST_FACTORS = 200


class Product(NamedTuple):
    states: Mapping[int, int]
    # The entry of each variable.
    factors: Mapping[int, Fraction]
    value: Fraction


class Expansion(NamedTuple):
    # The variables that have a factor, in the order to write them; and those of them that are summed out.
    variables: Sequence[int]
    hidden: Sequence[int]
    products: Sequence[Product]
    skips_zeros: bool

    def where(self, states: Mapping[int, int]) -> list[Product]:
        return [p for p in self.products if all(p.states[v] == state for v, state in states.items())]


def expand(
    queries: Queries, scene: Scene, targets: Sequence[int], fixed: Mapping[int, int], conditions: Sequence[Term]
) -> Expansion | None:
    """Each world of the relevant variables in which `fixed` and `conditions` hold."""
    network = scene.cut
    named = [*targets, *fixed, *(v for condition in conditions for v in condition.variables)]
    relevant = graph.reachable(network.causes, named) - scene.settings.keys()
    if len(relevant) > _MOST_FACTORS or any(rows_of(c.variables) > _MOST_WORLDS for c in conditions):
        return None
    ordered = [v for v in network.order if v in relevant]
    hidden = [v for v in ordered if v not in fixed and v not in targets]
    if not hidden and not targets:
        ordered = [v for v in fixed if v in relevant]
    known = {**scene.settings, **fixed}
    ranges = {v: [known[v]] if v in known else range(network.sizes[v]) for v in (*targets, *hidden)}
    if math.prod(map(len, ranges.values())) > _MOST_WORLDS:
        return None
    if any(scene.settings.get(v, state) != state for v, state in fixed.items()):
        return Expansion(ordered, hidden, [], False)
    columns = [evaluate(condition) for condition in conditions]
    entries: dict[tuple[int, ...], Sequence[Fraction]] = {}

    def entry(variable: int, states: Mapping[int, int]) -> Fraction:
        causes = {cause: states[cause] for cause in network.causes[variable]}
        if (key := (variable, *causes.values())) not in entries:
            entries[key] = _row(queries, scene, variable, causes)
        return entries[key][states[variable]]

    products = []
    for choice in itertools.product(*ranges.values()):
        states = {**known, **dict(zip(ranges, choice))}
        if all(column.values[cell_of(states, list(column.variables), network.sizes)] is True for column in columns):
            factors = {variable: entry(variable, states) for variable in ordered}
            products.append(Product(states, factors, math.prod(factors.values(), start=Fraction(1))))
    skips_zeros = len(products) > MOST_TERMS // 2 and not all(product.value for product in products)
    products = [product for product in products if product.value or not skips_zeros]
    return Expansion(ordered, hidden, products, skips_zeros) if len(products) <= MOST_TERMS else None


def _row(queries: Queries, scene: Scene, variable: int, causes: Mapping[int, int]) -> Sequence[Fraction]:
    network = scene.cut
    if network.parents[variable] == tuple(causes):
        return network.table(variable).exact_row(cell_of(causes, list(causes), network.sizes))
    # A wide gate has no table of its own.
    return list(map(rational, queries.backend.joint(network.intervened(causes), [variable], {}).cells))
