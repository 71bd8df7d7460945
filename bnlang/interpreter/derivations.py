"""Shows how facts fixed the entries that were left out."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from bnlang.checker import Derivation, Equation
from bnlang.diagnostics import counted
from bnlang.interpreter.chain_rule import MOST_TERMS
from bnlang.interpreter.queries import Queries
from bnlang.interpreter.symbols import Symbols
from bnlang.interpreter.working import Expression, Line, Operation, Probability, Step, line, product, ratio, total
from bnlang.numbers import rational

Form = Mapping[int, Fraction]


def derivation_step(derivation: Derivation, queries: Queries, symbols: Symbols) -> Step:
    lines = sorted({equation.span.line for equation in derivation.equations})
    where = f"line {lines[0]}" if len(lines) == 1 else f"lines {', '.join(map(str, lines[:-1]))} and {lines[-1]}"
    title = f"Entries that follow from {'the fact' if len(lines) == 1 else 'the facts'} on {where}"
    if len(derivation.solution) > 2 * MOST_TERMS:
        return Step("fact", title, note=f"They solve {counted(len(derivation.equations), 'linear equation')}.")
    writer = _Writer(derivation, queries, symbols)
    if derivation.conditional:
        return Step("fact", title, list(writer.table_lines()))
    note = "Each line of the model is an equation in the joint probabilities. Solved together, they give the rest."
    return Step("fact", title, list(writer.joint_lines()), note)


class _Entry(NamedTuple):
    symbol: Probability
    # The cells of the joint under the entry, and under its whole row.
    own: Sequence[int]
    row: Sequence[int]
    value: Fraction
    derived: bool
    last_of_row: bool


class _Writer:
    def __init__(self, derivation: Derivation, queries: Queries, symbols: Symbols) -> None:
        self.derivation, self.queries, self.symbols = derivation, queries, symbols
        self.network, self.shown = queries.network, queries.shown
        ranges = (range(self.network.sizes[variable]) for variable in derivation.scope)
        self.cells = [dict(zip(derivation.scope, states)) for states in itertools.product(*ranges)]

    def table_lines(self) -> Iterator[Line]:
        *parents, variable = self.derivation.scope
        size, solution = self.network.sizes[variable], self.derivation.solution
        unknown = self.derivation.derived[variable]
        chances = list(map(rational, self.queries.backend.joint(self.network, parents, {}).cells))

        def entry(cell: int) -> Expression:
            return self.symbols.entry(variable, self.cells[cell])

        def row_chance(cell: int) -> list[Expression]:
            return [Probability(self.symbols.states({v: self.cells[cell][v] for v in parents}))] if parents else []

        def numbers(form: Form, constant: Fraction) -> Expression:
            entries = {cell: entry(cell) if cell in unknown else self.shown(solution[cell]) for cell in form}
            terms = [product([entries[cell], *[self.shown(w)] * (w != 1)]) for cell, w in form.items()]
            return total([*terms, *[self.shown(constant)] * bool(constant)])

        appearing: set[int] = set()
        for equation in self.derivation.equations:
            (top, above), (bottom, below) = (
                _without_whole_rows(f, size) for f in (equation.numerator, equation.denominator)
            )
            if not bottom:  # the condition's probability is known, so it is divided out
                top, above, below = {cell: w / below for cell, w in top.items()}, above / below, Fraction(1)
            weights = [*top.items(), *bottom.items()]
            if (
                not above
                and not (bottom and below)
                and all(abs(w - chances[c // size]) * 10**9 <= w for c, w in weights)
            ):
                sums = [total([product([entry(cell), *row_chance(cell)]) for cell in form]) for form in (top, bottom)]
                yield line(self._fact(equation), ratio(*sums) if bottom else sums[0])
                left: Line = [self.shown(equation.value)]
            else:
                left = [self._fact(equation), self.shown(equation.value)]
            yield line(*left, ratio(numbers(top, above), numbers(bottom, below)) if bottom else numbers(top, above))
            appearing |= unknown & {*top, *bottom}
        for cell in sorted(appearing):
            steps: list[Expression] = []
            if len(self.derivation.equations) == 1 == len(appearing) and not bottom:
                rest = above + sum(w * solution[other] for other, w in top.items() if other != cell)
                gap = (
                    Operation("-", [self.shown(equation.value), self.shown(rest)])
                    if rest
                    else self.shown(equation.value)
                )
                steps = [ratio(gap, self.shown(top[cell])) if top[cell] != 1 else gap]
            yield line(entry(cell), *steps, self.shown(solution[cell]))
        for cell in sorted(unknown - appearing):
            others = [other for other in range(cell - cell % size, cell - cell % size + size) if other != cell]
            rest_of_row = Operation("-", [self.shown(Fraction(1)), *(self.shown(solution[other]) for other in others)])
            yield line(entry(cell), rest_of_row, self.shown(solution[cell]))

    def joint_lines(self) -> Iterator[Line]:
        solution, shown = self.derivation.solution, self.shown
        joints = [Probability(self.symbols.states(cell)) for cell in self.cells]
        entries = list(self._entries())

        def share(parts: Sequence[Expression], own: Sequence[int], row: Sequence[int]) -> Expression:
            top, bottom = (total([parts[cell] for cell in some]) for some in (own, row))
            return ratio(top, bottom) if len(row) < len(parts) else top

        for entry in entries:
            if not entry.derived and not entry.last_of_row:
                yield line(entry.symbol, share(joints, entry.own, entry.row), shown(entry.value))
        stated = set()
        for equation in self.derivation.equations:
            if not equation.conditions and list(equation.numerator.values()) == [1]:  # the fact is one cell
                stated.add(cell := next(iter(equation.numerator)))
                yield line(joints[cell], shown(equation.value))
                continue
            top, bottom = (
                total([product([*[shown(weight)] * (weight != 1), joints[cell]]) for cell, weight in form.items()])
                for form in (equation.numerator, equation.denominator)
            )
            yield line(self._fact(equation), ratio(top, bottom) if equation.conditions else top, shown(equation.value))
        yield line(total(joints), shown(Fraction(1)))
        yield from (line(joints[cell], shown(value)) for cell, value in enumerate(solution) if cell not in stated)
        for entry in entries:
            if entry.derived:
                yield line(entry.symbol, share([*map(shown, solution)], entry.own, entry.row), shown(entry.value))

    def _entries(self) -> Iterator[_Entry]:
        """Each entry whose condition can occur."""
        solution = self.derivation.solution
        for variable in self.derivation.scope:
            family = [*self.network.parents[variable], variable]
            for number, states in enumerate(itertools.product(*(range(self.network.sizes[v]) for v in family))):
                fixed = dict(zip(family, states))
                row = [n for n, cell in enumerate(self.cells) if all(cell[v] == fixed[v] for v in family[:-1])]
                own = [n for n in row if self.cells[n][variable] == fixed[variable]]
                if chance := sum((solution[n] for n in row), Fraction(0)):
                    value = sum((solution[n] for n in own), Fraction(0)) / chance
                    derived = number in self.derivation.derived.get(variable, ())
                    last = states[-1] + 1 == self.network.sizes[variable]
                    yield _Entry(self.symbols.entry(variable, fixed), own, row, value, derived, last)

    def _fact(self, equation: Equation) -> Probability:
        return Probability(self.symbols.events(equation.events), self.symbols.events(equation.conditions))


def _without_whole_rows(form: Form, size: int) -> tuple[Form, Fraction]:
    """A row whose entries all have one weight adds just that weight, since they sum to 1."""
    whole = {c // size for c in form if c % size == 0 and all(form.get(c + s) == form[c] for s in range(size))}
    rest = {cell: weight for cell, weight in form.items() if cell // size not in whole}
    return rest, sum((form[row * size] for row in whole), Fraction(0))
