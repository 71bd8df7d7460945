"""Answers as plain data. A number is a plain `Fraction` only if it is exact and exactness was asked for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from bnlang.diagnostics import Span
from bnlang.inference import Spread
from bnlang.network import Variable
from bnlang.numbers import Number

if TYPE_CHECKING:
    from bnlang.interpreter.working import Working


class Scalar(NamedTuple):
    value: Number | bool
    # The standard error, if this is an estimate.
    error: Number | None = None


class Distribution(NamedTuple):
    """A table over some variables, the last one fastest."""

    variables: Sequence[Variable]
    cells: Sequence[Number]
    errors: Sequence[Number] | None = None


class MarginalSet(NamedTuple):
    variables: Sequence[Variable]
    rows: Sequence[Sequence[Number]]
    spreads: Sequence[Spread] | None = None

    @property
    def distributions(self) -> list[Distribution]:
        errors = [spread.errors(row) for spread, row in zip(self.spreads, self.rows)] if self.spreads else []
        return [Distribution([v], self.rows[n], errors[n] if errors else None) for n, v in enumerate(self.variables)]


class World(NamedTuple):
    variables: Sequence[Variable]
    states: Sequence[int]
    probability: Number


class Separation(NamedTuple):
    # The names along an open path, with `->` or `<-` between them. It is empty if there is none.
    path: Sequence[str]


Answer = Scalar | Distribution | MarginalSet | World | Separation


class Result(NamedTuple):
    heading: str
    answer: Answer
    span: Span | None = None
    working: Working | None = None
    # Set if the answer is an estimate.
    effective_samples: float | None = None
