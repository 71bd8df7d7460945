"""One answer for each kind of question, by way of a backend."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

from bnlang.checker import Program, undefined_errors
from bnlang.diagnostics import ImpossibleEvidence, failure
from bnlang.inference import Joint, Options, Spread, backend
from bnlang.interpreter.answers import Answer, Distribution, MarginalSet, Scalar, Separation, World
from bnlang.interpreter.scene import Scene
from bnlang.network import Network, graph
from bnlang.numbers import Number, Rounded, rational, rounded
from bnlang.terms.events import conjuncts, evidence_of, single_state
from bnlang.terms.gates import is_small
from bnlang.terms.operators import Undefined
from bnlang.terms.term import Apply, Conditions, Kind, Separated, Term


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
        errors = joint.spread and [joint.spread.evidence_error * float(share)]
        return Distribution(variables, [self.shown(rational(cell) * share) for cell in joint.cells], errors)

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

    def moment(self, function: str, quantity: Term, given: Conditions) -> tuple[Scalar, list[Fraction]]:
        """The mean or the variance, and the terms that add up to it."""
        parts = _addends(quantity) if function == "mean" else [quantity]
        scene = self.scene(given, [], quantities=parts)
        positions = list(dict.fromkeys(variable.position for variable in scene.quantities))
        with scene.evidence() as evidence:
            rows, spreads = self.backend.marginals(scene.network, positions, evidence)
        self._note(*(spreads or ())[:1])
        terms: list[Fraction] = []
        error = 0.0
        number = {position: n for n, position in enumerate(positions)}
        for variable in scene.quantities:
            row = list(map(rational, rows[number[variable.position]]))
            values: list[Any] = [0 if isinstance(v, Undefined) else v for v in variable.variable.domain.values]
            if function == "variance":
                centre = sum(p * value for p, value in zip(row, values))
                values = [(value - centre) * (value - centre) for value in values]
            terms += (own := [p * value for p, value in zip(row, values)])
            if spreads:
                error += spreads[number[variable.position]].error(list(map(float, values)), float(sum(own)))
        return Scalar(sum(terms, Fraction(0)), error if spreads else None), terms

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
        scene = self.scene(given, targets, quantities=[Apply(Kind.EVENT, events[0].span, "and", events)])
        [outcome] = scene.quantities
        joint, values = self._joint(scene, [*targets, outcome.position]), outcome.variable.domain.values
        if True not in values:
            return [0.0] * (len(joint.cells) // len(values)), None
        wanted = slice(values.index(True), None, len(values))
        return joint.cells[wanted], joint.spread and joint.spread.errors(joint.cells)[wanted]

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
