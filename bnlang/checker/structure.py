"""The graph: which parents each variable has, and that it has no cycle."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise

from bnlang import limits
from bnlang.checker import names
from bnlang.checker.expressions import Resolver
from bnlang.diagnostics import Error, Fix, Label, Source, Span, error, listing
from bnlang.network import Cycle, Variable, graph
from bnlang.network.spelling import spell_variable
from bnlang.syntax import ast

# Each parent, with the statement that makes it one.
Parents = dict[int, Span]


class Structure:
    """`sights` has, for each file, itself and all that it imports."""

    def __init__(self, variables: Sequence[Variable], sights: Mapping[Source, set[Source]]) -> None:
        self.variables = variables
        self._sights = sights
        self.parents: list[Parents] = [{} for _ in variables]
        # In each file, the first edge that each variable appears in; and the variables that an edge leads to.
        self._drawn: dict[Source, dict[int, Span]] = {}
        self._effects: set[int] = set()
        self.from_entries: set[int] = set()
        self._edges = 0

    def draw(self, resolver: Resolver, edges: ast.Edges) -> None:
        groups = [names.variables(resolver, group, "an edge joins variables") for group in edges.groups]
        self._edges += sum(len(causes) * len(effects) for causes, effects in pairwise(groups))
        limits.require(self._edges, limits.EDGES, "edges", edges.span)
        for causes, effects in pairwise(groups):
            self._effects.update(effects)
            for effect in effects:
                self.parents[effect].update(dict.fromkeys(causes, edges.span))
        drawn = self._drawn.setdefault(edges.span.source, {})
        for group in groups:
            for variable in group:
                drawn.setdefault(variable, edges.span)

    def has_edges(self, variable: int, span: Span) -> bool:
        """Whether edges give the parents for the statement at `span`. An edge out of an import does not change it."""
        seen = self._sights[span.source]
        return variable in self._effects or any(
            variable in drawn for file, drawn in self._drawn.items() if file in seen
        )

    def define(self, variable: int, parents: Sequence[int], span: Span, what: str) -> None:
        """Take the parents of a table or a formula, which must agree with any edges."""
        drawn = self.parents[variable]
        if not self.has_edges(variable, span):
            self.parents[variable] = dict.fromkeys(parents, span)
        elif drawn.keys() == set(parents):
            self.parents[variable] = {parent: drawn[parent] for parent in parents}
        else:
            raise self._disagreement(variable, parents, span, what)

    def infer(self, variable: int, parents: Sequence[int], span: Span) -> None:
        """Take what follows the bar in an entry."""
        for parent in parents:
            self.parents[variable].setdefault(parent, span)
            self.from_entries.add(variable)

    def cycles(self) -> list[Error]:
        """An error for each cycle, up to a few."""
        parents = [list(each) for each in self.parents]
        found: list[Error] = []
        while len(found) < 5:
            try:
                graph.topological_order(parents)
                break
            except Cycle as cycle:
                found.append(self._cycle(cycle.nodes))
                for node in cycle.nodes:
                    parents[node] = []
        return found

    def _name(self, variable: int) -> str:
        return spell_variable(self.variables[variable].name)

    def _disagreement(self, variable: int, parents: Sequence[int], span: Span, what: str) -> Error:
        name, drawn = self._name(variable), self.parents[variable]
        if extra := [self._name(parent) for parent in parents if parent not in drawn]:
            edge = f"{', '.join(extra)} -> {name}"
            start = span.source.line(span.line).start
            fix = Fix(f"Add the edge `{edge}`", Span(span.source, start, start), f"{edge}\n")
            message = f"the {what} of `{name}` depends on {listing(extra)}, but no edge says so"
            first = next(each[variable] for each in self._drawn.values() if variable in each)
            label = Label(first, f"`{name}` is in an edge, so edges give all its parents")
            return error("missing-edge", message, span, f"add the edge `{edge[:200]}`", labels=[label], fixes=[fix])
        unused = [parent for parent in drawn if parent not in parents]
        message = f"an edge leads from {listing(map(self._name, unused))} to `{name}`, but its {what} leaves that out"
        hint = f"add the parent to the {what}, or remove the edge"
        return error("unused-edge", message, span, hint, labels=[Label(drawn[unused[0]], "the edge")])

    def _cycle(self, nodes: list[int]) -> Error:
        links = list(pairwise([*nodes, nodes[0]]))
        spans: Mapping[Span, tuple[int, int]] = {
            self.parents[child][parent]: (parent, child) for parent, child in links
        }
        route = [self._name(node) for node in [*nodes, nodes[0]]]
        shown = " -> ".join(route if len(route) < 30 else [*route[:14], "…", *route[-14:]])
        *others, last = sorted(spans, key=lambda span: (span.source.name, span.start))
        labels = [Label(span, " -> ".join(map(self._name, spans[span]))) for span in others[:30]]
        hint = "remove one of these links"
        if guessed := [(parent, child) for parent, child in links if child in self.from_entries]:
            parent, child = next((link for link in links if link not in guessed), links[0])
            if child in self._effects:  # that edge is written already
                parent, child = guessed[0]
            edge = f"{self._name(parent)} -> {self._name(child)}"
            hint = f"if one line is a fact, say which way the edge runs, as in `{edge}`"
        return error("cycle", f"the graph has a cycle: `{shown}`", last, hint, labels=labels)
