"""What the checker makes of a file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from bnlang.checker.scope import Mention, Scope
from bnlang.diagnostics import Diagnostic, Source, Span
from bnlang.network import Network
from bnlang.terms.term import Term


class Question(NamedTuple):
    # `query`, `explain` or `assert`
    keyword: str
    term: Term
    span: Span | None
    # " (for t = 3)" inside a loop.
    context: str = ""


class Equation(NamedTuple):
    """A fact as `value = Σ numerator[cell] × cell / Σ denominator[cell] × cell`."""

    events: Sequence[Term]
    conditions: Sequence[Term]
    span: Span
    value: Fraction
    numerator: Mapping[int, Fraction]
    denominator: Mapping[int, Fraction]


class Derivation(NamedTuple):
    """How facts fixed some entries. Cells count through the states of `scope`, the last variable fastest."""

    scope: Sequence[int]
    # Whether a cell is an entry of the last variable's table. Otherwise it is a joint probability of the scope.
    conditional: bool
    equations: Sequence[Equation]
    solution: Sequence[Fraction]
    # For each variable, the cells of its table that were left out and so come from here.
    derived: Mapping[int, frozenset[int]]


class Program(NamedTuple):
    source: Source
    # `None` if the model has errors. A question that has any is left out of `questions`.
    network: Network | None
    questions: Sequence[Question]
    diagnostics: Sequence[Diagnostic]
    scope: Scope
    # For each variable: where it is declared, the statements that give its probabilities, and its parents.
    declarations: Sequence[Span]
    definitions: Mapping[int, Sequence[Span]]
    parents: Sequence[Sequence[int]]
    # The variables that nothing gives probabilities, which is an error only once a question needs numbers.
    undefined: Sequence[int]
    # The variables whose parents are known only from their entries.
    from_entries: frozenset[int]
    derivations: Sequence[Derivation]
    # The rows that a joint left open because they never occur, by variable. They hold uniform distributions.
    open_rows: Mapping[int, Sequence[int]]
    # Every file that was read or looked for, the main one first.
    files: Sequence[str]
    # Whether any question is written, even one with a mistake or in a loop of no rounds.
    asks: bool = False

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.severity == "error"]

    @property
    def mentions(self) -> Sequence[Mention]:
        """Every use of a name in any of the files, if the checker was asked for an index."""
        return list(self.scope.mentions or ())
