"""Answers a question: the answers within it first, then the arithmetic on them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from bnlang.checker import Program, Question
from bnlang.diagnostics import Diagnostic, Error, LimitError, error
from bnlang.inference import Options
from bnlang.interpreter.answers import Answer, Result, Scalar
from bnlang.interpreter.calculation import Calculation
from bnlang.interpreter.queries import Queries
from bnlang.numbers import Rounded, decimal, fraction, is_exact
from bnlang.terms.evaluator import constant
from bnlang.terms.notation import spell
from bnlang.terms.term import Apply, Ask, Conditions, Kind, Separated, Term

_SECONDS_TO_REDO_EXACTLY = 5.0
_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=", "≈")


class Interpreter:
    def __init__(self, program: Program, options: Options) -> None:
        self.program, self.options = program, options

    def run(self, question: Question, *, explain: bool = False) -> Result | None:
        """The result, which an assertion does not have. With `explain`, every `P(…)` comes with its working."""
        try:
            return self._run(question, explain)
        except Error as problem:
            found = problem.at(question.span).diagnostics
            in_context = (d._replace(message=d.message + question.context * (d.code != "no-table")) for d in found)
            raise type(problem)(*in_context) from None

    def conditions(self, ask: Ask) -> Conditions:
        """What stands after the bar, with numbers for any answers within it."""
        return Calculation(Queries(self.program, self.options)).parts(ask)[1]

    def run_all(self, questions: Iterable[Question], *, explain: bool = False) -> Iterator[Result | Diagnostic | None]:
        """In order, each result, each mistake, and `None` for each assertion that holds."""
        said = set()
        for question in questions:
            try:
                yield self.run(question, explain=explain)
            except Error as problem:
                # Once for a whole loop, and once for all the questions that lack the same table.
                yield from (found for found in problem.diagnostics if (found.span, found.code) not in said)
                said |= {(found.span, found.code) for found in problem.diagnostics}

    def _run(self, question: Question, explain: bool) -> Result | None:
        term, sums = question.term, Calculation(Queries(self.program, self.options))
        queries, working = sums.queries, None
        answer: Answer
        if question.keyword == "assert":
            self._assert(term)
            return None
        if isinstance(term, Ask) and term.function == "P" and (explain or question.keyword == "explain"):
            from bnlang.interpreter.explain import explain_probability

            answer, working = explain_probability(queries, term, *sums.parts(term))
        elif isinstance(term, Separated):
            answer = queries.separation(term)
        elif isinstance(term, Ask) and term.kind is Kind.REPORT:
            answer = queries.report(term.function, term.targets, *sums.parts(term))
        else:
            sums = self._calculated(term, sums)
            value = constant(sums.folded(term))
            answer = Scalar(value if isinstance(value, bool) else queries.shown(value), sums.error(term))
        return Result(spell(term), answer, question.span, working, queries.effective_samples)

    def _calculated(self, term: Term, first: Calculation) -> Calculation:
        """A calculation of `term`. One in which floats cancel each other is done again in fractions."""
        first.folded(term)
        if self.options.backend == "sampling":
            first.require_decided(term)
        if not first.cancels:
            return first
        seconds = min(self.options.max_seconds, _SECONDS_TO_REDO_EXACTLY)
        exactly = Queries(self.program, self.options._replace(exact=True, max_seconds=seconds))
        second = Calculation(exactly, lambda number: Rounded(number))  # comparisons keep their tolerance
        try:
            constant(second.folded(term))
        except LimitError:
            if not first.lost:
                return first
            message = "this takes from 1 an answer so near to it that floats keep no digit of the rest"
            raise error("lost-digits", message, None, "ask for the opposite event, as in `P(not …)`") from None
        return second

    def _assert(self, claim: Term) -> None:
        sums = self._calculated(claim, Calculation(Queries(self.program, self.options)))
        if constant(sums.folded(claim)):
            return
        while isinstance(claim, Apply) and claim.operator == "and":
            claim = next(part for part in claim.operands if not constant(sums.folded(part)))
        hints = []
        message = f"`{spell(claim)}` does not hold"
        if isinstance(claim, Separated):
            hints = [f"this path is open: `{' '.join(sums.queries.separation(claim).path)}`"]
        elif isinstance(claim, Apply) and claim.operator in (*_COMPARISONS, "between", "among"):
            sides = claim.operands[:2] if claim.operator in _COMPARISONS else claim.operands[:1]
            values = [constant(sums.folded(side)) for side in sides]
            digits = 6 if len({self._text(value, 6) for value in values}) == len(values) else 15
            found = [f"`{spell(s)}` is {self._text(v, digits)}" for s, v in zip(sides, values) if s.asks]
            message += f": {' and '.join(found)}"
            if claim.operator == "=" and claim.operands[0].kind is Kind.NUMBER and not claim.operands[1].asks:
                hints = ["`≈` compares to the digits that are written"]
        raise error("assertion-failed", message, None, *hints)

    def _text(self, value: Any, digits: int) -> str:
        if isinstance(value, bool | str):
            return str(value).lower()
        exact = self.options.exact and is_exact(value) and value.denominator > 1
        return f"{fraction(value)} ≈ {decimal(value, digits)}" if exact else decimal(value, digits)
