"""One answer for each kind of question, by way of a backend."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise, product, repeat
from typing import Any

from bnlang.checker import Program, undefined_errors
from bnlang.diagnostics import ImpossibleEvidence, failure
from bnlang.inference import Joint, Options, Spread, backend
from bnlang.interpreter.answers import Answer, Distribution, MarginalSet, Separation, World
from bnlang.interpreter.scene import Scene
from bnlang.network import Network, graph
from bnlang.numbers import Number, Rounded, rational, rounded
from bnlang.terms.evaluator import Column
from bnlang.terms.events import conjuncts, evidence_of, single_state
from bnlang.terms.gates import is_small
from bnlang.terms.operators import Undefined
from bnlang.terms.term import Apply, Conditions, Const, Kind, Separated, Term


class Queries:
    """The terms that it is given hold no answers."""

    def __init__(self, program: Program, options: Options) -> None:
        assert program.network is not None
        self.program, self.options = program, options
        self.network: Network = program.network
        self.backend = backend(options)
        # The least of all estimates so far.
        self.effective_samples: float | None = None

    def scene(
        self,
        conditions: Conditions,
        targets: Sequence[int],
        events: Sequence[Term] = (),
        quantities: Sequence[Term] = (),
    ) -> Scene:
        if self.program.undefined:
            raise failure(undefined_errors(self.program))
        return Scene(self.program, self.backend, conditions, targets, events, quantities)

    def shown(self, number: Number) -> Number:
        return rounded(number) if isinstance(number, Rounded) or not self.options.exact else rational(number)

    def report(self, function: str, targets: Sequence[int] | None, events: Sequence[Term], given: Conditions) -> Answer:
        if function == "marginals":
            return self.marginals(targets, given)
        return (
            self.most_likely(targets, given)
            if function == "most_likely"
            else self.probability(targets or [], events, given)
        )

    def probability(self, targets: Sequence[int], events: Sequence[Term], given: Conditions) -> Distribution:
        """P(targets, events | given). With no targets, it has one cell."""
        variables = [self.network.variables[target] for target in targets]
        if self.options.backend == "sampling" and events and (targets or given.observed or given.states):
            return Distribution(variables, *self._sampled(targets, events, given))
        scene = self.scene(given, targets, events)
        if not scene.events:
            joint = self._joint(scene, targets)
            return Distribution(variables, joint.cells, joint.spread and joint.spread.errors(joint.cells))
        (_, variable, state), *others = scene.events
        if not targets and not others and state is not None:  # one run gives both P(event, given) and P(given)
            joint = self._joint(scene, [variable])
            errors = joint.spread and [joint.spread.errors(joint.cells)[state]]
            return Distribution([], [joint.cells[state]], errors)
        total = self._joint(scene, []).evidence if scene.given else Fraction(1)
        try:
            if (evidence := evidence_of(scene.given + scene.events)) is None:
                raise ImpossibleEvidence
            joint = self._noted(self.backend.joint(scene.network, targets, evidence))
        except ImpossibleEvidence:
            cells = math.prod(self.network.sizes[target] for target in targets)
            return Distribution(variables, [self.shown(0 * total)] * cells)
        share = joint.evidence / total
        share = share if share <= 1 else Rounded(1)
        found = [self.shown(rational(cell) * share) for cell in joint.cells]
        return Distribution(variables, found, joint.spread and [rounded(Rounded(joint.spread.evidence_error) * share)])

    def marginals(self, targets: Sequence[int] | None, given: Conditions) -> MarginalSet:
        variables = self.network.variables
        shown = variables[: len(self.network.visible)] if targets is None else [variables[v] for v in targets]
        targets = self.network.visible if targets is None else targets
        scene = self.scene(given, targets)
        with scene.evidence() as evidence:
            rows, spreads = self.backend.marginals(scene.network, targets, evidence)
        self._note(*(spreads or ())[:1])
        return MarginalSet(shown, rows, spreads)

    def most_likely(self, targets: Sequence[int] | None, given: Conditions) -> World:
        scene = self.scene(given, self.network.visible if targets is None else targets)
        with scene.evidence() as evidence:
            if targets is None:
                fixed = {*evidence, *scene.settings, *_narrowed_to_one(given.events)}
                targets = [v for v in self.network.visible if v not in fixed]
            best = self.backend.most_likely(scene.network, targets, evidence)
        return World([self.network.variables[v] for v in targets], best.states, best.probability)

    def moment(self, function: str, quantity: Term, given: Conditions) -> tuple[list[Fraction], float | None]:
        """The mean or the variance, as its positive and its negative part, which may cancel; and its error."""
        scene = self.scene(given, [], quantities=_addends(quantity) if function == "mean" else [quantity])
        sums, error = [Fraction(0), Fraction(0)], 0.0
        for column, (cells, spread) in zip(scene.quantities, self._distributions(scene)):
            values = _defined_values(column, cells)
            if function == "variance":
                centre = sum(_weighted_sums(cells, values))
                squares = {value: (value - centre) * (value - centre) for value in set(values)}
                values = list(map(squares.__getitem__, values))
            own = _weighted_sums(cells, values)
            sums = [sums[0] + own[0], sums[1] + own[1]]
            error += spread.error(list(map(float, values)), float(sum(own))) if spread else 0
        return sums, error if self.options.backend == "sampling" else None

    def _distributions(self, scene: Scene) -> Iterator[tuple[Sequence[Number], Spread | None]]:
        """The distribution over each quantity's variables. Those with one variable share a single sweep."""
        singles = list({v: None for column in scene.quantities if len(column.variables) == 1 for v in column.variables})
        if singles:
            with scene.evidence() as evidence:
                rows, spreads = self.backend.marginals(scene.network, singles, evidence)
            self._note(*(spreads or ())[:1])
            marginals = dict(zip(singles, zip(rows, spreads or repeat(None))))
        for column in scene.quantities:
            if len(column.variables) == 1:
                yield marginals[next(iter(column.variables))]
            else:
                joint = self._joint(scene, list(column.variables))
                yield joint.cells, joint.spread

    def separation(self, question: Separated) -> Separation:
        causes = self.network.causes
        path = graph.open_path(causes, question.left, set(question.right), set(question.observed))
        steps = [self.network.variables[v].name for v in path[:1]]
        for before, after in pairwise(path):
            steps += ["->" if before in causes[after] else "<-", self.network.variables[after].name]
        return Separation(steps)

    def _sampled(
        self, targets: Sequence[int], events: Sequence[Term], given: Conditions
    ) -> tuple[Sequence[Number], Sequence[float] | None]:
        """With the events as one more target, the share and its error come from one set of samples."""
        span = events[0].span
        unsplit = Apply(
            Kind.EVENT, span, "among", [Apply(Kind.EVENT, span, "and", events), Const(Kind.EVENT, span, True)]
        )
        scene = self.scene(given, targets, [unsplit])
        [(_, outcome, state)] = scene.events
        axes = list(dict.fromkeys([*targets, outcome]))
        joint, sizes = self._joint(scene, axes), scene.network.sizes
        errors = joint.spread.errors(joint.cells) if joint.spread else [0.0] * len(joint.cells)
        kept: dict[tuple[int, ...], tuple[Number, float]] = {}
        for states, cell, error in zip(product(*(range(sizes[axis]) for axis in axes)), joint.cells, errors):
            kept.setdefault(states[: len(targets)], (0.0, 0.0))
            if states[axes.index(outcome)] == state:
                kept[states[: len(targets)]] = (cell, error)
        return [cell for cell, _ in kept.values()], [error for _, error in kept.values()]

    def _joint(self, scene: Scene, targets: Sequence[int]) -> Joint:
        with scene.evidence() as evidence:
            return self._noted(self.backend.joint(scene.network, targets, evidence))

    def _noted(self, joint: Joint) -> Joint:
        if joint.spread:
            self._note(joint.spread)
        return joint

    def _note(self, *spreads: Spread) -> None:
        for spread in spreads:
            self.effective_samples = min(spread.effective_samples, self.effective_samples or float("inf"))


def _defined_values(column: Column, cells: Sequence[Number]) -> Sequence[Any]:
    """The column's values, with 0 for those that are undefined but never occur."""
    if not column.faulty:
        return column.values
    values = [value if cell else 0 for value, cell in zip(column.values, cells)]
    if Undefined in map(type, values):
        raise Column(column.variables, values).first_fault()
    return values


def _weighted_sums(cells: Sequence[Number], values: Sequence[Any]) -> list[Fraction]:
    """The sum of each value times its probability, for the positive and the negative values apart."""
    shares: dict[Any, list[Number]] = {}
    for cell, value in zip(cells, values):
        if cell:
            shares.setdefault(value, []).append(cell)
    sums = [Fraction(0), Fraction(0)]
    for value, some in shares.items():
        in_floats = all(type(cell) is float for cell in some)
        sums[value < 0] += value * (Rounded(math.fsum(some)) if in_floats else sum(map(rational, some)))
    return sums


def _addends(term: Term) -> list[Term]:
    """The mean of a wide sum is the sum of its parts' means, however many values the whole can take."""
    if not isinstance(term, Apply) or term.operator not in ("+", "count") or is_small(term):
        return [term]
    if term.operator == "count":
        return [Apply(Kind.NUMBER, term.span, "count", [truth]) for truth in term.operands]
    return [part for operand in term.operands for part in _addends(operand)]


def _narrowed_to_one(events: Sequence[Term]) -> list[int]:
    """The variables that several events together leave one state, as `X > 2, X < 4` do."""
    about: dict[int, list[Term]] = {}
    for event in conjuncts(events):
        if len(event.variables) == 1:
            about.setdefault(next(iter(event.variables)), []).append(event)
    return [v for v, some in about.items() if some[1:] and single_state(Apply(Kind.EVENT, some[0].span, "and", some))]
