"""The small buckets of a plan, worked out a level at a time.

On small tables, time goes into calling numpy and not into arithmetic. So the cells of all cliques stand in one array,
those of all factors in another, and a level is a few calls over lists of places in them. The forward pass collects
messages; the backward pass is that of the Hugin junction tree (Jensen, Lauritzen and Olesen, 1990).
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from math import prod
from operator import sub
from typing import NamedTuple

import numpy as np

from bnlang.inference.arithmetic import Array, Floats
from bnlang.inference.plan import FUSED_CELLS, Plan

_COUNTING = np.arange(FUSED_CELLS, dtype=np.int16)

# A clique's partner for each of its cells, as 16-bit integers; where the partners start; and where the clique does.
_Link = tuple[bytes, int, int]


class Level(NamedTuple):
    cells: slice
    # For each of those cells, the cell of a message that it adds to.
    sums: Array
    # Pairs of a clique's cell and the message's cell that it is multiplied by.
    products: Array
    messages: Array
    maximum: bool


class Collected(NamedTuple):
    """What a forward pass leaves."""

    cliques: Array
    messages: Array


class Fused:
    """Where everything stands. The first `steady` given factors are the same in every run.

    `answers` says where in an array of answers each asked variable's distribution starts.
    """

    def __init__(self, plan: Plan, steady: int, answers: Mapping[int, int]) -> None:
        scopes, given = plan.scopes, plan.given
        self.plan = plan
        self.cliques = cliques = sorted(plan.cliques)
        self.steady: list[int] = []
        self.varying: list[int] = []
        self.unanswered = unanswered = dict(answers)
        # Where each message stands.
        places: dict[int, slice] = {}
        # Four lists of links. A link pairs each cell of a clique with a cell of a table, a message or an answer.
        links: list[list[_Link]] = [[], [], [], []]
        to_steady, to_varying, to_messages, to_answers = links
        steady_end = varying_end = message_end = cell_end = linked = level = 0
        marks, widths, lengths = [], [], []
        for clique_level, result, factors, axes, dims, cells in cliques:
            if clique_level != level:
                level = clique_level
                marks.append((cell_end, linked, level >= plan.maximising))
            axis = axes.index
            for factor in factors:
                spread, length = _spread(dims, *map(axis, scopes[factor]))
                if factor >= given:
                    to_messages.append((spread, places[factor].start, cell_end))
                    linked += cells
                elif factor < steady:
                    self.steady.append(factor)
                    to_steady.append((spread, steady_end, cell_end))
                    steady_end += length
                else:
                    self.varying.append(factor)
                    to_varying.append((spread, varying_end, cell_end))
                    varying_end += length
            for variable in axes:
                if variable in unanswered:
                    to_answers.append((_spread(dims, axis(variable))[0], unanswered.pop(variable), cell_end))
            length = prod(dims[: len(scopes[result])])
            places[result] = slice(message_end, message_end + length)
            lengths.append(length)
            widths.append(cells // length)
            message_end += length
            cell_end += cells
        self.cell_count, self.message_count = cell_end, message_end
        self.sums = sums = np.arange(message_end).repeat(np.array(widths).repeat(lengths))
        self._steady, self._varying, (products, messages), self._answers = _pairs(links)
        self.levels = [
            Level(slice(start, end), sums[start:end], products[first:last], messages[first:last], maximum)
            for (start, first, maximum), (end, last, _) in pairwise([*marks, (cell_end, linked, False)])
        ]
        # The messages that steps take over.
        self.exits = {factor: places[factor] for factor in plan.layouts if factor in places}

    def fold(self, numbers: Floats, tables: Sequence[Array]) -> Array:
        """The cliques with the steady factors multiplied in."""
        cliques = numbers.full(self.cell_count, 1)
        _absorb(numbers, cliques, [tables[factor] for factor in self.steady], *self._steady)
        return cliques

    def collect(self, numbers: Floats, folded: Array, tables: Mapping[int, Array], maximise: bool) -> Collected:
        cliques, messages = folded.copy(), numbers.full(self.message_count, 0)
        _absorb(numbers, cliques, [tables[factor] for factor in self.varying], *self._varying)
        multiply_at, add_at = numbers.multiply_at, numbers.add_at
        for cells, sums, products, taken, maximum in self.levels:
            if len(products):
                multiply_at(cliques, products, messages[taken])
            (numbers.max_at if maximum and maximise else add_at)(messages, sums, cliques[cells])
        return Collected(cliques, messages)

    def distribute(self, numbers: Floats, collected: Collected, gradients: Array, answers: Array) -> None:
        """Add the beliefs in the asked variables to `answers`, given the gradients of the exits."""
        multiply, add_at = numbers.multiply, numbers.add_at
        cliques = numbers.divide(collected.cliques, collected.messages[self.sums])
        beliefs = multiply(collected.messages, gradients)
        for cells, sums, products, taken, _ in reversed(self.levels):
            cliques[cells] = multiply(cliques[cells], beliefs[sums])
            if len(products):
                add_at(beliefs, taken, cliques[products])
        add_at(answers, self._answers[1], cliques[self._answers[0]])

    def trace(self, collected: Collected, states: dict[int, int]) -> None:
        """Complete `states` with the choices that a maximising pass made."""
        chosen = (collected.cliques == collected.messages[self.sums]).tobytes()
        end = self.cell_count
        for level, result, _, axes, dims, cells in reversed(self.cliques):
            if level < self.plan.maximising:
                break
            end -= cells
            known, row = len(self.plan.scopes[result]), 0
            for variable, size in zip(axes[:known], dims):
                row = row * size + states[variable]
            start = end + row * prod(dims[known:])
            choice = chosen.index(1, start) - start
            for place in range(len(axes) - 1, known - 1, -1):
                choice, states[axes[place]] = divmod(choice, dims[place])


def _absorb(numbers: Floats, cliques: Array, tables: list[Array], products: Array, taken: Array) -> None:
    if tables:
        numbers.multiply_at(cliques, products, numbers.lift(np.concatenate(tables, axis=None))[taken])


@lru_cache(maxsize=8192)
def _spread(dims: tuple[int, ...], *axes: int) -> tuple[bytes, int]:
    """For each cell of a clique, the cell of a factor over some of its axes; and the size of that factor."""
    strides, length = [0] * len(dims), 1
    for axis in reversed(axes):
        strides[axis] = 2 * length
        length *= dims[axis]
    return np.ndarray(dims, np.int16, _COUNTING, 0, strides).tobytes(), length


def _pairs(links: list[list[_Link]]) -> list[tuple[Array, Array]]:
    """Each list of links as two arrays: cells of cliques, and their partners."""
    spreads, starts, cliques = zip(*chain(*links))
    counts = [len(spread) >> 1 for spread in spreads]
    ends = [0, *accumulate(counts)]
    # Each cell of a clique stands as far from its place in the list as the clique's first cell does.
    partners, cells = np.array([starts, [*map(sub, cliques, ends)]]).repeat(counts, 1)
    partners += np.frombuffer(b"".join(spreads), np.int16)
    cells += np.arange(ends[-1])
    bounds = [ends[count] for count in accumulate(map(len, links), initial=0)]
    return [(cells[start:end], partners[start:end]) for start, end in pairwise(bounds)]
