"""Evaluates a term for all states of its variables at once. A constant is the case of no variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain, repeat
from typing import Any, NamedTuple

from bnlang import limits
from bnlang.diagnostics import Error, Span, listing
from bnlang.network import Variable
from bnlang.network.cells import states_at
from bnlang.network.spelling import spell_observation
from bnlang.terms.operators import FUNCTIONS, LAZY, Undefined, bounded
from bnlang.terms.term import Apply, Const, Kind, Term, Var

_ROWS = {"chance", "certain", "listed", "weights", "uniform", "noisy_or"}


class Column(NamedTuple):
    """A value for each combination of the states of `variables`, which are in order, the last one fastest."""

    variables: Mapping[int, Variable]
    values: Sequence[Any]
    # Whether any value is `Undefined`.
    faulty: bool = False

    def states_at(self, row: int) -> dict[int, int]:
        return dict(zip(self.variables, states_at(row, [len(v.domain) for v in self.variables.values()])))

    def first_fault(self) -> Error:
        row = next(row for row, value in enumerate(self.values) if type(value) is Undefined)
        return blamed(self.values[row], [(self.variables[v], s) for v, s in self.states_at(row).items()])


def blamed(fault: Undefined, states: Iterable[tuple[Variable, int]]) -> Error:
    """The error for an undefined value, with the states that lead to it."""
    found = fault.problem.diagnostics[0]
    if when := listing(spell_observation(*state) for state in states if not state[0].helper):
        found = found._replace(message=f"{found.message}, when {when}")
    return type(fault.problem)(found)


def rows_of(variables: Mapping[int, Variable]) -> int:
    rows = 1
    for variable in variables.values():
        rows *= len(variable.domain.states)
    return rows


def apply(kind: Kind, span: Span, operator: str, *operands: Term) -> Term:
    """The term for an operator on these operands, folded to a constant if they all are."""
    for operand in operands:
        if type(operand) is not Const:
            return Apply(kind, span, operator, operands)
    function = FUNCTIONS[operator]
    if kind is Kind.NUMBER and operator == "+":
        function = lambda *values: bounded(FUNCTIONS["+"](*values))  # noqa: E731
    return Const(kind, span, _guarded(function, operator, span)(*[o.value for o in operands]))  # type: ignore[attr-defined]


def constant(term: Term) -> Any:
    """The value of a term that is known to have no variables and no answers."""
    assert isinstance(term, Const)
    if type(term.value) is Undefined:
        raise term.value.problem
    return term.value


def evaluate(term: Term) -> Column:
    if isinstance(term, Const):
        return Column({}, [term.value], type(term.value) is Undefined)
    if isinstance(term, Var):
        return Column(term.variables, term.variable.domain.values, term.variable.helper and _has_faults(term))
    assert isinstance(term, Apply)
    variables = dict(sorted(term.variables.items())) if len(term.variables) > 1 else term.variables
    rows = rows_of(variables)
    if rows > limits.FORMULA_ROWS:
        hint = "it cannot be split into steps with few partial results: give its parts variables of their own"
        limits.require(rows, limits.FORMULA_ROWS, "combinations of states in one expression", term.span, hint)
    operands = [evaluate(operand) for operand in term.operands]
    function = FUNCTIONS[term.operator]
    if term.operator in _ROWS:
        function = cache(function)
    if not any(operand.faulty for operand in operands):
        try:
            return Column(variables, list(map(function, *(_spread(o, variables, rows) for o in operands))))
        except Error as problem:
            if problem.diagnostics[0].code == "limit":
                raise problem.at(term.span) from None
    guarded = cache(_guarded(function, term.operator, term.span))
    values = list(map(guarded, *(_spread(operand, variables, rows) for operand in operands)))
    return Column(variables, values, Undefined in map(type, values))


def _has_faults(term: Var) -> bool:
    return Undefined in map(type, term.variable.domain.values)


def _guarded(function: Callable[..., Any], operator: str, span: Span) -> Callable[..., Any]:
    if operator in LAZY:
        return function

    def guarded(*values: Any) -> Any:
        for value in values:
            if type(value) is Undefined:
                return value
        try:
            return function(*values)
        except Error as problem:
            return Undefined(problem.at(span))

    return guarded


def _spread(column: Column, variables: Mapping[int, Variable], rows: int) -> Iterable[Any]:
    """The column's values, repeated along each of `variables` that it does not depend on."""
    values = column.values
    if len(values) == rows:
        return values
    if len(values) == 1:
        return repeat(values[0], rows)
    block = 1
    for position, variable in reversed(list(variables.items())):
        size = len(variable.domain)
        if position not in column.variables:
            blocks = (list(values[start : start + block]) * size for start in range(0, len(values), block))
            values = list(chain.from_iterable(blocks))
        block *= size
    return values
