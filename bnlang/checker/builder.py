"""Gathers the edges, entries, tables and formulas of all files into one network."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any

from bnlang import limits
from bnlang.checker import comparisons, entries, names
from bnlang.checker.damage import Damage
from bnlang.checker.declarations import Declarations
from bnlang.checker.distributions import distribution
from bnlang.checker.entries import Claim, Entries
from bnlang.checker.expressions import Resolver
from bnlang.checker.formulas import Formulas
from bnlang.checker.imports import Unit
from bnlang.checker.kinds import not_constant
from bnlang.checker.plain_tables import PlainTables
from bnlang.checker.program import Derivation
from bnlang.checker.report import Report
from bnlang.checker.structure import Structure
from bnlang.checker.tables import build_table, shape_of
from bnlang.diagnostics import Error, Label, Span, error, listing
from bnlang.network import Network, Table
from bnlang.syntax import ast
from bnlang.terms.evaluator import apply
from bnlang.terms.term import Const, Kind, Var


class Builder:
    def __init__(self, declarations: Declarations, report: Report) -> None:
        self.variables, self.spans, self.report = declarations.variables, declarations.spans, report
        self.structure = Structure(self.variables)
        self.formulas = Formulas(self.variables)
        self.plain_tables = PlainTables()
        # The parents, helpers among them, and the table of each variable that has one.
        self.tables: dict[int, tuple[Sequence[int], Table]] = {}
        self.definitions: dict[int, list[Span]] = {}
        self.claims: list[Claim] = []
        self.derivations: Sequence[Derivation] = ()
        self.open_rows: dict[int, list[int]] = {}
        self.damage = Damage()
        self.spoilt = self.damage.variables
        self._failed: set[int] = set()
        self._counted: set[Table] = set()
        self._cells = 0

    def add(self, statements: Sequence[tuple[Any, Resolver]]) -> None:
        # Edges come first, since tables are held to them.
        edges = [placed for placed in statements if isinstance(placed[0], ast.Edges | ast.Broken)]
        for statement, resolver in edges + [p for p in statements if not isinstance(p[0], ast.Edges | ast.Broken)]:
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

    def add_network(self, unit: Unit) -> None:
        """Take the tables of another tool's file."""
        assert unit.network is not None
        for variable, parents, table in zip(unit.positions, unit.network.parents, unit.network.tables):
            parents = tuple(map(unit.positions.__getitem__, parents))
            try:
                self._claim_definition(variable, self.spans[variable])
                self.structure.parents[variable] = dict.fromkeys(parents, self.spans[variable])
                if table:
                    self.tables[variable] = (parents, table)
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

    def finish(self) -> Network | None:
        """The network, as far as it can be built."""
        facts = self._sort_claims()
        if cycles := self.structure.cycles():
            for problem in cycles:
                self.report.add(problem)
            self.spoilt.update(range(len(self.variables)))
            return None
        unfinished = self._fill_entries()
        nodes: list[tuple[Sequence[int], Table | None]]
        nodes = [self.tables.get(v) or (tuple(parents), None) for v, parents in enumerate(self.structure.parents)]
        nodes += [helper[1:] for helper in self.formulas.helpers]
        variables = [*self.variables, *(helper[0] for helper in self.formulas.helpers)]
        network = Network(variables, [node[0] for node in nodes], [node[1] for node in nodes])
        if facts:
            network = self._solve(network, unfinished, facts)
        for variable, open_entries in unfinished.items():
            if variable not in self.spoilt:
                first = open_entries.claims[0]
                missing = list(islice(open_entries.open_texts(), 1000))
                message = f"the entries of `{open_entries.variable.name}` leave {listing(missing)} open"
                hint = "add a line for each; one entry of a row may be left out, and takes the rest"
                fixes = open_entries.insertion(missing)
                self.report.add(error("missing-entry", message, first.span, hint, fixes=fixes), None, first.bindings)
                self.spoilt.add(variable)
        return network

    def _claim_definition(self, variable: int, span: Span) -> None:
        if variable in self.definitions:
            raise self._defined_twice(variable, span)
        self.definitions[variable] = [span]

    def _defined_twice(self, variable: int, span: Span) -> Error:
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

    def _hold_to_edges(self, resolver: Resolver, target: Var, parents: Sequence[int], span: Span, what: str) -> bool:
        try:
            self.structure.define(target.position, parents, span, what)
        except Error as problem:
            if target.position not in self.damage.edges:
                self.report.add(problem, span, resolver.bindings)
            self.spoilt.add(target.position)
            return False
        return True

    def _table(self, resolver: Resolver, statement: ast.Table) -> None:
        header = statement.header
        entries.require_probability_header(header)
        target = self._target(resolver, header.arguments, statement.span, "table")
        parents = names.variables(resolver, header.conditions, "a table's header holds bare variables")
        names.distinct_variables(resolver, parents, header.span)
        agrees = self._hold_to_edges(resolver, target, parents, header.span, "table")
        variables, table = [self.variables[parent] for parent in parents], None
        if isinstance(statement.body, ast.PlainRows) and parents:
            shape = shape_of(target.variable, variables, header.span)
            table = self.plain_tables.build(statement.body.span.text, target.variable, variables, shape)
        table = table or build_table(resolver, statement, target, variables)
        if agrees:
            self._keep(target.position, parents, table)

    def _formula(self, resolver: Resolver, statement: ast.Formula) -> None:
        target = self._target(resolver, [statement.target], statement.span, "formula")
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
        agrees = self._hold_to_edges(resolver, target, sorted(term.variables), statement.span, "formula")
        parents, table = self.formulas.tabulate(term, target.variable)
        if agrees:
            self._keep(target.position, parents, table)

    def _keep(self, variable: int, parents: Sequence[int], table: Table) -> None:
        if table not in self._counted:
            self._counted.add(table)
            self._cells += math.prod(table.shape)
            limits.require(self._cells, limits.MODEL_CELLS, "cells in all tables together")
        self.tables[variable] = (parents, table)

    def _sort_claims(self) -> list[Claim]:
        """Keep the entries in `claims`, and return the facts."""
        structure = self.structure
        shaped = [
            (c, c.target, c.row)
            for c in self.claims
            if c.target is not None and c.row is not None and c.target not in c.row
        ]
        for claim, target, row in shaped:
            if target not in structure.drawn and target not in self.definitions:
                structure.infer(target, list(row), claim.span)
        are_entries = {id(claim) for claim, target, row in shaped if row.keys() == structure.parents[target].keys()}
        facts = [claim for claim in self.claims if id(claim) not in are_entries]
        self.claims = [claim for claim in self.claims if id(claim) in are_entries]
        return facts

    def _entries_of(self, variable: int, span: Span) -> Entries:
        parents = {parent: self.variables[parent] for parent in self.structure.parents[variable]}
        return Entries(self.variables[variable], parents, span)

    def _fill_entries(self) -> dict[int, Entries]:
        """Make the tables that entries fill, and return the entries of the others."""
        gathered: dict[int, Entries] = {}
        for claim in self.claims:
            variable = claim.target
            assert variable is not None
            try:
                if variable not in gathered:
                    if variable in self.definitions:
                        if variable in self.spoilt:
                            continue
                        raise self._defined_twice(variable, claim.span)
                    gathered[variable] = self._entries_of(variable, claim.span)
                gathered[variable].add(claim)
            except Error as problem:
                self.report.add(problem, claim.span, claim.bindings)
                self.spoilt.add(variable)
        for variable, its_entries in list(gathered.items()):
            self.definitions[variable] = [claim.span for claim in its_entries.claims]
            for mistake, claim in its_entries.close_rows():
                self.report.add(mistake, claim.span, claim.bindings)
                self.spoilt.add(variable)
            if table := its_entries.table():
                self.tables[variable] = (list(gathered.pop(variable).parents), table)
        return gathered

    def _solve(self, network: Network, unfinished: dict[int, Entries], claims: Sequence[Claim]) -> Network:
        from bnlang.checker.facts import facts_of
        from bnlang.checker.solver import Solver

        found = [fact for claim in claims for fact in facts_of(claim, network.causes)]
        # With a mistake upstream, a fact can be neither used nor checked.
        while doubtful := [fact for fact in found if not self.spoilt.isdisjoint(network.ancestors(fact.variables))]:
            self.spoilt.update(
                v for fact in doubtful for v in network.ancestors(fact.variables) if not network.tables[v]
            )
            found = [fact for fact in found if fact not in doubtful]
        unstarted = {}
        for variable in (v for v in network.visible if not network.tables[v] and v not in unfinished):
            if any(variable in fact.needs for fact in found):
                try:
                    unstarted[variable] = self._entries_of(variable, self.spans[variable])
                except Error as problem:
                    self.report.add(problem)
                    return network
        solver = Solver(network, unfinished | unstarted, found, self.report)
        solver.run()
        self.spoilt |= solver.report_unfinished()
        self.derivations, self.open_rows = solver.derivations, solver.open_rows
        for variable in list(unfinished):
            if variable not in solver.unfinished:
                del unfinished[variable]
        return solver.network
