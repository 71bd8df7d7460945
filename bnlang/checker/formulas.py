"""Turns a formula into a table, with helper variables where it is wide."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from bnlang import limits
from bnlang.diagnostics import Error, ImpossibleEvidence
from bnlang.inference import Options, backend
from bnlang.network import Network, Table, Variable
from bnlang.terms.evaluator import Column, blamed, evaluate, rows_of
from bnlang.terms.gates import Gates, Node, signature
from bnlang.terms.operators import Undefined
from bnlang.terms.rows import uniform, uniform_table
from bnlang.terms.term import Term

Helper = tuple[Variable, Sequence[int], Table]


class Formulas:
    """The formulas of one model. Those that differ only in their variables, as in a loop, share one table."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = variables
        self.helpers: list[Helper] = []
        self._tables: dict[Hashable, Table] = {}

    def tabulate(self, term: Term, target: Variable) -> tuple[Sequence[int], Table]:
        """The parents and the table of a distribution."""
        parents = sorted(term.variables)
        key = target.domain, signature(term, {v: (rank, term.variables[v].domain) for rank, v in enumerate(parents)})
        if table := self._tables.get(key):
            return parents, table
        gates = Gates(len(self.variables) + len(self.helpers))
        narrow = gates.narrow(term)
        cells = rows_of(narrow.variables) * len(target.domain)
        limits.require(cells, limits.TABLE_CELLS, f"cells in the table of `{target.name}`", term.span)
        limits.require(len(narrow.variables), limits.PARENTS, f"parents in the table of `{target.name}`", term.span)
        column = evaluate(narrow)
        if column.faulty:
            if not gates.nodes:
                raise column.first_fault()
            self._refuse_reachable_fault(term)
            filler = uniform(target)
            column = Column(column.variables, [filler if type(v) is Undefined else v for v in column.values])
        node = Node.of_rows(target, column)
        self.helpers += gates.finish(node)
        table = node.table()
        if not gates.nodes:
            self._tables[key] = table
        return node.parents, table

    def _refuse_reachable_fault(self, term: Term) -> None:
        """Helpers depend on each other, so an undefined row may be one that no states of the parents lead to."""
        gates = Gates(len(self.variables))
        outcome = gates.variable(term)
        free = list(map(uniform_table, self.variables))
        network = Network(self.variables, [()] * len(free), free).extended(gates.finish())
        engine, parents = backend(Options()), sorted(term.variables)
        for state, value in enumerate(outcome.variable.domain.values):
            if isinstance(value, Undefined):
                try:
                    states = engine.most_likely(network, parents, {outcome.position: state}).states
                except ImpossibleEvidence:
                    continue
                except Error:
                    states = []
                raise blamed(value, [(self.variables[v], s) for v, s in zip(parents, states)])
