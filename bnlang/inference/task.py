"""A question about a network as a plan: which tables take part, in what order, and at what cost."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from bnlang.inference import cost, ordering
from bnlang.inference.arithmetic import Array, Floats
from bnlang.inference.backend import Options
from bnlang.inference.ordering import BEYOND_REACH, Effort, Order, Scope
from bnlang.inference.plan import Plan
from bnlang.inference.program import Folded, Program
from bnlang.network import Network

# A joint is worked out without a plan if it has at most so many factors, and so many cells for each.
_SMALL_FACTORS, _SMALL_CELLS = 256, 3000
_LARGE_CELLS = 2**21

WORK = "exact inference"
WAYS_OUT = (
    "ask about fewer variables, or observe more of those that link the network together",
    "for an estimate, use `--backend sampling`",
)


class Question(NamedTuple):
    """A question without the observed states, which no plan depends on."""

    kind: Literal["joint", "marginals", "likeliest", "draws"]
    targets: tuple[int, ...]
    observed: frozenset[int]
    exact: bool = False
    # Deterministic variables that are maximised like the targets, because one of their states has all the weight.
    implied: frozenset[int] = frozenset()

    @property
    def ways_out(self) -> tuple[str, ...]:
        if self.kind == "likeliest":
            return "ask for the likeliest states of just a few variables", "ask for `marginals` instead"
        return WAYS_OUT if self.kind != "draws" else ("give less evidence",)


class Task:
    """The order of elimination for a question. It keeps the network's structure, but not the network.

    To save memory, it is run once for each combination of the states of some `sliced` variables.
    """

    def __init__(self, network: Network, question: Question, search: Effort | Task, sliced: Scope = ()) -> None:
        self.question, self.sliced = question, sliced
        self.sizes = sizes = network.sizes
        kind, targets, observed, _, implied = question
        parents = network.parents
        relevant: Collection[int] = range(len(sizes))
        if len(targets) < len(sizes):
            relevant = sorted(network.ancestors([*targets, *observed]))
        # A variable with one state is as good as observed, and takes up none of numpy's 64 axes.
        self.constant = {v: 0 for v in relevant if sizes[v] == 1} if 1 in sizes else {}
        fixed = observed.union(self.constant, sliced)
        # The variables whose tables are used whole, and then those whose tables are cut down to the fixed states.
        self.whole: list[int] = []
        self.cut: list[Scope] = []
        self.scopes: list[Scope] = []
        for variable in relevant:
            family = (*parents[variable], variable)
            if fixed.isdisjoint(family):
                self.whole.append(variable)
                self.scopes.append(family)
            else:
                self.cut.append(family)
        self.scopes += [tuple([v for v in family if v not in fixed]) for family in self.cut]
        # The targets that the answer has to be worked out for.
        self.open = tuple([v for v in targets if v not in observed and sizes[v] > 1])
        self.kept = self.open if kind == "joint" else ()
        self.maximised = implied.union(targets) - fixed if kind == "likeliest" else frozenset()

        # Fusing spends memory to save time, so a task that is made to save memory does without.
        self._fuses = not (question.exact or kind == "draws" or isinstance(search, Task))
        graph = ordering.graph_of(self.scopes)
        if isinstance(search, Task):
            self.order: Order = ordering.follow(graph, search._stages(), sizes)
        else:
            summed = graph.keys() - self.maximised - set(self.kept) if self.maximised or self.kept else graph.keys()
            self.order = ordering.find(graph, [summed, self.maximised], sizes, search, shallow=not question.exact)
        self.small = (
            kind == "joint"
            and self._fuses
            and len(self.scopes) <= _SMALL_FACTORS
            and self.order.cells + math.prod([sizes[v] for v in self.kept]) <= _SMALL_CELLS * len(self.scopes)
        )
        # How often it has been run without a plan.
        self.unplanned_runs = 0
        # Large tables take memory as arrays, and again when they are laid out for a step.
        self.table_bytes = 0
        if search.table_bytes if isinstance(search, Task) else self.order.cells > _LARGE_CELLS:
            volumes = {network.tables[v] or v: math.prod([sizes[u] for u in (*parents[v], v)]) for v in relevant}
            self.table_bytes = 16 * sum(volumes.values())
        self.passes = math.prod([sizes[v] for v in sliced])
        if kind == "marginals":
            # One array holds the open targets' distributions end to end, and then one more cell.
            lengths = [sizes[v] for v in self.open]
            self.starts = [0, *accumulate(lengths)]
            self.places = list(map(slice, self.starts, self.starts[1:]))
            self.owners = np.arange(len(self.starts)).repeat([*lengths, 1])
        self._estimates: dict[Floats, cost.Estimate] = {}
        # The work that needs no evidence, for a sum and for a maximum. It is kept if it is small.
        self.folded: dict[tuple[Floats, bool], tuple[Folded, list[Array]]] = {}

    def _stages(self) -> list[list[int]]:
        order = [variable for gone, _ in self.order.buckets for variable in gone]
        return [[v for v in order if v not in self.maximised], [v for v in order if v in self.maximised]]

    @property
    def width(self) -> int:
        return max([len(gone) + len(kept) - 1 for gone, kept in self.order.buckets], default=0)

    @cached_property
    def positions(self) -> dict[int, int]:
        """Where each target that is not observed stands among the targets."""
        return {v: position for position, v in enumerate(self.question.targets) if v not in self.question.observed}

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.scopes, self.sizes, self.order.buckets, self.kept, self.maximised, self._fuses)

    @cached_property
    def program(self) -> Program:
        kind = self.question.kind
        answers = dict(zip(self.open, self.starts)) if kind == "marginals" else {}
        for variable in self.sliced:
            answers.pop(variable, None)
        return Program(self.plan, len(self.whole), answers, (), traced=kind in ("likeliest", "draws"))

    def estimate(self, numbers: Floats) -> cost.Estimate:
        if numbers not in self._estimates:
            kind, cells = self.question.kind, self.order.cells
            if cells > BEYOND_REACH or self.small:
                seconds = min(cells, 10**300) * numbers.cell_seconds
            else:
                seconds = self.plan.seconds(numbers.cell_seconds, numbers.term_seconds) * self.passes
                cells = self.plan.peak(len(self.whole), keeps=kind != "joint")
            sweeps = {"marginals": 3, "likeliest": 2}.get(kind, 1)
            self._estimates[numbers] = cost.Estimate(seconds * sweeps, cells * numbers.cell_bytes + self.table_bytes)
        return self._estimates[numbers]

    def within(self, network: Network, options: Options, numbers: Floats) -> Task:
        """This task, sliced as far as it takes to keep the limit on memory. It is refused if that cannot be done."""
        task, estimate = self, self.estimate(numbers)
        limit = cost.memory_limit(options, estimate.bytes)
        if estimate.bytes > limit and self.order.cells <= BEYOND_REACH:
            task = Task(network, self.question, self, self.sliced)
            estimate = task.estimate(numbers)
        while estimate.bytes > limit and estimate.seconds <= options.max_seconds and task.order.cells <= BEYOND_REACH:
            variable = task._heaviest()
            if variable is None or self.question.kind == "draws" or task.table_bytes > limit:
                break
            thinner = Task(network, self.question, task, (*task.sliced, variable))
            if estimate.bytes - thinner.estimate(numbers).bytes < 0.02 * (estimate.bytes - task.table_bytes):
                break
            task, estimate = thinner, thinner.estimate(numbers)
        if estimate.bytes > limit or estimate.seconds > options.max_seconds:
            hints = ("raise `--max-memory`",) * bool(task.sliced and estimate.seconds > options.max_seconds)
            cost.require(estimate, options._replace(max_memory=int(limit)), WORK, *hints, *self.question.ways_out)
        return task

    def _heaviest(self) -> int | None:
        """The variable whose slicing saves most memory for the runs that it adds."""
        plan, sizes = self.plan, self.sizes
        held: Counter[int] = Counter()
        for factor, scope in enumerate(plan.scopes):
            held.update(dict.fromkeys(scope, plan.cells(factor)))
        total = max(held.values(), default=0)
        # Work without the variable is done again for each of its states.
        return min(
            # A maximum over slices is no sum over them.
            held.keys() & self.maximised if self.question.kind == "likeliest" else held.keys() - set(self.kept),
            key=lambda v: (sizes[v] - (sizes[v] - 1) * held[v] / total, -held[v], v),
            default=None,
        )
