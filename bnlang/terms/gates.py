"""Splits wide expressions into chains of small helper variables, one for each partial result."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from bnlang import limits
from bnlang.diagnostics import LimitError, error
from bnlang.network import YES_NO, Domain, Row, RowTable, Table, Variable
from bnlang.numbers import Rational, decimal
from bnlang.terms.evaluator import Column, evaluate, rows_of
from bnlang.terms.rows import chance
from bnlang.terms.term import Apply, Const, Kind, Term, Var

# An expression with no more combinations of states than this is simply tabulated.
_SMALL = 256
# And so is one up to this size, if its partial results turn out to be many.
_BEARABLE = 2**20
_FOLDS = {"and", "or", "+", "*", "min", "max", "count"}
_TOO_WIDE = "the partial results are too many to take it in steps"
_WAY_OUT = "round the numbers in it, so that many combinations of states give the same partial result"


class Node:
    """A variable in the making: its parents, its distinct rows, and the row for each combination of their states."""

    def __init__(self, variable: Variable, column: Column, rows: Sequence[Any], choice: Any) -> None:
        self.variable = variable
        self.parents = list(column.variables)
        self.shape = [len(parent.domain) for parent in column.variables.values()]
        self.rows: Sequence[Row] = rows
        self.choice = choice
        # Whether its states may be merged, because nothing but other nodes looks at them.
        self.internal = False

    @classmethod
    def of_rows(cls, variable: Variable, column: Column) -> Node:
        return cls(variable, column, *distinct(column.values))

    def table(self) -> Table:
        return RowTable((*self.shape, len(self.variable.domain)), self.rows, self.choice)


def distinct(values: Sequence[Any]) -> tuple[list[Any], list[int]]:
    """The different values, and the position of each value among them."""
    positions = {value: position for position, value in enumerate(dict.fromkeys(values))}
    return list(positions), list(map(positions.__getitem__, values))


class Gates:
    """The helper variables of one formula or question, numbered from `first`."""

    def __init__(self, first: int) -> None:
        self.first = first
        self.nodes: list[Node] = []
        self._rows = 0
        # Equal parts share their helpers: two thresholds on one count need one chain.
        self._stored: dict[tuple[Any, ...], Var] = {}

    def narrow(self, term: Term) -> Term:
        """A term of the same value that depends on few variables, some of which may be new helpers."""
        if not isinstance(term, Apply) or len(term.variables) < 2 or is_small(term):
            return term
        count, stored = len(self.nodes), len(self._stored)
        try:
            return self._split(term)
        except LimitError:
            if not _rows_within(term, _BEARABLE):
                rows = decimal(Fraction(rows_of(term.variables)), 2)
                message = f"this is past the limit: a table would have an estimated {rows} rows, and {_TOO_WIDE}"
                raise error("limit", message, term.span, _WAY_OUT) from None
        del self.nodes[count:]
        while len(self._stored) > stored:
            self._stored.popitem()
        return term

    def variable(self, term: Term) -> Var:
        """A variable whose states are the values of `term`."""
        if isinstance(term, Var):
            return term
        narrow = self.narrow(term)
        helper = self._store(narrow, evaluate(narrow))
        self.nodes[helper.position - self.first].internal = False
        return helper

    def column(self, term: Term) -> Column:
        """The values of `term` over a few variables, whose states stay as they are."""
        column = evaluate(self.narrow(term))
        for position in column.variables:
            if position >= self.first:
                self.nodes[position - self.first].internal = False
        return column

    def chance(self, term: Term) -> Var:
        """A new yes/no variable that has the distribution `term`."""
        column = evaluate(self.narrow(term))
        if column.faulty:
            raise column.first_fault()
        return self._add(term, Node.of_rows(Variable("", YES_NO, helper=True), column))

    def likelihood(self, subject: Var, weights: Sequence[Rational]) -> Var:
        """A new yes/no child of `subject`. Observing it true multiplies each state by its weight."""
        helper, most = Variable("", YES_NO, helper=True), Fraction(1) / max(weights)
        column = Column(subject.variables, [chance(helper, most * weight) for weight in weights])
        return self._add(subject, Node.of_rows(helper, column))

    def finish(self, *consumers: Node) -> list[tuple[Variable, Sequence[int], Table]]:
        """The helpers, to extend a network with. Partial results that no later node tells apart become one state."""
        if any(node.internal for node in self.nodes):
            users: dict[int, list[Node]] = {}
            for node in (*self.nodes, *consumers):
                for parent in node.parents:
                    users.setdefault(parent, []).append(node)
            for position, node in reversed(list(enumerate(self.nodes, self.first))):
                if node.internal:
                    _merge_states(node, position, users.get(position, []))
        cells = sum(math.prod(node.shape) * len(node.variable.domain) for node in self.nodes)
        limits.require(cells, limits.MODEL_CELLS, "cells in the steps of one expression", None, _WAY_OUT)
        return [(node.variable, node.parents, node.table()) for node in self.nodes]

    def _split(self, term: Apply) -> Term:
        operator, operands = term.operator, [self.narrow(operand) for operand in term.operands]

        def step(*parts: Term, operator: str = operator) -> Term:
            return self._reduced(Apply(term.kind, term.span, operator, parts))

        # Following the order of declaration keeps the chain beside any chain that links the operands.
        def place(operand: Term) -> int:
            return max(operand.variables, default=-1)

        if operator == "noisy_or":
            target, helper = operands[0], Const(Kind.STATE, term.span, Variable("", YES_NO))
            *causes, last = sorted(zip(operands[1::2], operands[2::2]), key=lambda cause: place(cause[0]))
            so_far: tuple[Term, ...] = ()
            for cause in causes:
                so_far = (self.chance(step(helper, *so_far, *cause)), Const(Kind.NUMBER, term.span, 1))
            return step(target, *so_far, *last)
        if operator == "if":
            rest = operands[-1]
            for position in range(len(operands) - 3, -1, -2):
                rest = step(operands[position], operands[position + 1], rest)
            return rest
        if operator not in _FOLDS or len(operands) < 3:
            return step(*operands)
        operands.sort(key=place)
        if operator == "count":
            operator, operands = "+", [Apply(Kind.NUMBER, term.span, "count", [truth]) for truth in operands]
        total = operands[0]
        for operand in operands[1:]:
            if len(total.variables) > 1:
                total = self._store(total, evaluate(total))
            total = step(total, operand, operator=operator)
        return total

    def _reduced(self, term: Apply) -> Term:
        """The term with helpers for operands that take few values, if that makes it smaller."""
        if sum(bool(operand.variables) for operand in term.operands) < 2 or is_small(term):
            return term
        columns = {}
        others: dict[int, Variable] = {}
        rows = 1
        for position, operand in enumerate(term.operands):
            column = evaluate(operand)
            if (values := len(set(column.values))) < len(column.values):
                columns[position] = column
                rows *= values
            else:
                others |= operand.variables
        if rows * rows_of(others) >= rows_of(term.variables):
            return term
        operands = [self._store(o, columns[p]) if p in columns else o for p, o in enumerate(term.operands)]
        return Apply(term.kind, term.span, term.operator, operands)

    def _store(self, term: Term, column: Column) -> Var:
        key = signature(term)
        if key not in self._stored:
            values, choice = distinct(column.values)
            self._rows += len(choice)
            limits.require(len(choice) * len(values), limits.TABLE_CELLS, "cells in one step")
            limits.require(self._rows, limits.GATE_ROWS, "partial results")
            variable = Variable("", Domain(map(str, range(len(values))), values), helper=True)
            node = Node(variable, column, [{state: 1} for state in range(len(values))], choice)
            node.internal = True
            self._stored[key] = self._add(term, node)
        return self._stored[key]

    def _add(self, term: Term, node: Node) -> Var:
        self.nodes.append(node)
        return Var(term.span, self.first + len(self.nodes) - 1, node.variable)


def signature(term: Term, names: dict[int, Any] | None = None) -> tuple[Any, ...]:
    """Equal for terms that are built alike. `names` stand in for the variables."""
    if isinstance(term, Apply):
        return (term.operator, *[signature(operand, names) for operand in term.operands])
    if isinstance(term, Var):
        return (names[term.position] if names else term.position,)
    assert isinstance(term, Const)
    value = term.value
    if isinstance(value, dict):
        return tuple((state, type(weight), *weight.as_integer_ratio()) for state, weight in value.items())
    return type(value), value.domain if isinstance(value, Variable) else value


def is_small(term: Term) -> bool:
    return _rows_within(term, _SMALL)


def _rows_within(term: Term, most: int) -> bool:
    return len(term.variables) <= limits.PARENTS and rows_of(term.variables) <= most


def _merge_states(node: Node, position: int, users: Sequence[Node]) -> None:
    import numpy as np

    size = len(node.variable.domain)
    choices = [np.reshape(user.choice, user.shape) for user in users]
    axes = [user.parents.index(position) for user in users]
    effects = [np.moveaxis(choice, axis, 0).reshape(size, -1) for choice, axis in zip(choices, axes)]
    _, kept, merged = np.unique(np.hstack([np.zeros((size, 1), int), *effects]), True, True, axis=0)
    if len(kept) == size:
        return
    for user, choice, axis in zip(users, choices, axes):
        user.choice, user.shape[axis] = choice.take(kept, axis).ravel().tolist(), len(kept)
    node.variable = Variable("", Domain(map(str, range(len(kept)))), helper=True)
    node.rows, node.choice = node.rows[: len(kept)], merged.ravel()[node.choice].tolist()
