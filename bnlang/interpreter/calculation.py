"""Arithmetic on answers."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from bnlang.diagnostics import Error, error
from bnlang.interpreter.answers import Scalar
from bnlang.interpreter.queries import Queries
from bnlang.numbers import Number, Rounded, is_exact, log, rational, rounded
from bnlang.terms.evaluator import apply, constant
from bnlang.terms.notation import spell
from bnlang.terms.operators import Undefined
from bnlang.terms.term import Apply, Ask, Conditions, Const, Kind, Separated, Term

# A sum that is less than this share of its terms has lost most of the digits of a float.
_CANCELLED = Fraction(1, 10**6)
_RELIABLE_DIGITS = 12
_DOUBT = 3


class Calculation:
    """Puts numbers in the place of answers, each worked out once."""

    def __init__(self, queries: Queries, number: Callable[[Number], Fraction] = rational) -> None:
        self.queries, self.number = queries, number
        self._in_floats = not queries.options.exact and queries.options.backend != "sampling"
        # Whether floats have lost many digits, and whether they have lost all of some complement.
        self.cancels = self.lost = False
        self._answers: dict[int, Scalar | Undefined] = {}

    def folded(self, term: Term) -> Term:
        if not term.asks:
            return term
        if isinstance(term, Separated):
            return Const(Kind.EVENT, term.span, not self.queries.separation(term).path)
        if isinstance(term, Ask):
            answer = self._scalar(term)
            value = answer if isinstance(answer, Undefined) else self.number(answer.value)
            return Const(Kind.NUMBER, term.span, value).shown_as(spell(term))
        assert isinstance(term, Apply)
        operands = [self.folded(operand) for operand in term.operands]
        values = [o.value for o in operands if isinstance(o, Const) and not isinstance(o.value, Undefined)]
        if len(values) == len(operands) and term.operator == "+":
            return Const(Kind.NUMBER, term.span, self._sum(values))
        if term.operator == "log" and values and self._in_floats:
            self.cancels |= abs(values[0] - 1) < _CANCELLED
        return apply(term.kind, term.span, term.operator, *operands)

    def parts(self, ask: Ask) -> tuple[list[Term], Conditions]:
        """The subjects and the conditions of a question, with numbers for the answers within them."""
        given = ask.conditions
        uncertain = tuple(u._replace(distribution=self.folded(u.distribution)) for u in given.uncertain)
        events = tuple(map(self.folded, given.events))
        return list(map(self.folded, ask.subjects)), given._replace(events=events, uncertain=uncertain)

    def require_decided(self, term: Term) -> None:
        """Refuse a comparison of estimates that their errors could turn either way."""
        if not isinstance(term, Apply) or not term.asks:
            return
        for operand in term.operands:
            self.require_decided(operand)
        folded = [self.folded(operand) for operand in term.operands]
        values = [o.value for o in folded if isinstance(o, Const) and o.kind is Kind.NUMBER]
        if term.kind is not Kind.EVENT or len(values) < len(folded) or Undefined in map(type, values):
            return
        slack = values.pop() / 2 if term.operator == "≈" else 0
        for other, value in zip(term.operands[1:], values[1:]):
            doubt = _DOUBT * sum(rational(self.error(side) or 0) for side in (term.operands[0], other))
            if doubt and abs(abs(values[0] - value) - slack) <= doubt:
                message = f"sampling cannot decide `{spell(term)}`: it is within {_DOUBT} standard errors of the edge"
                raise error("too-few-samples", message, None, "raise `--samples`, or use an exact backend")

    def error(self, term: Term) -> Number | None:
        """The standard error. The effects of several estimates are added, since they share their samples."""
        estimates = {key: a for key, a in self._answers.items() if isinstance(a, Scalar) and a.error is not None}
        if not estimates or term.kind is not Kind.NUMBER:
            return None
        value, total = constant(self.folded(term)), Fraction(0)
        for key, estimate in estimates.items():
            self._answers[key] = Scalar(rational(estimate.value) + Rounded(estimate.error or 0))
            total += abs(constant(self.folded(term)) - value)
            self._answers[key] = estimate
        return rounded(total)

    def _scalar(self, ask: Ask) -> Scalar | Undefined:
        key = id(ask.subjects)  # shared by every use of one `let`
        if key not in self._answers:
            try:
                subjects, given = self.parts(ask)
                if ask.function == "P":
                    _, [value], errors = self.queries.probability([], subjects, given)
                    self._answers[key] = Scalar(value, errors[0] if errors else None)
                else:
                    terms, spread = self.queries.moment(ask.function, subjects[0], given)
                    self._answers[key] = Scalar(self._sum(terms), spread)
            except Error as problem:  # no error unless the branch that it stands in is taken
                self._answers[key] = Undefined(problem.at(ask.span))
        return self._answers[key]

    def _sum(self, terms: Sequence[Any]) -> Any:
        """A sum, without the digits that floats lose when its terms nearly cancel."""
        total = sum(terms)
        if not self._in_floats or is_exact(total):
            return total
        largest = max(map(abs, terms))
        if abs(total) >= largest * _CANCELLED:
            return total
        self.cancels = True
        # A tiny complement is not "about 0": its size is the whole answer.
        self.lost |= abs(sum(filter(is_exact, terms))) == 1 and abs(total) < _CANCELLED / 1000
        unit = Fraction(10) ** (math.floor(log(largest) / math.log(10)) - _RELIABLE_DIGITS)
        return Rounded(round(total / unit) * unit)
