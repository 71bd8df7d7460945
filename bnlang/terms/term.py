"""Terms: typed expressions over the variables of a network."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple, Self

from bnlang import limits
from bnlang.diagnostics import Span, error
from bnlang.network import Variable


class Kind(Enum):
    EVENT = "a condition"
    NUMBER = "a number"
    STATE = "a named state"
    RANGE = "a range"
    DISTRIBUTION = "a distribution"
    # An answer that cannot be calculated with.
    REPORT = "a table of answers"


class Term:
    # The variables that it depends on, by position. Those inside an answer do not count.
    variables: dict[int, Variable] = {}  # noqa: RUF012 (shared, and never changed)
    asks = False
    depth = size = 1
    # How to show it, when that is not how it is built: text and precedence.
    alias: tuple[str, int] | None = None

    def __init__(self, kind: Kind, span: Span) -> None:
        self.kind = kind
        self.span = span

    def shown_as(self, text: str, precedence: int = 99, span: Span | None = None) -> Self:
        twin = copy.copy(self)
        twin.alias, twin.span = (text, precedence), span or self.span
        return twin


class Const(Term):
    def __init__(self, kind: Kind, span: Span, value: Any) -> None:
        self.kind, self.span, self.value = kind, span, value


class Var(Term):
    """The value of a variable: a truth value, a number, or the name of a state."""

    def __init__(self, span: Span, position: int, variable: Variable) -> None:
        domain = variable.domain
        self.kind = Kind.EVENT if domain.is_yes_no else Kind.NUMBER if domain.is_numeric else Kind.STATE
        self.span, self.position, self.variable = span, position, variable
        self.variables = {position: variable}


class Apply(Term):
    def __init__(self, kind: Kind, span: Span, operator: str, operands: Sequence[Term]) -> None:
        self.kind, self.span, self.operator, self.operands = kind, span, operator, operands
        variables: dict[int, Variable] = {}
        depth, size, asks = 0, 1, False
        for operand in operands:
            variables |= operand.variables
            size += operand.size
            asks |= operand.asks
            if operand.depth > depth:
                depth = operand.depth
        self.variables, self.depth, self.size, self.asks = variables, depth + 1, size, asks
        if depth > limits.NESTING:
            raise error("limit", f"this is nested past the limit of {limits.NESTING} operators", span)
        if size > limits.EXPRESSION_PARTS:
            limits.require(size, limits.EXPRESSION_PARTS, "parts in one expression, with each `let` written out", span)


class Setting(NamedTuple):
    """One part of a `do(…)`."""

    span: Span | None
    variable: int
    state: int
    # What enclosing `given` blocks had observed.
    earlier: tuple[Term, ...] = ()


class Uncertain(NamedTuple):
    """`virtual(…)` or `jeffrey(…)`."""

    rule: str
    variable: Var
    distribution: Term
    text: str


class Conditions(NamedTuple):
    """All that stands after the bar."""

    events: tuple[Term, ...] = ()
    settings: tuple[Setting, ...] = ()
    uncertain: tuple[Uncertain, ...] = ()
    texts: tuple[str, ...] = ()
    # Whether these are the conditions of a `given` block.
    in_block: bool = False
    # States that a program gave by name, which need no terms.
    states: Mapping[int, int] = {}

    @property
    def observed(self) -> tuple[Term, ...]:
        return (*self.events, *(evidence.variable for evidence in self.uncertain))


class Ask(Term):
    """`P`, `mean`, `variance`, `marginals` or `most_likely`."""

    asks = True

    def __init__(
        self,
        kind: Kind,
        span: Span,
        function: str,
        targets: Sequence[int] | None,
        subjects: Sequence[Term],
        conditions: Conditions,
    ) -> None:
        self.kind, self.span, self.function, self.conditions = kind, span, function, conditions
        # The variables whose states are asked for. `None` stands for `*`.
        self.targets = targets
        # The events before the bar, or the number to average.
        self.subjects = subjects
        # Nested answers count towards the limits too.
        whole = Apply(kind, span, function, self.parts)
        self.depth, self.size = whole.depth + 3, whole.size

    @property
    def parts(self) -> list[Term]:
        return [*self.subjects, *self.conditions.events, *(u.distribution for u in self.conditions.uncertain)]


class Separated(Term):
    """`d_separated(left, right | observed)`"""

    asks = True

    def __init__(self, span: Span, left: Sequence[int], right: Sequence[int], observed: Sequence[int]) -> None:
        self.kind, self.span, self.left, self.right, self.observed = Kind.EVENT, span, left, right, observed


def answers_in(term: Term) -> Iterator[Ask]:
    """Every question about numbers within a term, the innermost first."""
    parts = term.parts if isinstance(term, Ask) else term.operands if isinstance(term, Apply) else ()
    for part in parts:
        if part.asks:
            yield from answers_in(part)
    if isinstance(term, Ask):
        yield term
