"""Tables as integers over a common denominator, and what exact work on them costs."""

from __future__ import annotations

import math
from itertools import count
from typing import NamedTuple

import numpy as np

from bnlang.inference import cost
from bnlang.inference.arithmetic import Array
from bnlang.inference.backend import Evidence, Options
from bnlang.inference.task import Task
from bnlang.network import Network, Table
from bnlang.numbers import Rounded

_WORK = "exact arithmetic"
_HINT = "leave out `--exact`"
_FRACTION_SECONDS = 3e-6
_FRACTION_BYTES = 100


class _Scaled(NamedTuple):
    numerators: Array
    denominator: int
    # Which cells have no exact value.
    rounded: Array


class ExactTables:
    """The tables of a task. Their product's denominator cancels from every answer but P(evidence)."""

    def __init__(self, network: Network, task: Task, evidence: Evidence, options: Options) -> None:
        families = [(*network.parents[v], v) for v in task.whole] + task.cut
        tables = {family[-1]: network.table(family[-1]) for family in families}
        distinct = set(tables.values())
        cells = sum(math.prod(table.shape) for table in distinct)
        cost.require(cost.Estimate(cells * _FRACTION_SECONDS, cells * _FRACTION_BYTES), options, _WORK, _HINT)
        scaled = {table: _scaled(table) for table in distinct}
        self.arrays = {variable: scaled[table].numerators for variable, table in tables.items()}
        self._denominators = [scaled[table].denominator for table in tables.values()]
        self.rounded = any(
            scaled[tables[family[-1]]].rounded[tuple([evidence.get(v, slice(None)) for v in family])].any()
            for family in families
        )
        cost.require(self._estimate(task), options, _WORK, _HINT)

    @property
    def denominator(self) -> int:
        factors = self._denominators
        while len(factors) > 2:  # by halves, because long products of single factors take quadratic time
            factors = [math.prod(factors[start : start + 2]) for start in range(0, len(factors), 2)]
        return math.prod(factors)

    def _estimate(self, task: Task) -> cost.Estimate:
        """Integers grow with each table that goes into them. Python keeps them in digits of 30 bits."""
        plan = task.plan
        digits = {factor: denominator.bit_length() / 30 for factor, denominator in enumerate(self._denominators)}
        total = sum(digits.values())
        backward = task.question.kind == "marginals"
        seconds = held = most = 0.0
        for step in plan.steps:
            left, right = digits.get(step.left, 0), digits.get(step.right, 0)
            digits[step.result] = left + right
            products = left * right + backward * (total - left - right) * (left + right)
            seconds += step.work * (1e-7 * (1 + 2 * backward) + 1e-9 * (products + left + right))
            cells = plan.cells(step.result)
            held += cells * (40 + 4 * (left + right))
            most = max(most, cells * (40 + 4 * (total if backward else left + right)))
        answers = task.starts[-1] if backward else plan.cells(plan.root)
        seconds = seconds * task.passes + answers * (2e-6 + 3e-9 * total**2)
        return cost.Estimate(seconds, 3 * most + held * (task.question.kind != "joint"))


def _scaled(table: Table) -> _Scaled:
    # Most cells of a large table are the same few objects.
    cells = table.fractions.ravel().tolist()
    distinct = dict(zip(map(id, cells), cells))
    denominator = math.lcm(*{cell.denominator for cell in distinct.values()})
    places = np.fromiter(map(dict(zip(distinct, count())).__getitem__, map(id, cells)), np.intp, len(cells))
    numerators = np.array([p.numerator * (denominator // p.denominator) for p in distinct.values()], object)[places]
    rounded = np.array([type(cell) is Rounded for cell in distinct.values()])[places]
    return _Scaled(numerators.reshape(table.shape), denominator, rounded.reshape(table.shape))
