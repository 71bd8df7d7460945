"""Lines of the form `P(…) = …`, and the tables that those which are entries fill."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from bnlang.checker import names, questions
from bnlang.checker.distributions import fixed_row, is_distribution, not_fixed
from bnlang.checker.expressions import Resolver
from bnlang.checker.kinds import items
from bnlang.checker.report import Bindings
from bnlang.checker.tables import shape_of
from bnlang.diagnostics import Error, Fix, Label, Span, error
from bnlang.network import Row, RowTable, Variable
from bnlang.network.cells import cell_of, states_at
from bnlang.network.spelling import spell_observation, spell_variable
from bnlang.numbers import Rational, decimal
from bnlang.syntax import ast
from bnlang.terms import rows
from bnlang.terms.evaluator import constant
from bnlang.terms.events import assignment
from bnlang.terms.notation import heading, spell
from bnlang.terms.term import Const, Kind, Term, Var


class Claim(NamedTuple):
    """What one line says. Whether it is an entry or a fact depends on the graph."""

    span: Span
    bindings: Bindings
    events: Sequence[Term]
    conditions: Sequence[Term]
    # The one variable that it is about, and the probabilities of some of its states; or one number for `events`.
    target: int | None
    values: Mapping[int, Rational]
    # The states that the conditions fix, if that is all they do.
    row: dict[int, int] | None
    # Whether `values` is a whole distribution, in which states that are not named have 0.
    whole: bool = False


def require_probability_header(header: ast.Call) -> None:
    if header.function.text not in questions.PROBABILITY:
        hint = f"write `P(…)` to state a probability, or `assert {header.span.text} = …` to check an answer"
        raise error("bad-call", f"a statement cannot start with `{header.function.text}(…)`", header.span, hint)
    if not header.arguments:
        raise error("bad-call", "`P` needs something before its bar", header.span)


def claim(resolver: Resolver, entry: ast.Entry) -> Claim:
    header = entry.header
    require_probability_header(header)
    bare = names.bare_variables(resolver, header.arguments[0]) if len(header.arguments) == 1 else None
    conditions = [resolver.typed(node, Kind.EVENT) for node in items(header.conditions)]
    events = [] if bare and len(bare) == 1 else [resolver.typed(node, Kind.EVENT) for node in items(header.arguments)]
    for term in (*events, *conditions):
        if term.asks:
            raise not_fixed(term, header, None)
    row = assignment(conditions)
    if bare and not events:
        target = Var(header.arguments[0].span, bare[0], resolver.scope.declared[bare[0]])
        values, domain = _shares(fixed_row(resolver, entry.value, target)), target.variable.domain
        if not (whole := not domain.is_yes_no or is_distribution(resolver, entry.value)):
            true = domain.values.index(True)
            values = {true: values.get(true, 0)}
        return Claim(entry.span, resolver.bindings, [target], conditions, bare[0], values, row, whole)
    if is_distribution(resolver, entry.value):
        hint = "give one number, or put the bare variable before the bar"
        raise error(
            "bad-distribution", f"`{header.span.text}` is one probability, not a distribution", entry.value.span, hint
        )
    term = resolver.typed(entry.value, Kind.NUMBER)
    if not isinstance(term, Const):
        raise not_fixed(term, entry.value, None)
    try:
        value = rows.probability(constant(term))
    except Error as problem:
        raise problem.at(entry.value.span) from None
    states = assignment(events)
    position, state = next(iter(states.items())) if states and len(states) == 1 else (None, 0)
    return Claim(entry.span, resolver.bindings, events, conditions, position, {state: value}, row)


def _shares(weights: Mapping[int, Rational]) -> Mapping[int, Rational]:
    total = sum(weights.values())
    return weights if total == 1 else {state: weight / Fraction(total) for state, weight in weights.items()}


def claim_text(events: Sequence[Term], conditions: Sequence[Term]) -> str:
    return heading("P", [spell(event) for event in events], [spell(event) for event in conditions])


def disagree(one: Rational, other: Rational) -> bool:
    return min(one, other) < (1 - rows.TOLERANCE) * max(one, other)


class Entries:
    """The entries of one variable, as far as they go."""

    def __init__(self, variable: Variable, parents: Mapping[int, Variable], span: Span) -> None:
        self.variable, self.parents = variable, parents
        self.shape = shape_of(variable, list(parents.values()), span)
        self.claims: list[Claim] = []
        self.complete: dict[int, Row] = {}
        self._given: dict[int, list[Claim]] = {}

    def add(self, new: Claim) -> None:
        assert new.row is not None
        row = cell_of(new.row, list(self.parents), dict(zip(self.parents, self.shape)))
        self.claims.append(new)
        self._given.setdefault(row, []).append(new)

    def close_rows(self) -> Iterator[tuple[Error, Claim]]:
        """Complete each row that lacks one entry at most, and yield the mistakes."""
        size = self.shape[-1]
        for row, claims in self._given.items():
            last = claims[-1]
            if len(claims) == 1 and last.whole:
                self.complete[row] = last.values
                continue
            try:
                known = self.known(row)
                total = sum(known.values())
                if len(known) == size - 1 and total <= 1:
                    known[next(state for state in range(size) if state not in known)] = 1 - total
                    total = 1
                if total > 1 + rows.TOLERANCE or (len(known) == size and total < 1 - rows.TOLERANCE):
                    labels = [Label(other.span, "in the same row") for other in claims[:-1][:8]]
                    message = f"the entries of `{self.text(row)}` sum to {decimal(total, 10)}, not 1"
                    raise error("row-sum", message, last.span, labels=labels)
                if len(known) >= size - 1:
                    self.complete[row] = rows.normalised(known)
            except Error as problem:
                yield problem, last

    def known(self, row: int) -> dict[int, Rational]:
        """The entries that are given for a row."""
        known: dict[int, tuple[Rational, Claim]] = {}
        for each in self._given.get(row, ()):
            for state in range(self.shape[-1]) if each.whole else each.values:
                value = each.values.get(state, 0)
                first, source = known.setdefault(state, (value, each))
                if disagree(first, value):
                    message = f"`{self.text(row, state)}` is given twice: as {decimal(first)} and as {decimal(value)}"
                    raise error("defined-twice", message, each.span, labels=[Label(source.span, "first given here")])
        return {state: value for state, (value, _) in known.items()}

    @property
    def row_count(self) -> int:
        return math.prod(self.shape[:-1])

    def open_rows(self) -> Iterator[int]:
        return (row for row in range(self.row_count) if row not in self.complete)

    def table(self) -> RowTable | None:
        if len(self.complete) < self.row_count:
            return None
        return RowTable(self.shape, [self.complete[row] for row in range(self.row_count)], range(self.row_count))

    def text(self, row: int, state: int | None = None) -> str:
        parents = list(self.parents.values())
        subject = spell_variable(self.variable.name) if state is None else spell_observation(self.variable, state)
        return heading("P", [subject], list(map(spell_observation, parents, states_at(row, self.shape[:-1]))))

    def insertion(self, missing: Sequence[str]) -> list[Fix]:
        """Lines to fill in, under the last entry. A loop would repeat them."""
        last = self.claims[-1]
        line = last.span.source.line(last.span.source.position(last.span.end)[0])
        lines = "".join(f"\n{text} = ?" for text in missing)
        return [] if last.bindings else [Fix("Insert the missing entries", line._replace(start=line.end), lines)]

    def open_texts(self) -> Iterator[str]:
        """The entries that are missing: a whole row as one, where nothing of it is given."""
        for row in self.open_rows():
            known = self.known(row)
            states = [state for state in range(self.shape[-1]) if state not in known] if known else [None]
            yield from (self.text(row, state) for state in states)
