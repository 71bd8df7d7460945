"""Independent cases from a network, exactly from the posterior when there is evidence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from bnlang.inference import planner
from bnlang.inference.arithmetic import FLOATS, Array
from bnlang.inference.backend import Evidence, Options
from bnlang.inference.elimination import Work
from bnlang.inference.program import Run
from bnlang.inference.propagation import with_forced_states
from bnlang.inference.task import Question
from bnlang.network import Network, Table
from bnlang.network.cells import cell_of

# The cells of a chunk of cases, and of the weights that one step chooses among.
_CHUNK_CELLS = 2**23
_WEIGHT_CELLS = 2**21
# Up to this many states, counting the thresholds that a number passes is quicker than bisecting.
_FEW_STATES = 8


def draw(network: Network, evidence: Evidence, count: int, options: Options) -> Iterator[Array]:
    """`count` independent cases given the evidence, in chunks of bounded size.

    A chunk is a matrix of state positions (int32), with a row for each case and a column for each variable of the
    network, helpers included; columns are contiguous. The same `options.seed` and `count` give the same cases.
    Impossible or too costly evidence raises at this call, and not at the first chunk.

    The ancestors of the evidence are drawn backwards through their elimination, and the rest from their tables.
    """
    options, evidence = options._replace(exact=False), with_forced_states(network, evidence)
    (task,) = planner.tasks(network, Question("draws", (), frozenset(evidence)), options)
    run = Work(network, task.within(network, options, FLOATS), evidence, options).attempt(_collect)
    steps = [step for step in task.plan.steps if step.inner]
    widest = max([task.plan.volume(step.inner) for step in steps], default=1)
    chunk = min(max(_CHUNK_CELLS // (len(network) + 1), 256), max(_WEIGHT_CELLS // widest, 1), 2**15)
    generator = np.random.default_rng(options.seed)
    sampler = Ancestral(network, generator)

    def chunks() -> Iterator[Array]:
        for done in range(0, count, chunk):
            rows = min(chunk, count - done)
            with np.errstate(under="ignore"):
                states = run.trace(steps, partial(_choose, generator, rows)) | dict(evidence)
            cases = np.empty((len(network), rows), np.int32)
            for variable in network.order:
                cases[variable] = states.pop(variable) if variable in states else sampler.draw(variable, cases, rows)
            yield cases.T

    return chunks()


def _collect(work: Work) -> Run:
    ((_, run),) = work.runs()
    work.trust(run.result)
    work.probability(run.result)
    return run


def _choose(generator: np.random.Generator, count: int, weights: Array) -> Array:
    """A position for each row of weights, or `count` of them for one row."""
    thresholds = weights.T.cumsum(0) if weights.ndim == 1 or weights.shape[1] > 64 else _running(weights.T)
    # A point in (0, total] falls in no state of weight 0.
    points = (1 - generator.random(count)) * thresholds[-1]
    return thresholds.searchsorted(points) if weights.ndim == 1 else (thresholds[:-1] < points).sum(0)  # type: ignore[no-any-return]


def _running(rows: Array) -> Array:
    """`cumsum` down a few long rows, where numpy's own is slow."""
    sums = rows.copy()
    for row in range(1, len(sums)):
        sums[row] += sums[row - 1]
    return sums


class Ancestral:
    """Draws a variable for many cases at once, given the states of its parents in each."""

    def __init__(self, network: Network, generator: np.random.Generator) -> None:
        self.network, self.generator = network, generator
        self._thresholds: dict[Table, Array] = {}

    def rows(self, variable: int, states: Mapping[int, Any] | Array) -> Any:
        """The row of the variable's table in each case. It is one number if all the parents' states are."""
        rows = cell_of(states, self.network.parents[variable], self.network.sizes)
        return rows if isinstance(rows, int) else rows.astype(np.intp)

    def draw(self, variable: int, states: Mapping[int, Any] | Array, count: int) -> Array:
        table, size = self.network.table(variable), self.network.sizes[variable]
        if table not in self._thresholds:
            sums = table.array.reshape(-1, size).cumsum(1)
            self._thresholds[table] = np.ascontiguousarray((sums / sums[:, -1:]).T)
        thresholds, rows = self._thresholds[table], self.rows(variable, states)
        # The state is the number of thresholds that a point in [0, 1) has reached. The last is exactly 1.
        points = self.generator.random(count)
        if size <= _FEW_STATES:
            reached = np.zeros(count, np.int8)
            for threshold in thresholds[:-1]:
                reached += (threshold.take(rows) <= points).view(np.int8)
            return reached.astype(np.int32)
        found, flat, stride = np.zeros(count, np.intp), thresholds.ravel(), thresholds.shape[1]
        for bit in reversed(range((size - 1).bit_length())):
            found += (flat.take((found + (2**bit - 1)).clip(None, size - 1) * stride + rows) <= points) * 2**bit
        return found.astype(np.int32)
