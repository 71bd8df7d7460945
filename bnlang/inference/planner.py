"""The tasks that answer a question, and the cache that saves planning them again."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

from bnlang.diagnostics import LimitError, error
from bnlang.inference import cost
from bnlang.inference.arithmetic import FLOATS
from bnlang.inference.backend import Options
from bnlang.inference.ordering import BEYOND_REACH, EDGES_A_SECOND, Effort
from bnlang.inference.task import WAYS_OUT, Question, Task
from bnlang.network import Network

# The most that is spent on looking for a better plan than the first.
_SEARCH_SECONDS = 2.0
# Planning a factor takes as long as working through this many cells.
_CELLS_A_FACTOR = 10_000
_FACTORS_A_SECOND = 60_000
# What is cached for one network, unless the latest plan alone is larger.
_CACHE_BYTES = 2**27
_FACTOR_BYTES = 2000
# A task keeps its folded tables if a run takes no more than this.
FOLDED_BYTES = 2**26

_cache: WeakKeyDictionary[Network, dict[tuple[Question, float], tuple[list[Task], float]]] = WeakKeyDictionary()
_lock = threading.Lock()


def tasks(network: Network, question: Question, options: Options) -> list[Task]:
    """One task, or for marginals perhaps several that share the targets between them."""
    key = question, options.max_seconds
    cached = _cache.get(network, {}).get(key)
    if cached:
        return cached[0]
    if len(network) > options.max_seconds * _FACTORS_A_SECOND:
        planning = len(network.ancestors([*question.targets, *question.observed])) / _FACTORS_A_SECOND
        cost.require(cost.Estimate(planning, 0), options, "planning exact inference", *question.ways_out)
    found = _plan(network, question, effort(options))
    weight = sum(
        [min(task.estimate(FLOATS).bytes, FOLDED_BYTES) + _FACTOR_BYTES * (8 + len(task.scopes)) for task in found]
    )
    with _lock:
        entries = _cache.setdefault(network, {})
        room = _CACHE_BYTES - weight - sum([entry[1] for entry in entries.values()])
        while entries and (room < 0 or len(entries) >= 256):
            room += entries.pop(next(iter(entries)))[1]
        entries[key] = found, weight
    return found


def estimate(network: Network, options: Options) -> cost.Estimate:
    """The cost of all marginals, with no evidence."""
    question = Question("marginals", tuple(network.visible), frozenset())
    seconds = memory = 0.0
    for task in tasks(network, question, options):
        with suppress(LimitError):  # what would be refused is estimated as it stands
            task = task.within(network, options, FLOATS)
        seconds += task.estimate(FLOATS).seconds + len(task.scopes) / _FACTORS_A_SECOND
        memory = max(memory, task.estimate(FLOATS).bytes)
    # A task for exact work takes the network whole, and makes no bucket larger to save a step.
    whole = Task(network, question._replace(exact=True), effort(options, uses=10))
    return cost.Estimate(seconds, memory, whole.width)


def effort(options: Options, uses: float = 1) -> Effort:
    deadline = time.thread_time() + options.max_seconds

    def check() -> None:
        if time.thread_time() > deadline:
            message = f"planning exact inference took longer than the limit of {cost.duration(options.max_seconds)}"
            raise error("too-costly", message, None, *WAYS_OUT)

    return Effort(min(options.max_seconds / 4, _SEARCH_SECONDS), check, uses)


def _plan(network: Network, question: Question, effort: Effort) -> list[Task]:
    quick = effort._replace(seconds=0)
    if question.kind == "likeliest":
        task = Task(network, question._replace(implied=_implied(network, question)), effort)
        if task.question.implied and not _cheap(task):
            return [min(task, Task(network, question, effort), key=_cells)]
        return [task]
    if question.kind != "marginals":
        # One sweep is about a quarter of the work of all marginals.
        return [Task(network, question, effort._replace(uses=0.25))]
    whole = Task(network, question, quick)
    if _cheap(whole):
        return [whole]
    parts = _Splitter(network, whole, effort).parts()
    if sum(map(_cells, parts)) > BEYOND_REACH:
        parts = [whole]
    share = effort._replace(seconds=effort.seconds / len(parts))
    return [part if _cheap(part) else Task(network, part.question, share) for part in parts]


def _cells(task: Task) -> int:
    """The cost of planning and running a task."""
    return min(task.order.cells, BEYOND_REACH) + _CELLS_A_FACTOR * len(task.scopes)


def _cheap(task: Task) -> bool:
    """Whether more planning would cost more than it could save."""
    return task.order.cells < 4 * _CELLS_A_FACTOR * max(len(task.scopes), 20)


def _implied(network: Network, question: Question) -> frozenset[int]:
    """The deterministic variables whose states follow from the targets and the evidence."""
    known = {*question.targets, *question.observed}
    if len(known) == len(network):
        return frozenset()
    implied = []
    for variable in sorted(network.ancestors(known) - known, key=network.rank.__getitem__):
        if known.issuperset(network.parents[variable]) and network.table(variable).deterministic:
            known.add(variable)
            implied.append(variable)
    return frozenset(implied)


class _Splitter:
    """Marginals in parts. A variable with no observed descendant matters only to the marginals of its descendants.

    Together, many such variables can tie a network into a knot that none of them needs on its own.
    """

    def __init__(self, network: Network, whole: Task, effort: Effort) -> None:
        self.network, self.whole, self.quick = network, whole, effort._replace(seconds=0)
        # In factors planned. Where the whole is hopeless, splitting is the only hope and gets more time.
        self.budget = min(whole.order.cells / _CELLS_A_FACTOR / 2, 3 * effort.seconds * _FACTORS_A_SECOND)

    def parts(self) -> list[Task]:
        network, question = self.network, self.whole.question
        covered = network.ancestors([*question.observed, *(p for v in question.targets for p in network.parents[v])])
        sinks = [v for v in question.targets if v not in covered]
        if len(sinks) > 1 and self.whole.order.cells > BEYOND_REACH:
            last = question._replace(targets=(max(sinks, key=network.rank.__getitem__),))
            if Task(network, last, self.quick).order.cells > BEYOND_REACH:
                return [self.whole]
        return self._best(self.whole, sinks)

    def _best(self, task: Task, sinks: Sequence[int]) -> list[Task]:
        """The task, or its two halves at their best. `sinks` are the targets that no other descends from."""
        if len(sinks) < 2 or _cheap(task) or self.budget < 0:
            return [task]
        self.quick.check()
        parts: list[Task] = []
        targets = task.question.targets
        for half in sinks[: len(sinks) // 2], sinks[len(sinks) // 2 :]:
            reached = self.network.ancestors([*half, *task.question.observed])
            part = Task(
                self.network, task.question._replace(targets=tuple([v for v in targets if v in reached])), self.quick
            )
            self.budget -= len(part.scopes) + part.order.edges * _FACTORS_A_SECOND / EDGES_A_SECOND
            targets = tuple([v for v in targets if v not in reached])
            parts += self._best(part, half)
            if sum(map(_cells, parts)) >= min(_cells(task), BEYOND_REACH):
                return [task]
        return parts
