"""Turns events into observations of single variables, which is all that inference understands."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from bnlang.diagnostics import ImpossibleEvidence
from bnlang.inference import Backend
from bnlang.network import Network
from bnlang.terms.evaluator import blamed, constant, evaluate
from bnlang.terms.gates import Gates
from bnlang.terms.operators import Undefined
from bnlang.terms.term import Apply, Const, Kind, Term


class Observation(NamedTuple):
    # `None` where the state was named directly.
    event: Term | None
    variable: int
    # `None` if the event can never hold.
    state: int | None


def conjuncts(events: Iterable[Term]) -> Iterator[Term]:
    """The smallest parts that must all hold: `¬(a or b)` is `¬a` and `¬b`."""
    waiting = [(event, True) for event in events][::-1]
    while waiting:
        term, holds = waiting.pop()
        if isinstance(term, Apply) and term.operator == "not":
            waiting.append((term.operands[0], not holds))
        elif isinstance(term, Apply) and term.operator == ("and" if holds else "or"):
            waiting += [(operand, holds) for operand in reversed(term.operands)]
        elif isinstance(term, Const):
            if constant(term) != holds:
                yield Const(Kind.EVENT, term.span, False)
        else:
            yield term if holds else Apply(Kind.EVENT, term.span, "not", [term])


def single_state(event: Term) -> tuple[int, int] | None:
    """The variable and its one state, if that is all the event says."""
    if len(event.variables) != 1 or event.asks:
        return None
    column = evaluate(event)
    if column.faulty or column.values.count(True) != 1:
        return None
    return next(iter(event.variables)), column.values.index(True)


def assignment(events: Iterable[Term]) -> dict[int, int] | None:
    """The states that the events fix, if each of them fixes one and they agree."""
    states: dict[int, int] = {}
    for event in conjuncts(events):
        if (found := single_state(event)) is None or states.setdefault(*found) != found[1]:
            return None
    return states


def observe(events: Iterable[Term], gates: Gates) -> list[Observation]:
    observations = []
    for event in conjuncts(events):
        if found := single_state(event):
            observations.append(Observation(event, *found))
        else:
            helper = gates.variable(event)
            values = helper.variable.domain.values
            observations.append(Observation(event, helper.position, values.index(True) if True in values else None))
    return observations


def evidence_of(observations: Iterable[Observation]) -> dict[int, int] | None:
    """`None` if the observations plainly contradict each other."""
    evidence: dict[int, int] = {}
    for _, variable, state in observations:
        if state is None or evidence.setdefault(variable, state) != state:
            return None
    return evidence


def probability(backend: Backend, network: Network, observations: Iterable[Observation]) -> Fraction:
    if (evidence := evidence_of(observations)) is None:
        return Fraction(0)
    try:
        return backend.joint(network, [], evidence).evidence if evidence else Fraction(1)
    except ImpossibleEvidence:
        return Fraction(0)


def require_defined(backend: Backend, network: Network, observations: Sequence[Observation]) -> None:
    """Refuse an expression that can be undefined, as `X / Y` is when `Y = 0`, given the rest of the evidence."""
    first = len(network.visible)
    helpers = {o.variable: o.event for o in observations if o.variable >= first and o.event}
    faults = [
        (Observation(term, variable, state), term, value)
        for variable, term in helpers.items()
        for state, value in enumerate(network.variables[variable].domain.values)
        if isinstance(value, Undefined)
    ]
    faulty = {fault.variable for fault, _, _ in faults}
    for fault, term, value in faults:
        # A condition that is itself undefined somewhere still rules out the states in which it is false.
        rest = [o for o in observations if o.variable not in faulty or o.variable < fault.variable]
        if probability(backend, network, [*rest, fault]):
            targets = list(term.variables)[:8]
            states = backend.most_likely(network, targets, evidence_of([*rest, fault]) or {}).states
            raise blamed(value, [(network.variables[v], state) for v, state in zip(targets, states)])
