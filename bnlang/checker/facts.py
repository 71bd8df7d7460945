"""Facts: the lines `P(…) = …` that are not entries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bnlang.checker.entries import Claim, claim_text
from bnlang.network import graph
from bnlang.network.spelling import spell_state
from bnlang.numbers import Rational, rational
from bnlang.terms.evaluator import apply
from bnlang.terms.events import conjuncts, single_state
from bnlang.terms.term import Const, Kind, Term, Var


class Fact:
    """P(events | conditions) = value"""

    def __init__(self, claim: Claim, events: Sequence[Term], value: Rational, parents: graph.Links) -> None:
        self.claim, self.events, self.conditions, self.value = claim, events, claim.conditions, rational(value)
        self.text = claim_text(events, claim.conditions)
        subjects = {v for event in events for v in event.variables}
        fixed = dict(filter(None, map(single_state, conjuncts(claim.conditions))))
        given = {v for event in claim.conditions for v in event.variables}
        self.variables = subjects | given
        # The variables on whose tables the fact depends.
        self.needs = (
            graph.requisite(parents, self.variables - fixed.keys(), fixed) if subjects - fixed.keys() else set()
        )
        self.independent = _independent_pair(parents, subjects - fixed.keys(), given)


def facts_of(claim: Claim, parents: graph.Links) -> Iterator[Fact]:
    """One fact; or for a distribution, one for each state."""
    target = claim.events[0]
    if not claim.whole or not isinstance(target, Var):
        yield Fact(claim, claim.events, next(iter(claim.values.values())), parents)
        return
    domain = target.variable.domain
    for state, value in enumerate(domain.values):
        if value is not False:
            shown = Const(target.kind, target.span, value).shown_as(spell_state(target.variable, state))
            event = target if value is True else apply(Kind.EVENT, target.span, "=", target, shown)
            yield Fact(claim, [event], claim.values.get(state, 0), parents)


def _independent_pair(parents: graph.Links, subjects: set[int], given: set[int]) -> tuple[int, int] | None:
    """Two variables of a fact that the graph leaves unrelated, the likely cause first."""
    mentioned = sorted(subjects | given)
    if not subjects or len(mentioned) > 50:
        return None
    for condition in sorted(given - subjects):
        if not graph.open_path(parents, [condition], subjects, given - subjects - {condition}):
            return condition, min(subjects)
    related, others = graph.reachable(parents, mentioned[:1]), {v: graph.reachable(parents, [v]) for v in mentioned[1:]}
    while joining := [v for v, ancestors in others.items() if ancestors & related]:
        for variable in joining:
            related |= others.pop(variable)
    return (mentioned[0], min(others)) if others else None
