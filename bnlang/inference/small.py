"""Problems so small that making a plan would take longer than the arithmetic: `einsum` does them as they stand.

`einsum` does not report underflow. So each function here returns None unless its answer is certainly sound, and the
planned engine takes over. That engine also has the last word on impossible evidence.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from bnlang.inference.arithmetic import SOUND, Array
from bnlang.inference.backend import Evidence, Joint, Likeliest, Marginals, certain, first_of_ties
from bnlang.inference.ordering import Bucket, Scope
from bnlang.network import Network
from bnlang.network.cells import states_at
from bnlang.network.table import arrays
from bnlang.numbers import Rounded

_EVERYTHING = repeat(slice(None))
# `einsum` takes 52 labels and 63 operands.
_MOST = 52
# Larger networks seldom have few worlds, so no time is spent on finding out.
VARIABLES = 24
# The most worlds that are written out in one table.
_WORLDS = 512


class _Recipe(NamedTuple):
    """The arguments of one `einsum`, and which of them the evidence cuts down."""

    operands: list[Any]
    cuts: list[tuple[int, Scope]]
    result: list[int]


# Each network's latest question, which is often asked again with other states.
_latest: WeakKeyDictionary[Network, tuple[Scope, _Recipe | None]] = WeakKeyDictionary()


def cut(table: Array, family: Scope, states: Evidence) -> Array:
    """The part of a table that agrees with the states."""
    return table[(*map(states.get, family, _EVERYTHING), ...)]


def eliminate(tables: list[Array], scopes: Sequence[Scope], buckets: Sequence[Bucket], kept: Scope) -> Joint | None:
    """The product of the tables, summed down to `kept` one bucket at a time (Dechter, 1996)."""
    last = len(buckets)
    turn = {variable: place for place, (gone, _) in enumerate(buckets) for variable in gone} | dict.fromkeys(kept, last)
    when = turn.__getitem__
    waiting: list[list[tuple[Array, Scope]]] = [[] for _ in range(last + 1)]
    for factor in zip(tables, scopes):
        waiting[min(map(when, factor[1])) if factor[1] else last].append(factor)
    for (gone, left), factors in zip([*buckets, ((), kept)], waiting):
        if not 0 < len(factors) <= _MOST:
            return None
        label = (left + gone).index
        operands: list[Any] = []
        for table, scope in factors:
            operands += table, [*map(label, scope)]
        result = np.einsum(*operands, [*range(len(left))])
        if gone:
            waiting[min(map(when, left)) if left else last].append((result, left))
    return _normalised(_sound(result.ravel(), tables))


def joint(network: Network, targets: Sequence[int], evidence: Evidence) -> Joint | None:
    return _normalised(_worlds(network, targets, evidence)) if evidence.keys().isdisjoint(targets) else None


def marginals(network: Network, targets: Sequence[int], evidence: Evidence) -> Marginals | None:
    sizes, free = network.sizes, [v for v in targets if v not in evidence]
    weights = _worlds(network, free, evidence) if sum([sizes[v] for v in free]) <= _MOST else None
    if weights is None:
        return None
    states, siblings, places = _projection(*[sizes[v] for v in free])
    sums = weights.dot(states)
    rows = map((sums / sums.dot(siblings)).tolist().__getitem__, places)
    return Marginals([certain(sizes[v], evidence[v], False) if v in evidence else next(rows) for v in targets])


def most_likely(network: Network, targets: Sequence[int], evidence: Evidence) -> Likeliest | None:
    free = [v for v in targets if v not in evidence]
    weights = _worlds(network, free, evidence)
    if weights is None:
        return None
    cells = weights.tolist()
    top, contenders = max(cells), {}
    for place in [place for place, cell in enumerate(cells) if cell > 0.999 * top]:
        states = {**evidence, **dict(zip(free, states_at(place, [network.sizes[v] for v in free])))}
        contenders[tuple([states[v] for v in targets])] = cells[place]
    best = first_of_ties({states: 1 - cell / top for states, cell in contenders.items()})
    return Likeliest(best, contenders[best] / sum(cells))


def _worlds(network: Network, kept: Sequence[int], evidence: Evidence) -> Array | None:
    """P(kept, evidence) by enumeration, if the worlds are few. The network has no more than `VARIABLES`."""
    question = (*kept, -1, *evidence)
    last, recipe = _latest.get(network, (None, None))
    if last != question:
        _latest[network] = question, (recipe := _recipe(network, kept, evidence))
    if recipe is None:
        return None
    operands = recipe.operands.copy()
    for place, family in recipe.cuts:
        operands[place] = cut(operands[place], family, evidence)
    return _sound(np.einsum(*operands, recipe.result).ravel(), operands[::2])


def _recipe(network: Network, kept: Sequence[int], observed: Collection[int]) -> _Recipe | None:
    sizes, parents, worlds = network.sizes, network.parents, 1
    relevant = sorted(network.ancestors([*kept, *observed]))
    labels: dict[int, int] = {}
    for variable in relevant:
        if variable not in observed:
            labels[variable] = len(labels)
            worlds *= sizes[variable]
            if worlds > _WORLDS:
                return None
    operands: list[Any] = []
    cuts = []
    for variable, table in zip(relevant, arrays([*map(network.table, relevant)])):
        family = (*parents[variable], variable)
        scope = [labels[v] for v in family if v in labels]
        if len(scope) < len(family):
            cuts.append((len(operands), family))
        operands += table, scope
    return _Recipe(operands, cuts, [labels[v] for v in kept]) if relevant else None


def _normalised(weights: Array | None) -> Joint | None:
    if weights is None:
        return None
    cells = weights.tolist()
    total = sum(cells)
    return Joint([cell / total for cell in cells], Rounded(*total.as_integer_ratio()))


def _sound(weights: Array, tables: list[Array]) -> Array | None:
    """The weights, if some are not 0 and none can have suffered from underflow."""
    cells = weights.tolist()
    if min(cells) > SOUND:
        return weights
    if not any(cells):
        return None
    entries = np.concatenate(tables, axis=None)
    starts = [0, *accumulate([table.size for table in tables[:-1]])]
    least = math.prod(np.minimum.reduceat(np.where(entries, entries, 1), starts).tolist())
    return weights if least > SOUND else None


@lru_cache(maxsize=256)
def _projection(*sizes: int) -> tuple[Array, Array, list[slice]]:
    """Which states each world has, which states are of one variable, and where each variable's stand."""
    starts = list(accumulate(sizes, initial=0))
    owners = np.arange(len(sizes)).repeat(sizes)
    worlds = np.indices(sizes).reshape(len(sizes), math.prod(sizes))
    states = np.equal(worlds[owners].T, [state for size in sizes for state in range(size)])
    return states.astype(float), np.equal.outer(owners, owners).astype(float), list(map(slice, starts, starts[1:]))
