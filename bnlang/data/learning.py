"""Tables from cases: counts with a Dirichlet prior, and EM where the cases have blanks.

EM is Dempster, Laird and Rubin's (1977), sped up by squared extrapolation (Varadhan and Roland, 2008). A leap is taken
only if it does no worse than a plain step, so the objective never falls.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from bnlang.data.cases import Array
from bnlang.inference import Options
from bnlang.inference.cases import Counter, Scorer
from bnlang.network import YES_NO, DenseTable, Network, Variable

# EM has converged when an iteration gains less than this share of the objective.
_TOLERANCE = 1e-9
# Where a variable is seen in less than this share of the cases, it matters where EM starts.
_SELDOM = 0.1
_RESTARTS = 4


class Method(NamedTuple):
    # Imagined cases in each cell of each table.
    prior: float = 1
    # Further starts from random tables. `None` leaves it to the cases.
    restarts: int | None = None
    max_iterations: int = 1000


class Tally(NamedTuple):
    """Distinct cases, with a column for each of `variables`, and how often each occurs."""

    variables: Sequence[int]
    cases: Array
    weights: Array


class Learnt(NamedTuple):
    tables: Mapping[int, Array]
    # The cases behind each cell.
    counts: Mapping[int, Array]
    log_likelihood: float
    # After each iteration of the best start. Counting alone has none.
    objectives: Sequence[float] = ()
    converged: bool = True
    starts: int = 0


def shape_of(network: Network, variable: int) -> tuple[int, ...]:
    return tuple(network.sizes[v] for v in (*network.parents[variable], variable))


def with_arrays(network: Network, arrays: Mapping[int, Array]) -> Network:
    return network.with_tables({v: (network.parents[v], DenseTable(array)) for v, array in arrays.items()})


def learn(network: Network, variables: Sequence[int], tally: Tally, method: Method, options: Options) -> Learnt:
    """The tables of `variables`. No case may be impossible under the other tables."""
    seen = {v: column for v, column in zip(tally.variables, np.ascontiguousarray(tally.cases.T)) if column.max() >= 0}
    telling = _telling(network, seen)
    counts = {v: _whole_counts(network, v, seen, tally.weights) for v in variables}
    tables = {v: _shares(counts[v] + method.prior) for v in variables}
    network, total, quiet = with_arrays(network, tables), tally.weights.sum(), options._replace(progress=None)
    unsure = [v for v in variables if v in telling and counts[v].sum() < tally.weights @ telling[v]]
    if not unsure:
        logs = Scorer(network, list(seen), [], quiet).score(np.stack(list(seen.values())).T).log_evidence
        return Learnt(tables, counts, float(tally.weights @ logs))

    climb = _Climb(network, unsure, seen, telling, tally.weights, method, quiet)
    seldom = any(v not in seen or tally.weights @ (seen[v] >= 0) < _SELDOM * total for v in telling)
    starts = 1 + (_RESTARTS * seldom if method.restarts is None else method.restarts)
    generator, tell = np.random.default_rng(options.seed), options.progress or (lambda share: None)

    def attempt(start: int) -> tuple[_Point, list[float], bool]:
        # Equal rows would never tell the states of a hidden variable apart.
        guesses = [
            generator.exponential(size=counts[v].shape) if start or not counts[v].any() else counts[v] + 1
            for v in unsure
        ]
        return climb.run(np.concatenate(guesses, axis=None), lambda share: tell((start + share) / starts))

    best, objectives, converged = max(map(attempt, range(starts)), key=lambda run: run[0].objective)
    tables |= climb.split(best.cells)
    counts |= climb.split(best.counts)
    return Learnt(tables, counts, best.log_likelihood, objectives, converged, starts)


def _shares(weights: Array) -> Array:
    """Each row scaled to sum to 1. A row of zeros is uniform."""
    weights = weights + ~weights.any(-1, keepdims=True)
    return weights / weights.sum(-1, keepdims=True)  # type: ignore[no-any-return]


def _whole_counts(network: Network, variable: int, seen: Mapping[int, Array], weights: Array) -> Array:
    """The counts over the cases that show the variable and all its parents."""
    family, shape = (*network.parents[variable], variable), shape_of(network, variable)
    if not all(v in seen for v in family):
        return np.zeros(shape)
    cells, whole = np.zeros(len(weights), np.intp), np.ones(len(weights), bool)
    for v in family:
        cells = cells * network.sizes[v] + seen[v]
        whole &= seen[v] >= 0
    return np.bincount(cells * whole, weights * whole, math.prod(shape)).reshape(shape)


def _telling(network: Network, seen: Mapping[int, Array]) -> dict[int, Array]:
    """For each variable, the cases that show it or a descendant. No other case says anything about its table."""
    telling = {v: column >= 0 for v, column in seen.items()}
    for variable in filter(telling.__contains__, reversed(network.order)):
        for parent in network.parents[variable]:
            telling[parent] = telling.get(parent, False) | telling[variable]
    return telling


class _Ones(DenseTable):
    """The table of a flag, which takes nothing from the likelihood."""

    array = np.ones(2)


class _Point(NamedTuple):
    """The cells of all tables end to end, and the outcome of an E step on them."""

    cells: Array
    counts: Array
    log_likelihood: float
    objective: float


class _Climb:
    """EM for the tables of `variables`.

    Left to itself, the E step would fill in cases that say nothing about a table from that same table. That slows EM
    down and overstates the counts. So such a table gets one more parent, a flag that sets those cases apart.
    """

    def __init__(
        self,
        network: Network,
        variables: Sequence[int],
        seen: Mapping[int, Array],
        telling: Mapping[int, Array],
        weights: Array,
        method: Method,
        options: Options,
    ) -> None:
        self.variables, self.method = variables, method
        self.shapes = [shape_of(network, v) for v in variables]
        self.bounds = list(pairwise(accumulate(map(math.prod, self.shapes), initial=0)))
        self.widths = np.repeat([shape[-1] for shape in self.shapes], [math.prod(shape[:-1]) for shape in self.shapes])
        flagged = [v for v in variables if not telling[v].all()]
        self.flags = {v: flag for flag, v in enumerate(flagged, len(network))}
        self.plain = network
        self.network = network.extended([(Variable("", YES_NO, True), (), _Ones(np.ones(2)))] * len(flagged))
        columns = {**seen, **{flag: telling[v] for v, flag in self.flags.items()}}
        cases = np.stack(list(columns.values())).T
        start = self._network({v: network.table(v).written for v in variables})
        self.counter = Counter(start, list(columns), cases, variables, options, weights)

    def run(self, weights: Array, progress: Callable[[float], None]) -> tuple[_Point, list[float], bool]:
        """The point reached from tables with these weights, the objective on the way, and whether it converged."""
        point, objectives, reach = self._expect(self._scaled(weights)), [], 4.0
        for iteration in range(self.method.max_iterations):
            before = point
            point, reach = self._iterate(point, reach)
            objectives.append(point.objective)
            gain = (point.objective - before.objective) / max(abs(point.objective), 1)
            if gain <= _TOLERANCE:
                return point, objectives, True
            progress(max(iteration / self.method.max_iterations, math.log(gain, _TOLERANCE) ** 3))
        return point, objectives, False

    def split(self, cells: Array) -> dict[int, Array]:
        return {v: cells[a:b].reshape(shape) for v, (a, b), shape in zip(self.variables, self.bounds, self.shapes)}

    def _iterate(self, start: _Point, reach: float) -> tuple[_Point, float]:
        """Two steps, a leap along them of at most `reach` steps, and a step from there. It also adjusts the reach."""
        first = self._expect(self._maximise(start))
        second = self._maximise(first)
        step, bend = first.cells - start.cells, second - 2 * first.cells + start.cells
        length = min(reach, max(1.0, math.sqrt(step @ step / max(bend @ bend, 1e-300))))
        # A cell that fell to 0 could never come back.
        leap = self._expect(self._scaled(np.maximum(start.cells + 2 * length * step + length**2 * bend, second / 10)))
        end = self._expect(self._maximise(leap))
        if end.objective >= first.objective:
            return end, reach * 4 if length == reach else reach
        return self._expect(second), max(length / 4, 1)

    def _expect(self, cells: Array) -> _Point:
        found = self.counter.count(self._network(self.split(cells)))
        counts = [table[1] if v in self.flags else table for v, table in zip(self.variables, found.tables)]
        log_likelihood = found.log_likelihood if found.log_evidence.min() > -np.inf else -np.inf
        belief = self.method.prior and self.method.prior * float(np.log(cells).sum())
        return _Point(cells, np.concatenate(counts, axis=None), log_likelihood, log_likelihood + belief)

    def _maximise(self, point: _Point) -> Array:
        return self._scaled(point.counts + self.method.prior)

    def _scaled(self, weights: Array) -> Array:
        """`_shares`, for the rows of all tables at once."""
        sums = np.add.reduceat(weights, self.widths.cumsum() - self.widths).repeat(self.widths)
        return np.divide(weights, sums, out=1 / self.widths.repeat(self.widths), where=sums > 0)  # type: ignore[no-any-return]

    def _network(self, arrays: Mapping[int, Array]) -> Network:
        changes = {}
        for v, array in arrays.items():
            flags = (self.flags[v],) if v in self.flags else ()
            changes[v] = (*flags, *self.plain.parents[v]), DenseTable(np.stack([array, array]) if flags else array)
        return self.network.with_tables(changes)
