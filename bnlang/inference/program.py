"""Running a plan: forward for a sum or a maximum, backward for beliefs, and a trace for states.

The backward sweep differentiates the result with respect to each factor, and a factor times its gradient is the
belief in its variables (Darwiche, A differential approach to inference in Bayesian networks, 2003).
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bnlang.inference.arithmetic import FLOATS, Array, Floats, Underflow
from bnlang.inference.fused import Fused
from bnlang.inference.plan import Layout, Plan, Step
from bnlang.network.cells import cell_of, states_at

# Told of each step when it is done.
Tick = Callable[[Step], None]


class Folded(NamedTuple):
    """All that does not depend on the varying factors, worked out once."""

    numbers: Floats
    maximise: bool
    values: dict[int, Array]
    # Lower bounds on the cells that are not 0.
    floors: dict[int, float]
    cliques: Array | None
    underflowed: bool


class Program:
    """A plan whose first `steady` factors are the same in every run.

    A backward sweep gives the beliefs in some variables, each at its place in one array of `answers`, and in the scopes
    of the given factors that are `probed`. A program holds no numbers, and threads may share it.
    """

    def __init__(
        self, plan: Plan, steady: int, answers: Mapping[int, int], probed: Collection[int], traced: bool
    ) -> None:
        self.plan, self.steady = plan, steady
        self.fused = Fused(plan, steady, answers) if plan.cliques else None
        self.keeps = traced or bool(answers or probed)
        self.varying = [factor for factor in plan.layouts if steady <= factor < plan.given]
        self.early: list[Step] = []
        self.late: list[Step] = []
        known = set(plan.ones)
        for step in plan.steps:
            if (step.left < steady or step.left in known) and (step.right < steady or step.right in known):
                known.add(step.result)
                self.early.append(step)
            else:
                self.late.append(step)

        # A variable that no clique has is read from the smallest factor that does.
        self.readings: dict[int, list[tuple[tuple[int, ...], slice]]] = {}
        unanswered = self.fused.unanswered if self.fused else dict(answers)
        for factor in sorted(plan.layouts, key=lambda factor: plan.layouts[factor].cells) if unanswered else ():
            scope = plan.scopes[factor]
            for axis, variable in enumerate(scope):
                if variable in unanswered:
                    start = unanswered.pop(variable)
                    others = (*range(axis), *range(axis + 1, len(scope)))
                    self.readings.setdefault(factor, []).append((others, slice(start, start + plan.sizes[variable])))
        self.exits = self.fused.exits if self.fused else {}
        self.read = {*self.readings, *probed, *(self.exits if answers else ())}
        # Those factors, and all that their gradients come through.
        self.wanted = wanted = set(self.read)
        for step in plan.steps:
            if step.left in wanted or step.right in wanted:
                wanted.add(step.result)

    def fold(
        self, numbers: Floats, tables: Sequence[Array], maximise: bool = False, tick: Tick | None = None
    ) -> Folded:
        """Do what needs only the steady factors. With `maximise`, the plan's maxima are taken, and not sums."""
        plan = self.plan
        values: dict[int, Array] = {}
        floors: dict[int, float] = {}
        # One table may serve thousands of variables.
        shared: dict[tuple[int, Layout], Array] = {}
        with Underflow() as underflow:
            for factor, layout in plan.layouts.items():
                if factor < self.steady:
                    key = id(tables[factor]), layout
                    if key not in shared:
                        shared[key] = _arranged(numbers.lift(tables[factor]), layout)
                    values[factor] = shared[key]
            for factor in plan.ones:
                values[factor], floors[factor] = numbers.full(plan.layouts[factor].shape, 1), 1.0
            cliques = self.fused.fold(numbers, tables) if self.fused else None
            self._forward(self.early, numbers, maximise, values, floors, underflow, tick)
        return Folded(numbers, maximise, values, floors, cliques, underflow.seen)

    def _forward(
        self,
        steps: list[Step],
        numbers: Floats,
        maximise: bool,
        values: dict[int, Array],
        floors: dict[int, float],
        underflow: Underflow,
        tick: Tick | None,
    ) -> None:
        layouts, take = self.plan.layouts, values.__getitem__ if self.keeps else values.pop
        batched = self.plan.batched
        for step in steps:
            left, right, result, _, _, inner, _, _, last, maximum, silent = step
            a, b = take(left), take(right)
            if silent and (inner or batched) and numbers is FLOATS:
                floors[result] = underflow.bound(a, floors.get(left, 0), b, floors.get(right, 0))
            if maximum and maximise:
                a = numbers.max_product(a, b)
            else:
                a = numbers.multiply(a, b) if not inner else numbers.matmul_last(a, b) if last else numbers.matmul(a, b)
            del b
            values[result] = _arranged(a, layouts[result])
            if tick:
                tick(step)


class Run:
    """One forward sweep, inside `underflow`. `tables` has the varying factors at their numbers."""

    def __init__(
        self, program: Program, folded: Folded, tables: Mapping[int, Array], underflow: Underflow, tick: Tick | None
    ) -> None:
        self.program, self.underflow, self.tick = program, underflow, tick
        self.numbers = numbers = folded.numbers
        self.values, self.floors = values, floors = folded.values.copy(), folded.floors.copy()
        underflow.seen |= folded.underflowed
        layouts = program.plan.layouts
        for factor in program.varying:
            values[factor] = _arranged(numbers.lift(tables[factor]), layouts[factor])
        if program.fused:
            assert folded.cliques is not None
            self.collected = program.fused.collect(numbers, folded.cliques, tables, folded.maximise)
            messages = self.collected.messages
            for factor, place in program.exits.items():
                values[factor] = _arranged(messages[place], layouts[factor])
        program._forward(program.late, numbers, folded.maximise, values, floors, underflow, tick)
        # A cell for each combination of the kept variables' states.
        self.result = values[program.plan.root]

    def backward(self, seed: Array, answers: Array | None = None) -> dict[int, Array]:
        """Fill in `answers`, or else return the probed factors' beliefs. `seed` weighs each cell of the result."""
        program, numbers = self.program, self.numbers
        layouts = program.plan.layouts
        beliefs: dict[int, Array] = {}
        entries = numbers.full(program.fused.message_count if program.fused else 0, 0)
        for factor, value, gradient in self._gradients(seed):
            if factor in program.exits:
                entries[program.exits[factor]] = _restored(gradient, layouts[factor]).ravel()
                continue
            belief = _restored(numbers.multiply(value, gradient), layouts[factor])
            if answers is None:
                beliefs[factor] = belief
            else:
                for others, place in program.readings[factor]:
                    answers[place] = numbers.sum(belief, others) if others else belief
        if program.fused and answers is not None:
            program.fused.distribute(numbers, self.collected, entries, answers)
        return beliefs

    def _gradients(self, seed: Array) -> Iterator[tuple[int, Array, Array]]:
        """Each factor that something is read from, with its value and its gradient. Values are freed on the way."""
        numbers, values, floors, bound = self.numbers, self.values, self.floors, self.underflow.bound
        plan, wanted, read = self.program.plan, self.program.wanted, self.program.read
        waiting = {plan.root: (seed, 0.0)}
        if plan.root in read:
            yield plan.root, self.result, seed
        for step in reversed(plan.steps):
            left, right, result, _, rows, _, columns, _, last, _, silent = step
            a, b = values.pop(left), values.pop(right)
            if result in wanted:
                gradient, floor = waiting.pop(result)
                if plan.layouts[result].axes:
                    gradient = _restored(gradient, plan.layouts[result])
                if last:
                    gradient = np.ascontiguousarray(gradient.reshape(len(a), *b.shape[1:]))
                else:
                    gradient = gradient.reshape(*a.shape[:2], -1)
                product, flip = (numbers.matmul_last, (1, 0, 2)) if last else (numbers.matmul, (0, 2, 1))
                for factor, value, other, partner, summed in (left, a, right, b, columns), (right, b, left, a, rows):
                    if factor in wanted:
                        least = 0.0
                        if silent and (summed or plan.batched) and numbers is FLOATS:
                            least = bound(gradient, floor, partner, floors.get(other, 0))
                        times, partner = product if summed else numbers.multiply, partner.transpose(flip)
                        share = times(gradient, partner) if factor == left else times(partner, gradient)
                        if factor in read:
                            yield factor, value, share
                        if factor >= plan.given:
                            waiting[factor] = share, least
            if self.tick:
                self.tick(step)

    def trace(self, steps: Sequence[Step], choose: Callable[[Array], Any]) -> dict[int, Any]:
        """The states of the variables that these steps eliminated, last step first.

        `choose` picks a position along the last axis of some weights. If it picks many, the states are arrays.
        """
        states: dict[int, Any] = {}
        numbers, sizes = self.numbers, self.program.plan.sizes

        def position(scope: Sequence[int]) -> Any:
            return cell_of(states, scope, sizes)

        for step in reversed(steps):
            a, b = self.values[step.left], self.values[step.right]
            if step.last:
                a, b = a.transpose(2, 0, 1), b.transpose(2, 0, 1)
            stack = position(step.stack)
            weights = numbers.multiply(
                a[stack, position(step.rows)], b.transpose(0, 2, 1)[stack, position(step.columns)]
            )
            choice = choose(numbers.comparable(weights))
            states.update(zip(step.inner, states_at(choice, [sizes[variable] for variable in step.inner])))
        return states

    def likeliest(self) -> dict[int, int]:
        """The states that a maximising sweep chose."""
        steps = [step for step in self.program.plan.steps if step.maximum]
        states = self.trace(steps, lambda weights: int(weights.argmax()))
        if self.program.fused:
            self.program.fused.trace(self.collected, states)
        return states


def _arranged(factor: Array, layout: Layout) -> Array:
    dims, axes, shape, dense, _ = layout
    factor = (factor if axes is None else factor.reshape(dims).transpose(axes)).reshape(shape)
    return np.ascontiguousarray(factor) if dense else factor


def _restored(factor: Array, layout: Layout) -> Array:
    """An arranged factor with the axes of its scope again."""
    dims, axes, _, _, _ = layout
    if axes is None:
        return factor.reshape(dims)
    return factor.reshape([dims[axis] for axis in axes]).transpose(sorted(range(len(axes)), key=axes.__getitem__))
