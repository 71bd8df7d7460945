"""Facts as linear equations in the cells of a block, and their solution."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from bnlang.checker.blocks import Block
from bnlang.checker.entries import disagree
from bnlang.checker.facts import Fact
from bnlang.checker.linear import ONE, Linear, System
from bnlang.checker.program import Equation
from bnlang.diagnostics import ImpossibleEvidence, Label, error
from bnlang.inference import Options, backend
from bnlang.network import Network
from bnlang.numbers import Rational, rational
from bnlang.terms.events import evidence_of, observe
from bnlang.terms.gates import Gates
from bnlang.terms.term import Term

EXACT = Options(exact=True, max_seconds=60)
# The share by which an entry may depend on which of some rounded facts are used.
_STEADY = Fraction(1, 1000)

Stated = Sequence[tuple[Fact, Equation]]


class Forms:
    """Probabilities as weighted sums of a block's cells. In `network`, its variables are uniform."""

    def __init__(self, block: Block, network: Network) -> None:
        self.scope, self.network = block.scope, network
        # The uniform stand-ins took this share from each cell.
        self.scale = math.prod(network.sizes[variable] for variable in block.variables)
        self._total = self._form([])

    def equation(self, fact: Fact) -> Equation:
        below = self._form(fact.conditions) if fact.conditions else self._total
        above = self._form([*fact.conditions, *fact.events])
        return Equation(fact.events, fact.conditions, fact.claim.span, fact.value, above, below)

    def _form(self, events: Sequence[Term]) -> Mapping[int, Fraction]:
        gates = Gates(len(self.network))
        if (evidence := evidence_of(observe(events, gates))) is None:
            return {}
        network, free = self.network.extended(gates.finish()), [v for v in self.scope if v not in evidence]
        try:
            joint = backend(EXACT).joint(network, free, evidence)
        except ImpossibleEvidence:
            return {}
        strides = [math.prod(network.sizes[v] for v in self.scope[axis + 1 :]) for axis in range(len(self.scope))]
        offsets = [
            [evidence[v] * stride] if v in evidence else range(0, network.sizes[v] * stride, stride)
            for v, stride in zip(self.scope, strides)
        ]
        cells = map(sum, itertools.product(*offsets))
        return {cell: rational(p) * joint.evidence * self.scale for cell, p in zip(cells, joint.cells) if p}


class Solution(NamedTuple):
    cells: list[Rational]
    used: Stated


def solve(block: Block, stated: Stated) -> Solution | None:
    """`None` if the facts are too few. If they agree only roughly, their order in the file must not choose."""
    written = _solve_in_order(block, stated)
    if written is None or all(value_at(equation, written.cells) == equation.value for _, equation in stated):
        return written
    ranked = sorted(stated, key=lambda each: (len(each[0].conditions), each[0].value, each[0].text))
    first, last = _solve_in_order(block, ranked), _solve_in_order(block, ranked[::-1])
    assert first and last
    if not holds(stated, first.cells):  # the error is clearest at the last line that is written
        return first if holds(stated, written.cells) else written
    if any(0 < min(pair) < (1 - _STEADY) * max(pair) for pair in zip(first.cells, last.cells)):
        labels = [Label(fact.claim.span, "another fact") for fact, _ in stated[:-1][:8]]
        message = "these facts agree to six digits, but an entry depends on the digits in which they differ"
        raise error("bad-fact", message, None, "give the entry itself, or leave out a rounded fact", labels=labels)
    return first


def _solve_in_order(block: Block, stated: Stated) -> Solution | None:
    system = System(block.constraints())
    used = [each for each in stated if len(system.solved) < block.cells and system.add(linear_form(each[1]))]
    return Solution([*map(system.value, range(block.cells))], used) if len(system.solved) == block.cells else None


def linear_form(equation: Equation) -> Linear:
    if not equation.conditions:
        return {**equation.numerator, ONE: -equation.value}
    cells = equation.denominator
    return {cell: equation.numerator.get(cell, 0) - equation.value * weight for cell, weight in cells.items()}


def value_at(equation: Equation, cells: Sequence[Rational]) -> Fraction | None:
    """The fact's probability with these cells, if its condition can occur."""

    def total(form: Mapping[int, Fraction]) -> Fraction:
        return sum((cells[cell] * weight for cell, weight in form.items()), Fraction(0))

    bottom = total(equation.denominator) if equation.conditions else 1
    return total(equation.numerator) / bottom if bottom else None


def holds(stated: Stated, cells: Sequence[Rational]) -> bool:
    values = ((value_at(equation, cells), equation.value) for _, equation in stated)
    return all(value is not None and not disagree(value, wanted) for value, wanted in values)
