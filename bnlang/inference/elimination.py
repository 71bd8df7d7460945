"""Variable elimination (Zhang and Poole, 1994) as a planned contraction of arrays.

Work is done in plain floats. Only if one underflowed, and a cell of the answer is small enough for that to matter, is
it done again in wide floats.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any, TypeVar

import numpy as np

from bnlang.inference import cost, planner, small
from bnlang.inference.arithmetic import FLOATS, INTEGERS, SOUND, WIDE, Array, Floats, Ranked, Underflow
from bnlang.inference.backend import (
    TIE,
    Evidence,
    Joint,
    Likeliest,
    Marginals,
    Options,
    certain,
    impossible,
    tie_penalty,
)
from bnlang.inference.exact import ExactTables
from bnlang.inference.program import Folded, Run, Tick
from bnlang.inference.propagation import with_forced_states
from bnlang.inference.task import WORK, Question, Task
from bnlang.network import Network
from bnlang.network.table import arrays
from bnlang.numbers import Number, Rounded, rounded

Answer = TypeVar("Answer")
# A plan pays for itself once a question is asked again and again.
_RUNS_BEFORE_A_PLAN = 3


class Elimination:
    """Given some `patience` in seconds, it raises `Slow` before longer work, so that another way can be weighed."""

    def __init__(self, options: Options, patience: float = math.inf) -> None:
        self.options, self.patience = options, patience

    def joint(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Joint:
        evidence = with_forced_states(network, evidence)
        question = Question("joint", tuple(targets), frozenset(evidence), self.options.exact)
        (work,) = self._prepare(network, question, evidence)
        cells, total = work.at_once() or work.attempt(_joint)
        for place, target in enumerate(targets) if len(work.task.open) < len(targets) else ():
            if target in evidence:  # every other state of it has probability 0
                block = math.prod(network.sizes[v] for v in targets[place + 1 :] if v not in evidence)
                zeros = certain(2, 1, question.exact)[:1] * block
                before, after = zeros * evidence[target], zeros * (network.sizes[target] - 1 - evidence[target])
                cells = [
                    p for start in range(0, len(cells), block) for p in before + cells[start : start + block] + after
                ]
        return Joint(cells, total)

    def marginals(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Marginals:
        if len(targets) == 1:
            return Marginals([self.joint(network, targets, evidence).cells])
        exact, sizes, evidence = self.options.exact, network.sizes, with_forced_states(network, evidence)
        rows: dict[int, list[Number]] = {}
        for work in self._prepare(network, Question("marginals", tuple(targets), frozenset(evidence), exact), evidence):
            rows.update(zip(work.task.open, map(work.attempt(_marginals).__getitem__, work.task.places)))
        return Marginals([rows.get(v) or certain(sizes[v], evidence.get(v, 0), exact) for v in targets])

    def most_likely(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Likeliest:
        evidence = with_forced_states(network, evidence)
        question = Question("likeliest", tuple(targets), frozenset(evidence), self.options.exact)
        (work,) = self._prepare(network, question, evidence)
        states, weight = work.attempt(_likeliest)
        # The same plan gives P(evidence), but a plan of its own leaves out more and is free in its order.
        if work.task.order.cells < 1000 * len(work.task.scopes):
            total = work.attempt(_joint)[1]
        else:
            total = Elimination(self.options._replace(progress=None)).joint(network, (), evidence).evidence
        share = min(weight / total, type(weight)(1))
        return Likeliest([states[v] for v in targets], share if question.exact else rounded(share))

    def _prepare(self, network: Network, question: Question, evidence: Evidence) -> list[Work]:
        options = self.options
        numbers = INTEGERS if question.exact else FLOATS
        tasks = planner.tasks(network, question, options)
        seconds = memory = 0.0
        for task in tasks:
            estimate = task.estimate(numbers)
            seconds, memory = seconds + estimate.seconds, max(memory, estimate.bytes)
        if seconds > self.patience:
            raise cost.Slow(seconds)
        if seconds > options.max_seconds or memory > cost.memory_limit(options, memory):
            tasks = [task.within(network, options, numbers) for task in tasks]
            seconds = sum([task.estimate(numbers).seconds for task in tasks])
            cost.require(cost.Estimate(seconds, 0), options, WORK, *question.ways_out)
        return [Work(network, task, evidence, options, (place, len(tasks))) for place, task in enumerate(tasks)]


class Work:
    """A task on the numbers of a network. `part` says which of how many it is, for the sake of progress."""

    def __init__(
        self, network: Network, task: Task, evidence: Evidence, options: Options, part: tuple[int, int] = (0, 1)
    ) -> None:
        self.network, self.task, self.evidence, self.options, self.part = network, task, evidence, options, part
        self.exact = ExactTables(network, task, evidence, options) if options.exact else None
        self.numbers: Floats = INTEGERS if self.exact else FLOATS

    def at_once(self) -> tuple[list[Number], Fraction] | None:
        """A small joint and P(evidence), where they can be had without a plan."""
        task = self.task
        if not task.small or task.unplanned_runs >= _RUNS_BEFORE_A_PLAN:
            return None
        task.unplanned_runs += 1
        tables, whole = self._tables(task.whole + [family[-1] for family in task.cut], False), len(task.whole)
        tables[whole:] = map(small.cut, tables[whole:], task.cut, itertools.repeat({**task.constant, **self.evidence}))
        found = small.eliminate(tables, task.scopes, task.order.buckets, task.kept)
        return found and (list(found.cells), found.evidence)

    def attempt(self, compute: Callable[[Work], Answer]) -> Answer:
        """`compute` in the quickest numbers that are right for it."""
        with Underflow() as self.underflow:
            try:
                return compute(self)
            except _Unsound:
                pass
            self.numbers, self.task = WIDE, self.task.within(self.network, self.options, WIDE)
            return compute(self)

    def trust(self, weights: Array, scale: float = 1) -> None:
        """Give up on plain floats if any of these weights could have suffered from underflow."""
        if self.underflow.seen and self.numbers is FLOATS and weights.min() < SOUND * scale:
            raise _Unsound

    def runs(self, maximise: bool = False) -> Iterator[tuple[dict[int, int], Run]]:
        """A forward sweep for each slice, with the states that are fixed in it. Each ends the one before."""
        task, numbers, tick = self.task, self.numbers, self._ticker()
        folded, cut = task.folded.get((numbers, maximise)) or self._fold(maximise, tick)
        states = {**task.constant, **self.evidence}
        for choice in itertools.product(*[range(task.sizes[v]) for v in task.sliced]) if task.sliced else [()]:
            states.update(zip(task.sliced, choice))
            varying = {
                factor: small.cut(table, family, states)
                for factor, family, table in zip(itertools.count(len(task.whole)), task.cut, cut)
            }
            run = Run(task.program, folded, varying, self.underflow, tick)
            yield states, run
            if task.sliced:
                run.values.clear()

    def shares(self, weights: Array, totals: Array) -> list[Number]:
        shares = self.numbers.numbers(self.numbers.divide(weights, totals))
        return [Rounded(share) for share in shares] if self.exact and self.exact.rounded else shares

    def probability(self, weight: Array) -> Fraction:
        """The probability that a lone weight stands for. It must not be 0."""
        (number,) = self.numbers.numbers(weight)
        if not number:
            raise impossible()
        if not self.exact:
            return Rounded(number)
        return (Rounded if self.exact.rounded else Fraction)(number, self.exact.denominator)  # type: ignore[arg-type]

    def _fold(self, maximise: bool, tick: Tick | None) -> tuple[Folded, list[Array]]:
        """The work that needs no evidence, and the tables that it does not cover."""
        task, whole = self.task, len(self.task.whole)
        tables = self._tables(task.whole + [family[-1] for family in task.cut], maximise)
        folded = task.program.fold(self.numbers, tables, maximise, tick), tables[whole:]
        if task.estimate(self.numbers).bytes * self.part[1] <= planner.FOLDED_BYTES and not self.exact:
            task.folded[self.numbers, maximise] = folded
        return folded

    def _tables(self, variables: list[int], maximise: bool) -> list[Array]:
        """With `maximise`, the targets' tables also carry the penalties that settle ties."""
        tables: Any = self.network.tables
        found = [self.exact.arrays[v] for v in variables] if self.exact else arrays([tables[v] for v in variables])
        if not maximise:
            return found
        positions, exact = self.task.positions, bool(self.exact)
        return [
            array * _preference(positions[v], array.shape[-1], exact) if v in positions else array
            for v, array in zip(variables, found)
        ]

    def _ticker(self) -> Tick | None:
        task, progress = self.task, self.options.progress
        if not progress or task.estimate(self.numbers).seconds * self.part[1] < cost.LONG_SECONDS:
            return None
        program, (place, count) = task.program, self.part
        sweeps = [
            (program.early, 1),
            (program.late, task.passes),
            (task.plan.steps, task.passes * bool(program.wanted)),
        ]
        meter = cost.Meter(
            progress, sum(times * (step.work + 1000) for steps, times in sweeps for step in steps), place, count
        )
        return lambda step: meter.add(step.work + 1000)


class _Unsound(Exception):
    """Plain floats will not do."""


def _joint(work: Work) -> tuple[list[Number], Fraction]:
    numbers = work.numbers
    weights = reduce(numbers.add, (run.result for _, run in work.runs()))
    work.trust(weights)
    total = numbers.sum(weights[None], (1,))
    evidence = work.probability(total)
    return work.shares(weights, total), evidence


def _marginals(work: Work) -> list[Number]:
    """The distributions of the open targets, end to end."""
    task, numbers = work.task, work.numbers
    weights, seed = None, numbers.seed
    for states, run in work.runs():
        if not task.sliced:
            work.trust(run.result)
        answers = numbers.full(task.starts[-1] + 1, 0)
        # The last cell holds P(evidence), and so does the state that a sliced target is in.
        answers[-1] = numbers.multiply(run.result, seed)[0]
        if task.program.wanted:
            run.backward(seed, answers)
        for variable in set(task.sliced).intersection(task.open) if task.sliced else ():
            answers[task.starts[task.open.index(variable)] + states[variable]] = answers[-1]
        weights = answers if weights is None else numbers.add(weights, answers)
    assert weights is not None
    if not weights[-1].real:
        work.trust(weights, seed[0])
        raise impossible()
    totals = numbers.full(len(task.starts), 0)
    numbers.add_at(totals, task.owners, weights)
    shares = work.shares(weights, totals[task.owners])
    work.trust(weights, seed[0])
    return shares


def _likeliest(work: Work) -> tuple[dict[int, int], Fraction]:
    """The best states, and their probability together with the evidence."""
    task, numbers = work.task, work.numbers
    best: Array | None = None
    found: dict[int, int] = {}
    for states, run in work.runs(maximise=True):
        if best is None or numbers.comparable(np.concatenate([best, run.result])).argmax():
            best, found = run.result.copy(), states | run.likeliest()
    assert best is not None
    work.trust(best)
    if work.exact:
        return found, work.probability(np.array([getattr(best[0], "value", best[0])], dtype=object))
    bias = math.prod([_bias(position, found[v]) for v, position in task.positions.items() if found[v]])
    return found, work.probability(numbers.multiply(best, numbers.full(1, 1 / bias)))


def _bias(position: int, state: int) -> float:
    return 1 - TIE * tie_penalty(position, state)


@lru_cache(maxsize=4096)
def _preference(position: int, size: int, exact: bool) -> Array:
    if exact:
        return np.array([Ranked(1, tie_penalty(position, state)) for state in range(size)], dtype=object)
    return np.array([_bias(position, state) for state in range(size)])
