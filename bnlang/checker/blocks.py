"""The two situations in which facts are linear: the entries of one table, and the joint of connected variables."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product

from bnlang.checker.entries import Entries
from bnlang.checker.linear import ONE, Linear
from bnlang.network import Network, Row
from bnlang.network.cells import cell_of
from bnlang.numbers import Rational
from bnlang.terms.rows import normalised

# For each variable, its rows. `None` is a row that the solution leaves open.
Solved = dict[int, dict[int, Row | None]]


class TableBlock:
    """The unknowns are the cells of one table."""

    conditional = True

    def __init__(self, variable: int, entries: Entries) -> None:
        self.variables = [variable]
        self.scope = [*entries.parents, variable]
        self.entries = entries
        self.cells = math.prod(entries.shape)
        self.unknowns = (entries.row_count - len(entries.complete)) * entries.shape[-1]

    def constraints(self) -> Iterator[Linear]:
        size = self.entries.shape[-1]
        for row in range(self.entries.row_count):
            for state, value in known_entries(self.entries, row).items():
                yield {row * size + state: 1, ONE: -value}
            yield {**dict.fromkeys(range(row * size, (row + 1) * size), 1), ONE: -1}

    def rows(self, cells: Sequence[Rational]) -> Solved:
        size = self.entries.shape[-1]
        rows = {row: dict(enumerate(cells[row * size : (row + 1) * size])) for row in self.entries.open_rows()}
        return {self.variables[0]: {row: normalised(weights) for row, weights in rows.items()}}


class JointBlock:
    """The unknowns are the cells of the joint of variables that each have all those before as parents."""

    conditional = False

    def __init__(self, variables: Sequence[int], network: Network, unfinished: Mapping[int, Entries]) -> None:
        self.variables = self.scope = list(variables)
        self.network, self.unfinished = network, unfinished
        self.cells = self.unknowns = math.prod(network.sizes[v] for v in variables)

    def constraints(self) -> Iterator[Linear]:
        yield {**dict.fromkeys(range(self.cells), 1), ONE: -1}
        for variable in self.variables:
            entries = self.unfinished.get(variable)
            for row, by_state in self._cells_by_row(variable).items():
                known = (
                    known_entries(entries, row)
                    if entries
                    else dict(enumerate(self.network.table(variable).exact_row(row)))
                )
                for state, value in known.items():
                    yield {cell: (s == state) - value for s, cells in by_state.items() for cell in cells}

    def rows(self, cells: Sequence[Rational]) -> Solved:
        solved: Solved = {}
        for variable in filter(self.unfinished.__contains__, self.variables):
            by_row, solved[variable] = self._cells_by_row(variable), {}
            for row in self.unfinished[variable].open_rows():
                weights = {state: sum(cells[cell] for cell in some) for state, some in by_row[row].items()}
                solved[variable][row] = normalised(weights) if any(weights.values()) else None
        return solved

    def _cells_by_row(self, variable: int) -> dict[int, dict[int, list[int]]]:
        """The cells of the joint under each row and state of a variable's table."""
        sizes = self.network.sizes
        parents = self.unfinished[variable].parents if variable in self.unfinished else self.network.parents[variable]
        grouped: dict[int, dict[int, list[int]]] = {}
        for cell, states in enumerate(product(*(range(sizes[v]) for v in self.scope))):
            state_of = dict(zip(self.scope, states))
            row = cell_of(state_of, list(parents), sizes)
            grouped.setdefault(row, {}).setdefault(state_of[variable], []).append(cell)
        return grouped


Block = TableBlock | JointBlock


def known_entries(entries: Entries, row: int) -> Mapping[int, Rational]:
    if isinstance(complete := entries.complete.get(row), Mapping):
        return {state: complete.get(state, Fraction(0)) for state in range(entries.shape[-1])}
    return entries.known(row)
