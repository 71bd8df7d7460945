"""A Bayesian network. Variables are known by their position in it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from bnlang import limits
from bnlang.network import graph
from bnlang.network.table import DenseTable, RowTable, Table
from bnlang.network.variable import Variable


class Network:
    """Variables, their parents and their tables. A variable with no probabilities yet has no table.

    Helper variables come after all others. Whatever the source, the graph is proved acyclic here (`Cycle`).
    """

    def __init__(
        self, variables: Iterable[Variable], parents: Iterable[Sequence[int]], tables: Iterable[Table | None]
    ) -> None:
        self.variables = tuple(variables)
        self.parents = tuple(map(tuple, parents))
        self.tables = tuple(tables)
        self.sizes = sizes = tuple(len(variable.domain.states) for variable in self.variables)
        for variable, its_parents, table, size in zip(self.variables, self.parents, self.tables, sizes, strict=True):
            if table and table.shape != (*map(sizes.__getitem__, its_parents), size):
                raise ValueError(f"the table of {variable.name} does not fit its parents")
        self.order = tuple(graph.topological_order(self.parents))

    def __len__(self) -> int:
        return len(self.variables)

    @cached_property
    def visible(self) -> range:
        """Every variable but the helpers."""
        return range(sum(not variable.helper for variable in self.variables))

    @cached_property
    def index(self) -> dict[str, int]:
        return {self.variables[v].name: v for v in self.visible}

    @cached_property
    def rank(self) -> dict[int, int]:
        """Where each variable stands in `order`."""
        return {variable: position for position, variable in enumerate(self.order)}

    @cached_property
    def children(self) -> graph.Links:
        return graph.children_of(self.parents)

    @cached_property
    def causes(self) -> graph.Links:
        """The parents of each visible variable as its author sees them, with helpers looked through."""
        return [self._gate(v)[0] for v in self.visible] if len(self.visible) < len(self) else self.parents

    def table(self, variable: int) -> Table:
        """The table of a variable that is known to have one."""
        table = self.tables[variable]
        if table is None:
            raise ValueError(f"{self.variables[variable].name} has no table")
        return table

    def ancestors(self, variables: Iterable[int]) -> set[int]:
        """These variables and all that they descend from."""
        return graph.reachable(self.parents, variables)

    def extended(self, nodes: Sequence[tuple[Variable, Sequence[int], Table]]) -> Network:
        """This network with more variables at its end, each with its parents and table."""
        if not nodes:
            return self
        variables, parents, tables = zip(*nodes)
        return Network(self.variables + variables, self.parents + parents, self.tables + tables)

    def with_tables(self, changes: Mapping[int, tuple[Sequence[int], Table]]) -> Network:
        """This network with other parents and tables for some variables."""
        if not changes:
            return self
        parents: list[Sequence[int]] = list(self.parents)
        tables = list(self.tables)
        for variable, change in changes.items():
            parents[variable], tables[variable] = change
        return Network(self.variables, parents, tables)

    def intervened(self, settings: Mapping[int, int]) -> Network:
        """Pearl's do: these variables lose their parents and are certain of these states."""
        return self.with_tables({v: ((), RowTable((self.sizes[v],), [{s: 1}], [0])) for v, s in settings.items()})

    def whole_table(self, variable: int) -> Table | None:
        """P(variable | its causes), with the helpers of its gate summed out."""
        causes, helpers = self._gate(variable)
        if not helpers:
            return self.tables[variable]
        import numpy as np

        what = f"cells in a table for the formula of `{self.variables[variable].name}`"
        rows = math.prod(self.sizes[cause] for cause in causes)
        limits.require(rows * max(self.sizes[v] for v in (*helpers, variable)), limits.TABLE_CELLS, what)
        axes: list[int] = []
        product: Any = np.ones(())
        gate = [*helpers, variable]
        for step, node in enumerate(gate):
            family = [*self.parents[node], node]
            needed = {*causes, variable}.union(*(self.parents[later] for later in gate[step + 1 :]))
            labels = {v: label for label, v in enumerate(dict.fromkeys(axes + family))}
            kept = [*causes, variable] if node == variable else [v for v in labels if v in needed]
            left, right, out = ([labels[v] for v in scope] for scope in (axes, family, kept))
            product, axes = np.einsum(product, left, self.table(node).array, right, out), kept
        return DenseTable(np.ascontiguousarray(product))

    def without_helpers(self) -> Network:
        """The same distribution in plain tables. A gate too wide for one is refused."""
        if len(self.visible) == len(self):
            return self
        return Network(self.variables[: len(self.visible)], self.causes, map(self.whole_table, self.visible))

    def _gate(self, variable: int) -> tuple[Sequence[int], list[int]]:
        """The visible parents of a variable, and the helpers between them and it, parents first."""
        first_helper = len(self.visible)
        found = set(self.parents[variable])
        waiting = [parent for parent in found if parent >= first_helper]
        if not waiting:
            return self.parents[variable], []
        while waiting:
            new = set(self.parents[waiting.pop()]) - found
            found |= new
            waiting += [parent for parent in new if parent >= first_helper]
        return sorted(v for v in found if v < first_helper), sorted(v for v in found if v >= first_helper)
