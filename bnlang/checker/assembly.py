"""Puts together what the builder gathered: entries fill tables, and facts complete them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from bnlang.checker.builder import Builder
from bnlang.checker.entries import Claim, Entries
from bnlang.checker.program import Derivation
from bnlang.diagnostics import Error, Span, error, listing
from bnlang.network import Network, Table


class Assembly(NamedTuple):
    # As far as it can be built: with a cycle, not at all.
    network: Network | None
    derivations: Sequence[Derivation] = ()
    open_rows: Mapping[int, Sequence[int]] = {}


def assemble(builder: Builder) -> Assembly:
    entries, facts = _sort_claims(builder)
    unfinished = _fill_tables(builder, entries)
    if cycles := builder.structure.cycles():
        for problem in cycles:
            builder.report.add(problem)
        builder.spoilt.update(range(len(builder.variables)))
        return Assembly(None)
    nodes: list[tuple[Sequence[int], Table | None]]
    nodes = [builder.tables.get(v) or (tuple(parents), None) for v, parents in enumerate(builder.structure.parents)]
    nodes += [helper[1:] for helper in builder.formulas.helpers]
    variables = [*builder.variables, *(helper[0] for helper in builder.formulas.helpers)]
    network = Network(variables, [node[0] for node in nodes], [node[1] for node in nodes])
    assembly = _solve(builder, network, unfinished, facts) if facts else Assembly(network)
    for variable, its_entries in unfinished.items():
        if its_entries.table() is None and variable not in builder.spoilt:
            builder.report.add(_missing(its_entries), None, its_entries.claims[0].bindings)
            builder.spoilt.add(variable)
    return assembly


def _sort_claims(builder: Builder) -> tuple[list[Claim], list[Claim]]:
    """The entries and the facts."""
    structure = builder.structure
    # Without the edge that was meant, an entry cannot be told from a fact.
    claims = [claim for claim in builder.claims if claim.target not in builder.damage.edges]
    shaped = [
        (c, c.target, c.row) for c in claims if c.target is not None and c.row is not None and c.target not in c.row
    ]
    for claim, target, row in shaped:
        if target not in builder.definitions and not structure.has_edges(target, claim.span):
            structure.infer(target, list(row), claim.span)
    entries = {id(c) for c, target, row in shaped if row.keys() == structure.parents[target].keys()}
    return [c for c in claims if id(c) in entries], [c for c in claims if id(c) not in entries]


def _no_entries(builder: Builder, variable: int, span: Span) -> Entries:
    parents = {parent: builder.variables[parent] for parent in builder.structure.parents[variable]}
    return Entries(builder.variables[variable], parents, span)


def _fill_tables(builder: Builder, claims: Sequence[Claim]) -> dict[int, Entries]:
    """Make the tables that entries fill, and return the entries of the others."""
    gathered: dict[int, Entries] = {}
    for claim in claims:
        variable = claim.target
        assert variable is not None
        try:
            if variable not in gathered:
                if variable in builder.definitions:
                    if variable in builder.spoilt:
                        continue
                    raise builder.defined_twice(variable, claim.span)
                gathered[variable] = _no_entries(builder, variable, claim.span)
            gathered[variable].add(claim)
        except Error as problem:
            builder.report.add(problem, claim.span, claim.bindings)
            builder.spoilt.add(variable)
    for variable, entries in list(gathered.items()):
        builder.definitions[variable] = [claim.span for claim in entries.claims]
        for mistake, claim in entries.close_rows():
            builder.report.add(mistake, claim.span, claim.bindings)
            builder.spoilt.add(variable)
        if table := entries.table():
            builder.tables[variable] = (list(gathered.pop(variable).parents), table)
    return gathered


def _solve(builder: Builder, network: Network, unfinished: dict[int, Entries], claims: Sequence[Claim]) -> Assembly:
    from bnlang.checker.facts import facts_of
    from bnlang.checker.solver import Solver

    facts, spoilt = [fact for claim in claims for fact in facts_of(claim, network.causes)], builder.spoilt
    # With a mistake upstream, a fact can be neither used nor checked.
    while doubtful := [fact for fact in facts if not spoilt.isdisjoint(network.ancestors(fact.variables))]:
        spoilt.update(v for fact in doubtful for v in network.ancestors(fact.variables) if not network.tables[v])
        facts = [fact for fact in facts if fact not in doubtful]
    needed = sorted({v for fact in facts for v in fact.needs if not network.tables[v] and v not in unfinished})
    try:
        unstarted = {variable: _no_entries(builder, variable, builder.spans[variable]) for variable in needed}
    except Error as problem:
        builder.report.add(problem)
        return Assembly(network)
    solver = Solver(network, unfinished | unstarted, facts, builder.report)
    solver.run()
    spoilt |= solver.report_unfinished()
    return Assembly(solver.network, solver.derivations, solver.open_rows)


def _missing(entries: Entries) -> Error:
    missing = list(islice(entries.open_texts(), 1000))
    message = f"the entries of `{entries.variable.name}` leave {listing(missing)} open"
    hint = "add a line for each; one entry of a row may be left out, and takes the rest"
    return error("missing-entry", message, entries.claims[0].span, hint, fixes=entries.insertion(missing))
