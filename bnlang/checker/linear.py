"""Systems of linear equations, solved exactly."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction

from bnlang.numbers import Rational

# The key of an equation's constant. An equation says that the sum of its terms is 0.
ONE = -1
Linear = Mapping[int, Rational]


class System:
    """Gauss-Jordan elimination, one equation at a time."""

    def __init__(self, equations: Iterable[Linear] = ()) -> None:
        # Each solved unknown, in terms of those that are still free.
        self.solved: dict[int, dict[int, Rational]] = {}
        for equation in equations:
            self.add(equation)

    def add(self, equation: Linear) -> bool:
        """Whether the equation says something new. One that does not is left out, even if it disagrees."""
        terms = self._substituted(equation)
        pivot = max(terms, default=ONE)
        if pivot == ONE:
            return False
        scale = Fraction(-1) / terms.pop(pivot)
        self.solved[pivot] = {unknown: factor * scale for unknown, factor in terms.items()}
        for unknown, value in self.solved.items():
            if pivot in value:
                self.solved[unknown] = self._substituted(value)
        return True

    def value(self, unknown: int, free: Rational = 0) -> Rational:
        """The unknown's value, when each free unknown is `free`."""
        terms = self.solved.get(unknown, {unknown: 1})
        return sum(factor if other == ONE else factor * free for other, factor in terms.items())

    def _substituted(self, equation: Linear) -> dict[int, Rational]:
        terms: dict[int, Rational] = {}
        for unknown, factor in equation.items():
            for other, weight in self.solved.get(unknown, {unknown: 1}).items():
                terms[other] = terms.get(other, 0) + factor * weight
        return {unknown: factor for unknown, factor in terms.items() if factor}
