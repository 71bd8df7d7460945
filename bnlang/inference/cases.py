"""Inference on many cases at once: posteriors for scoring, and expected counts for EM.

Cases are a matrix of state positions, with a row for each case and a column for each observed variable, and -1 for a
blank. They go through one plan in chunks, as one more variable that is never eliminated. A column with blanks becomes
a factor that is 1 at the observed state, or everywhere; a column with none selects from the tables.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bnlang.diagnostics import ImpossibleEvidence, LimitError
from bnlang.inference import cost, ordering, planner
from bnlang.inference.arithmetic import FLOATS, SOUND, WIDE, Array, Floats, Underflow
from bnlang.inference.backend import Options
from bnlang.inference.elimination import Elimination
from bnlang.inference.ordering import Scope
from bnlang.inference.plan import CASE, Plan
from bnlang.inference.program import Folded, Program, Run
from bnlang.network import Network
from bnlang.network.cells import cell_of
from bnlang.numbers import log

# The number of cases that a plan assumes.
_NOMINAL = 256
# A chunk should stay in the processor's cache, but be long enough to be worth numpy's calls.
_CHUNK_BYTES = 2**23
_LONG_ENOUGH = 256
_MOST_BYTES = 2**27
# For each factor, several times what planning a single case takes.
_PLAN_SECONDS = 2e-4
_HINT = "use fewer columns or targets, or fill in the blanks"


class Scores(NamedTuple):
    # For each target, a matrix of P(state | case) with a row for each case. An impossible case has a row of zeros.
    posteriors: list[Array]
    # log P(case), which is -inf for an impossible one.
    log_evidence: Array


class Counts(NamedTuple):
    # For each family, the expected number of cases in each cell of its table, in the table's shape.
    tables: list[Array]
    # The weighted sum of `log_evidence` over the possible cases. Impossible ones add nothing to it or to the counts.
    log_likelihood: float
    # log P(case), which is -inf for an impossible one.
    log_evidence: Array


class Scorer:
    """Posteriors of `targets`, for any number of matrices of cases whose columns are the variables `columns`.

    A target may be a column too, and is then certain wherever it is not blank. Threads may share a scorer.
    """

    def __init__(self, network: Network, columns: Sequence[int], targets: Sequence[int], options: Options) -> None:
        self.network, self.columns, self.targets, self.options = network, columns, targets, options
        self._batch: _Batch | None = None
        self._singly = False

    def score(self, cases: Array) -> Scores:
        sizes = self.network.sizes
        scores = Scores([np.zeros((sizes[v], len(cases))).T for v in self.targets], np.empty(len(cases)))
        blank = _with_blanks(self.columns, cases)
        # A plan that allows for more blanks will do, so few plans are ever made.
        batch = self._batch
        if not self._singly and (batch is None or not blank <= batch.blank):
            blank |= batch.blank if batch else blank
            try:
                batch = _Batch(self.network, self.columns, blank, self.targets, (), self.options, len(cases))
                self._batch, self._singly = batch, batch.seconds > _PLAN_SECONDS * max(len(batch.factors), 100)
            except LimitError:
                self._singly = True
        if self._singly or batch is None:
            return self._score_singly(cases, scores)
        unsound = self._score(batch, FLOATS, cases, np.arange(len(cases)), scores)
        self._score(batch, WIDE, cases, unsound, scores)
        return scores

    def _score_singly(self, cases: Array, scores: Scores) -> Scores:
        """A plan for all cases must allow for every blank and state. One case's own may be far cheaper."""
        engine = Elimination(self.options._replace(progress=None))
        for row, states in enumerate(cases.tolist()):
            evidence = {variable: state for variable, state in zip(self.columns, states) if state >= 0}
            try:
                joints = [engine.joint(self.network, [target], evidence) for target in self.targets]
                scores.log_evidence[row] = log((joints or [engine.joint(self.network, [], evidence)])[0].evidence)
            except ImpossibleEvidence:
                joints, scores.log_evidence[row] = [], -np.inf
            for posterior, joint in zip(scores.posteriors, joints):
                posterior[row] = joint.cells
        return scores

    def _score(self, batch: _Batch, numbers: Floats, cases: Array, rows: Array, scores: Scores) -> Array:
        """Fill in the scores of these rows, and return those that underflow may have spoilt."""
        unsound = [rows[:0]]
        for part, _, run in batch.runs(self.network, numbers, cases, rows):
            if batch.kept:
                beliefs = [run.result.reshape(-1, len(part))]
                total = numbers.sum(beliefs[0], (0,))
            else:
                total = run.result
                found = run.backward(numbers.full(len(part), 1)) if self.targets else {}
                beliefs = [found[batch.indicators[target]].reshape(-1, len(part)) for target in self.targets]
            where = _as_slice(part)
            scores.log_evidence[where] = numbers.log(total)
            for posterior, belief in zip(scores.posteriors, beliefs):
                posterior.T[:, where] = numbers.floats(numbers.divide(belief, numbers.sum(belief, (0,))))
            if run.underflow.seen and numbers is FLOATS:
                unsound.append(part[np.min([total, *(belief.min(0) for belief in beliefs)], 0) < SOUND])
        return np.concatenate(unsound)


class Counter:
    """The E step of EM: expected counts in the tables of the variables `families`, over one matrix of cases.

    It is planned once from the structure of `network`, which needs no tables yet. Each case counts as its weight.
    """

    def __init__(
        self,
        network: Network,
        columns: Sequence[int],
        cases: Array,
        families: Sequence[int],
        options: Options,
        weights: Array | None = None,
    ) -> None:
        self.cases, self.families = cases, families
        self.weights = np.ones(len(cases)) if weights is None else np.asarray(weights, float)
        # EM goes over the cases many times.
        self._batch = _Batch(network, columns, _with_blanks(columns, cases), (), families, options, 20 * len(cases))

    def count(self, network: Network) -> Counts:
        """The counts under the tables of `network`, which has the structure that was planned for."""
        tables = [np.zeros(network.table(variable).shape) for variable in self.families]
        logs = np.empty(len(self.cases))
        unsound = self._count(network, FLOATS, np.arange(len(self.cases)), tables, logs)
        self._count(network, WIDE, unsound, tables, logs)
        possible = logs > -np.inf
        return Counts(tables, float(np.sum(logs[possible] * self.weights[possible])), logs)

    def _count(self, network: Network, numbers: Floats, rows: Array, tables: list[Array], logs: Array) -> Array:
        """Add the counts of these rows, but for those that underflow may have spoilt, which are returned."""
        batch, unsound = self._batch, [rows[:0]]
        for part, selections, run in batch.runs(network, numbers, self.cases, rows):
            logs[part] = found = numbers.log(run.result)
            sound = found > (np.log(SOUND) if numbers is FLOATS else -np.inf)
            if numbers is FLOATS:
                unsound.append(part[~sound & (run.underflow.seen | (found > -np.inf))])
            if not self.families:
                continue
            beliefs = run.backward(numbers.divide(numbers.lift(self.weights[part] * sound), run.result))
            for table, variable in zip(tables, self.families):
                factor = batch.factors[variable]
                belief = numbers.floats(beliefs[factor])
                if factor in selections:
                    view = table.transpose(batch.selected[factor].axes)
                    cells = belief.reshape(-1, len(part))
                    width = table.size // len(cells)
                    where = selections[factor] + width * np.arange(len(cells))[:, None]
                    view += np.bincount(where.ravel(), cells.ravel(), table.size).reshape(view.shape)
                else:
                    table += belief.reshape(table.shape)
        return np.concatenate(unsound)


class _Selected(NamedTuple):
    """A table of which each case selects a part."""

    variable: int
    # Its axes with those of the complete columns last, and those columns' variables.
    axes: list[int]
    by: Scope


class _Batch:
    """The plan for cases with some `columns`, of which only the `blank` ones have blanks. It expects `count` cases."""

    def __init__(
        self,
        network: Network,
        columns: Sequence[int],
        blank: frozenset[int],
        targets: Sequence[int],
        families: Sequence[int],
        options: Options,
        count: int,
    ) -> None:
        self.options, self.blank, self.sizes = options, blank, (*network.sizes, _NOMINAL)
        self.columns = dict.fromkeys(columns)
        sizes = self.sizes
        complete = {v for v in columns if v not in blank and v not in targets}
        relevant = sorted(network.ancestors([*columns, *targets, *families]))
        # The steps of a gate over complete columns are as good as columns: each has its parents, and its state by row.
        self.derived: dict[int, tuple[Scope, Array]] = {}
        for helper in (v for v in relevant if v not in network.visible and v not in self.columns):
            parents, table = network.parents[helper], network.table(helper)
            if parents and complete.issuperset(parents) and table.deterministic:
                self.derived[helper] = parents, table.array.argmax(-1).ravel()
                complete.add(helper)
        self.whole: list[int] = []
        selected, scopes, later = [], [], []
        for variable in (v for v in relevant if v not in self.derived):
            family = (*network.parents[variable], variable)
            scope = tuple(v for v in family if v not in complete and sizes[v] > 1)
            if by := tuple(v for v in family if v in complete):
                axes = sorted(range(len(family)), key=lambda axis: family[axis] in complete)
                selected.append(_Selected(variable, axes, by))
                later.append((*scope, CASE))
            else:
                self.whole.append(variable)
                scopes.append(scope)
        self.selected = dict(enumerate(selected, len(scopes)))
        self.factors = {v: factor for factor, v in enumerate([*self.whole, *(s.variable for s in selected)])}
        # A lone target is kept to the end. Several are read from the beliefs of indicators of their own.
        self.kept = tuple(v for v in targets if len(targets) == 1 and sizes[v] > 1)
        asked = [v for v in targets if v not in self.kept]
        indicated = dict.fromkeys([*(v for v in columns if v not in complete), *asked])
        self.indicators = {v: factor for factor, v in enumerate(indicated, len(self.factors))}
        scopes += [*later, *((v, CASE) if sizes[v] > 1 else (CASE,) for v in indicated), (CASE,)]

        graph = ordering.graph_of(scopes)
        effort = planner.effort(options, max(count / _NOMINAL, 1))
        order = ordering.find(graph, [graph.keys() - {CASE, *self.kept}], sizes, effort, shallow=False)
        if order.cells > ordering.BEYOND_REACH:
            need = cost.duration(min(order.cells, 10**300) / _NOMINAL * FLOATS.cell_seconds)
            raise cost.refusal("each case", need, cost.duration(options.max_seconds), _HINT)
        plan = Plan(scopes, sizes, order.buckets, (*self.kept, CASE), (), fuse=False)
        probed = [self.indicators[v] for v in asked] + [self.factors[v] for v in families]
        self.program = Program(plan, len(self.whole), {}, probed, traced=False)
        self._cells = [plan.peak(len(self.whole), bool(probed), cases) for cases in (1, _NOMINAL + 1)]
        self.seconds = plan.seconds(FLOATS.cell_seconds, FLOATS.term_seconds) / _NOMINAL
        self._chunk(FLOATS)
        self._folded: tuple[Network, Floats, Folded, dict[int, Array]] | None = None

    def _chunk(self, numbers: Floats) -> int:
        """How many cases to take at a time."""
        first, each = (
            self._cells[0] * numbers.cell_bytes,
            (self._cells[1] - self._cells[0]) * numbers.cell_bytes / _NOMINAL,
        )
        cost.require(cost.Estimate(self.seconds, first), self.options, "each case", _HINT)
        rows = max(_CHUNK_BYTES / each, min(_LONG_ENOUGH, _MOST_BYTES / each))
        room = cost.memory_limit(self.options, first + rows * each) - first
        return 1 + int(min(rows, room / each, 2**13))

    def runs(
        self, network: Network, numbers: Floats, cases: Array, rows: Array
    ) -> Iterator[tuple[Array, dict[int, Array], Run]]:
        """A forward sweep for each chunk of these rows, with the chunk's rows and the parts of tables they select."""
        if not len(rows):
            return
        sizes, chunk = self.sizes, self._chunk(numbers)
        meter = cost.meter(self.options, self.seconds * len(rows), len(rows))
        folded, tables = self._fold(network, numbers)
        for start in range(0, len(rows), chunk):
            part = rows[start : start + chunk]
            states = dict(zip(self.columns, np.ascontiguousarray(cases[_as_slice(part)].T, np.intp)))
            for helper, (parents, by_row) in self.derived.items():
                states[helper] = by_row.take(cell_of(states, parents, sizes))
            varying = {self.program.plan.given - 1: np.ones(len(part))}
            selections = {}
            for factor, (_, _, by) in self.selected.items():
                selections[factor] = selection = cell_of(states, by, sizes)
                varying[factor] = tables[factor].take(selection, axis=1)
            for variable, factor in self.indicators.items():
                column = states[variable] if variable in states else np.full(len(part), -1)
                varying[factor] = ((column == np.arange(sizes[variable])[:, None]) | (column < 0)).astype(float)
            with Underflow() as underflow:
                run = Run(self.program, folded, varying, underflow, None)
                yield part, selections, run
            if meter:
                meter.add(len(part))

    def _fold(self, network: Network, numbers: Floats) -> tuple[Folded, dict[int, Array]]:
        """The steady work, and each selected table with a column for each selection."""
        cached = self._folded
        if cached is None or cached[0] is not network or cached[1] is not numbers:
            folded = self.program.fold(numbers, [network.table(v).array for v in self.whole])
            tables = {
                factor: network.table(variable).array.transpose(axes).reshape(-1, self.program.plan.volume(by))
                for factor, (variable, axes, by) in self.selected.items()
            }
            self._folded = cached = network, numbers, folded, tables
        return cached[2:]


def _with_blanks(columns: Sequence[int], cases: Array) -> frozenset[int]:
    return frozenset(v for place, v in enumerate(columns) if cases[:, place].min(initial=0) < 0)


def _as_slice(rows: Array) -> slice | Array:
    """Ascending rows as a slice where they have no gaps, since that is quicker."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] == len(rows) - 1 else rows
