"""Gathers the edges, entries, tables and formulas of all files, one statement at a time."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from bnlang import limits
from bnlang.checker import comparisons, entries, names
from bnlang.checker.damage import Damage
from bnlang.checker.declarations import Declarations
from bnlang.checker.distributions import distribution
from bnlang.checker.entries import Claim
from bnlang.checker.expressions import Resolver, ValueResolver
from bnlang.checker.formulas import Formulas
from bnlang.checker.imports import Unit
from bnlang.checker.kinds import not_constant
from bnlang.checker.plain_tables import PlainTables
from bnlang.checker.report import Bindings, Report
from bnlang.checker.structure import Structure
from bnlang.checker.tables import build_table, shape_of
from bnlang.diagnostics import Error, Label, Span, error
from bnlang.network import Table
from bnlang.syntax import ast
from bnlang.terms.evaluator import apply
from bnlang.terms.term import Const, Kind, Var


class Builder:
    def __init__(self, declarations: Declarations, units: Sequence[Unit], report: Report) -> None:
        self.variables, self.spans, self.report = declarations.variables, declarations.spans, report
        self.structure = Structure(self.variables, {unit.source: unit.scope.sources for unit in units})
        self.formulas = Formulas(self.variables)
        self.plain_tables = PlainTables()
        # The parents, helpers among them, and the table of each variable that has one.
        self.tables: dict[int, tuple[Sequence[int], Table]] = {}
        self.definitions: dict[int, list[Span]] = {}
        self.claims: list[Claim] = []
        self.damage = Damage()
        self.spoilt = self.damage.variables
        self._failed: set[int] = set()
        self._counted: set[Table] = set()
        self._cells = 0

    def add(self, statements: Sequence[tuple[Any, Resolver]], foreign: Sequence[Unit]) -> None:
        # Edges come first, since tables are held to them.
        self._add(placed for placed in statements if isinstance(placed[0], ast.Edges | ast.Broken))
        for unit in foreign:
            self._add_network(unit)
        self._add(placed for placed in statements if not isinstance(placed[0], ast.Edges | ast.Broken))

    def _add(self, statements: Iterable[tuple[Any, Resolver]]) -> None:
        for statement, resolver in statements:
            try:
                match statement:
                    case _ if id(statement) in self._failed:  # in an earlier round of its loop
                        self.spoil(resolver, statement)
                    case ast.Formula():
                        self._formula(resolver, statement)
                    case ast.Table():
                        self._table(resolver, statement)
                    case ast.Entry():
                        self.claims.append(entries.claim(resolver, statement))
                    case ast.Edges():
                        self.structure.draw(resolver, statement)
                    case _:
                        self.spoil(resolver, statement)
            except Error as problem:
                self.report.add(problem, statement.span, resolver.bindings)
                self.spoil(resolver, statement)

    def _add_network(self, unit: Unit) -> None:
        """Take the tables of another tool's file."""
        network, helpers = unit.network, self.formulas.helpers
        assert network is not None
        first, visible = len(self.variables) + len(helpers), len(unit.positions)
        place = (*unit.positions, *range(first, first + len(network) - visible)).__getitem__
        parents = [tuple(map(place, each)) for each in network.parents]
        helpers += [(network.variables[v], parents[v], network.table(v)) for v in range(visible, len(network))]
        for variable, own, causes, table in zip(unit.positions, parents, network.causes, network.tables):
            span = self.spans[variable]
            try:
                self._claim_definition(variable, span)
                if self._hold_to_edges(variable, list(map(place, causes)), span, "imported table", {}) and table:
                    self.tables[variable] = (own, table)
            except Error as problem:
                self.report.add(problem)

    def spoil(self, resolver: Resolver, statement: Any) -> None:
        """Note which variables a statement with a mistake was about."""
        if isinstance(statement, ast.Broken):
            if statement.opening in ("QUERY", "EXPLAIN", "ASSERT", "GIVEN"):
                return
            self.report.failures += 1
        self._failed.add(id(statement))
        self.damage.note(resolver, statement)

    def _claim_definition(self, variable: int, span: Span) -> None:
        if variable in self.definitions:
            raise self.defined_twice(variable, span)
        self.definitions[variable] = [span]

    def defined_twice(self, variable: int, span: Span) -> Error:
        first = self.definitions[variable][0]
        if first.source is span.source and first.start > span.start:
            first, span = span, first
        message = f"`{self.variables[variable].name}` is given its probabilities twice"
        hint = "use entries, one table or one formula"
        labels = [Label(first, "first given here")] * (first != span)
        return error(
            "defined-twice",
            message,
            span._replace(end=min(span.end, span.source.line(span.line).end)),
            hint,
            labels=labels,
        )

    def _target(self, resolver: Resolver, nodes: Sequence[ast.Expression], span: Span, what: str) -> Var:
        targets = names.variables(resolver, nodes, f"a {what} is for a variable")
        if len(targets) > 1:
            raise error(
                "bad-table", f"a {what} is for one variable", nodes[0].span.to(nodes[-1].span), "use a `for` loop"
            )
        self._claim_definition(targets[0], span)
        return Var(nodes[0].span, targets[0], self.variables[targets[0]])

    def _hold_to_edges(self, variable: int, parents: Sequence[int], span: Span, what: str, loop: Bindings) -> bool:
        try:
            self.structure.define(variable, parents, span, what)
        except Error as problem:
            if variable not in self.damage.edges:
                self.report.add(problem, span, loop)
            self.spoilt.add(variable)
            return False
        return True

    def _table(self, resolver: Resolver, statement: ast.Table) -> None:
        header = statement.header
        entries.require_probability_header(header)
        target = self._target(resolver, header.arguments, statement.span, "table")
        parents = names.variables(resolver, header.conditions, "a table's header holds bare variables")
        names.distinct_variables(resolver, parents, header.span)
        agrees = self._hold_to_edges(target.position, parents, header.span, "table", resolver.bindings)
        variables, table = [self.variables[parent] for parent in parents], None
        if isinstance(statement.body, ast.PlainRows) and parents:
            shape = shape_of(target.variable, variables, header.span)
            table = self.plain_tables.build(statement.body.span.text, target.variable, variables, shape)
        table = table or build_table(resolver, statement, target, variables)
        if agrees:
            self._keep(target.position, parents, table)

    def _formula(self, resolver: Resolver, statement: ast.Formula) -> None:
        target = self._target(resolver, [statement.target], statement.span, "formula")
        resolver = ValueResolver(resolver.scope, resolver.bindings)
        if statement.operator == "~":
            term = distribution(resolver, statement.value, target, formula=True)
        else:
            value = comparisons.value_of(resolver, statement.value, target, assigned=True)
            term = apply(
                Kind.DISTRIBUTION,
                statement.value.span,
                "certain",
                Const(Kind.STATE, target.span, target.variable),
                value,
            )
        if term.asks:
            raise not_constant(term, statement.value.span)
        causes = sorted(term.variables)
        agrees = self._hold_to_edges(target.position, causes, statement.span, "formula", resolver.bindings)
        parents, table = self.formulas.tabulate(term, target.variable)
        if agrees:
            self._keep(target.position, parents, table)

    def _keep(self, variable: int, parents: Sequence[int], table: Table) -> None:
        if table not in self._counted:
            self._counted.add(table)
            self._cells += math.prod(table.shape)
            limits.require(self._cells, limits.MODEL_CELLS, "cells in all tables together")
        self.tables[variable] = (parents, table)
