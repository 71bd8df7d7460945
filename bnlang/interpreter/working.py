"""Working as data: steps, whose lines are chains of equal expressions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from bnlang.numbers import Number


class Event(NamedTuple):
    """`j`, `¬Rain`, `Sky = sunny`, a variable that stands for each of its states, or any condition as text."""

    name: str
    state: str | None = None
    negated: bool = False
    # Whether it is set by `do`.
    forced: bool = False

    @property
    def text(self) -> str:
        return f"{'¬' * self.negated}{self.name}{f' = {self.state}' if self.state else ''}"


class Probability(NamedTuple):
    events: Sequence[Event]
    given: Sequence[Event] = ()


class Operation(NamedTuple):
    """`+`, `-`, `*` or `/` between the operands; `vector` for ⟨a, b⟩; `alpha` for one operand scaled to sum to 1."""

    operator: str
    operands: Sequence[Expression]


class Sum(NamedTuple):
    """A sum over all states of some variables, or over those in which some conditions hold."""

    over: Sequence[Event]
    where: Sequence[Event]
    body: Expression


Expression = Number | Probability | Operation | Sum
# Expressions that are equal, symbols first.
Line = Sequence[Expression]


class Step(NamedTuple):
    # `notation`, `cut`, `dropped`, `fact`, `weights`, `chain`, `sum`, `normalise`, `computed`, or a step of Bayes' rule
    kind: str
    title: str
    lines: Sequence[Line] = ()
    note: str = ""


Working = Sequence[Step]


def total(terms: Sequence[Expression]) -> Expression:
    return Operation("+", terms) if len(terms) > 1 else terms[0] if terms else 0.0


def product(factors: Sequence[Expression]) -> Expression:
    return Operation("*", factors) if len(factors) > 1 else factors[0] if factors else 1.0


def ratio(top: Expression, bottom: Expression) -> Expression:
    return Operation("/", [top, bottom])


def line(*forms: Expression) -> Line:
    """The forms, without one that only repeats the one before it."""
    return [form for position, form in enumerate(forms) if not position or form != forms[position - 1]]
