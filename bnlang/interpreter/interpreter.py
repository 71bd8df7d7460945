"""Answers a question: the answers within it first, then the arithmetic on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from bnlang.checker import Program, Question
from bnlang.diagnostics import Diagnostic, Error, LimitError, error
from bnlang.inference import Options
from bnlang.interpreter.answers import Answer, Result, Scalar
from bnlang.interpreter.queries import Queries
from bnlang.numbers import Number, Rounded, decimal, fraction, is_exact, rational
from bnlang.terms.evaluator import apply, constant
from bnlang.terms.notation import spell
from bnlang.terms.operators import Undefined
from bnlang.terms.term import Apply, Ask, Conditions, Const, Kind, Separated, Term

# A sum that is less than this share of its terms has lost most of the digits of a float; or nearly all.
_FEW_DIGITS, _NO_DIGITS = Fraction(1, 10**6), Fraction(1, 10**9)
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
        return _Calculation(Queries(self.program, self.options)).parts(ask)[1]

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
        term, sums = question.term, _Calculation(Queries(self.program, self.options))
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

    def _calculated(self, term: Term, first: _Calculation) -> _Calculation:
        """A calculation of `term`. One in which floats cancel each other is done again in fractions."""
        first.folded(term)
        if first.share_kept >= _FEW_DIGITS or self.options.exact or self.options.backend == "sampling":
            return first
        seconds = min(self.options.max_seconds, _SECONDS_TO_REDO_EXACTLY)
        exactly = Queries(self.program, self.options._replace(exact=True, max_seconds=seconds))
        second = _Calculation(exactly, lambda number: Rounded(number))  # comparisons keep their tolerance
        try:
            constant(second.folded(term))
        except LimitError:
            if first.share_kept >= _NO_DIGITS:
                return first
            message = "these answers cancel to within 1e-9 of each other, where floats keep no reliable digit"
            hints = "compare them with `=`, or ask for the opposite event instead of `1 - P(…)`", "or use `--exact`"
            raise error("lost-digits", message, None, *hints) from None
        return second

    def _assert(self, claim: Term) -> None:
        sums = self._calculated(claim, _Calculation(Queries(self.program, self.options)))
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


class _Calculation:
    """Puts numbers in the place of answers, each worked out once."""

    def __init__(self, queries: Queries, number: Callable[[Number], Fraction] = rational) -> None:
        self.queries, self.number = queries, number
        # The least share of its terms that any sum has kept.
        self.share_kept = Fraction(1)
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
        if len(values) == len(operands) and term.operator in ("+", "log"):
            self._watch(values if term.operator == "+" else [*values, -1], logarithm=term.operator == "log")
        return apply(term.kind, term.span, term.operator, *operands)

    def parts(self, ask: Ask) -> tuple[list[Term], Conditions]:
        """The subjects and the conditions of a question, with numbers for the answers within them."""
        given = ask.conditions
        uncertain = tuple(u._replace(distribution=self.folded(u.distribution)) for u in given.uncertain)
        events = tuple(map(self.folded, given.events))
        return list(map(self.folded, ask.subjects)), given._replace(events=events, uncertain=uncertain)

    def error(self, term: Term) -> float | None:
        """The standard error. The effects of several estimates are added, since they share their samples."""
        estimates = {key: a for key, a in self._answers.items() if isinstance(a, Scalar) and a.error is not None}
        if not estimates or term.kind is not Kind.NUMBER:
            return None
        value, total = constant(self.folded(term)), 0.0
        for key, estimate in estimates.items():
            self._answers[key] = Scalar(rational(estimate.value) + Rounded(estimate.error or 0))
            total += abs(float(constant(self.folded(term)) - value))
            self._answers[key] = estimate
        return total

    def _scalar(self, ask: Ask) -> Scalar | Undefined:
        key = id(ask.subjects)  # shared by every use of one `let`
        if key not in self._answers:
            try:
                subjects, given = self.parts(ask)
                if ask.function == "P":
                    _, [value], errors = self.queries.probability([], subjects, given)
                    self._answers[key] = Scalar(value, errors[0] if errors else None)
                else:
                    self._answers[key], terms = self.queries.moment(ask.function, subjects[0], given)
                    self._watch(terms)
            except Error as problem:  # no error unless the branch that it stands in is taken
                self._answers[key] = Undefined(problem.at(ask.span))
        return self._answers[key]

    def _watch(self, terms: Sequence[Any], *, logarithm: bool = False) -> None:
        if not all(map(is_exact, terms)) and (largest := max(map(abs, terms))):
            share = abs(sum(terms)) / largest
            # Near 1, a logarithm is still right to many decimal places.
            self.share_kept = min(self.share_kept, max(share, _NO_DIGITS) if logarithm else share)
