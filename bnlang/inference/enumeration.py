"""Inference by enumeration: add up the probability of every world that agrees with the evidence.

Russell and Norvig, Artificial Intelligence: A Modern Approach, 4th edition, section 13.3.1.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from fractions import Fraction
from functools import cache
from typing import Any

from bnlang.inference import cost
from bnlang.inference.backend import (
    Evidence,
    Joint,
    Likeliest,
    Marginals,
    Options,
    certain,
    first_of_ties,
    impossible,
)
from bnlang.network import Network, Table
from bnlang.numbers import Number, Rounded, rounded

# Decimal floats, because their exponents have no practical end.
_FLOATS = Context(prec=34, Emin=MIN_EMIN, Emax=MAX_EMAX)
_BRANCH_SECONDS = 1e-6
_EXACT_BRANCH_SECONDS = 4e-6
_CELL_BYTES = 250

States = tuple[int, ...]


class Enumeration:
    def __init__(self, options: Options) -> None:
        self.options = options

    def joint(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Joint:
        self._require(network, [targets], evidence)
        weights, total = self._weights(network, targets, evidence)
        cells = itertools.product(*(range(network.sizes[target]) for target in targets))
        shares = [self._share(weights.get(cell, 0), total) for cell in cells]
        return Joint(shares, total if self.options.exact else Rounded(total))

    def marginals(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Marginals:
        questions = separately(targets, evidence)
        self._require(network, questions, evidence)
        rows = iter([self.joint(network, question, evidence).cells for question in questions])
        exact = self.options.exact
        return Marginals(
            [certain(network.sizes[v], evidence[v], exact) if v in evidence else next(rows) for v in targets]
        )

    def most_likely(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Likeliest:
        self._require(network, [targets], evidence)
        weights, total = self._weights(network, targets, evidence)
        top = max(weights.values())
        if self.options.exact:
            best = first_of_ties({states: 0 for states, weight in weights.items() if weight == top})
        else:
            shortfalls = {states: 1 - float(_FLOATS.divide(weight, top)) for states, weight in weights.items()}
            best = first_of_ties({states: share for states, share in shortfalls.items() if share < 0.001})
        return Likeliest(best, self._share(weights[best], total))

    def estimate(
        self, network: Network, questions: Iterable[Sequence[int]], evidence: Evidence, enough: float
    ) -> cost.Estimate:
        """The cost of a joint for each list of targets. Counting stops once it is past `enough` seconds."""
        seconds = cells = 0.0
        for targets in questions:
            branches, worlds = _size(network, _relevant(network, targets, evidence), evidence)
            seconds += branches * (_EXACT_BRANCH_SECONDS if self.options.exact else _BRANCH_SECONDS)
            cells = max(cells, min(worlds, math.prod(float(network.sizes[target]) for target in targets)))
            if seconds > enough:
                break
        return cost.Estimate(seconds, cells * _CELL_BYTES)

    def _require(self, network: Network, questions: Iterable[Sequence[int]], evidence: Evidence) -> None:
        estimate = self.estimate(network, questions, evidence, max(self.options.max_seconds, cost.LIFETIME_SECONDS))
        cost.require(
            estimate, self.options, "enumeration", "use `--backend elimination`, or leave the choice to `auto`"
        )

    def _weights(self, network: Network, targets: Sequence[int], evidence: Evidence) -> tuple[dict[States, Any], Any]:
        """P(targets, evidence) wherever it is not 0, and P(evidence)."""
        order = _relevant(network, targets, evidence)
        weights: dict[States, Any] = {}
        with localcontext(_FLOATS):
            for count, (world, probability) in enumerate(self._worlds(network, order, evidence), 1):
                states = tuple([world[target] for target in targets])
                weights[states] = weights.get(states, 0) + probability
                if self.options.progress and count % 50_000 == 0:
                    self.options.progress(count / _size(network, order, evidence)[1])
            if not weights:
                raise impossible()
            return weights, sum(weights.values())

    def _worlds(self, network: Network, order: list[int], evidence: Evidence) -> Iterator[tuple[dict[int, int], Any]]:
        """Each possible world with its probability, by the chain rule, depth first."""

        @cache
        def branches(table: Table, row: int, seen: int | None) -> list[tuple[int, Any]]:
            exact = self.options.exact
            chances = table.exact_row(row) if exact else table.row(row)
            states = range(len(chances)) if seen is None else [seen]
            return [(s, chances[s] if exact else Decimal(repr(chances[s]))) for s in states if chances[s]]

        world: dict[int, int] = {}
        waiting: list[tuple[int, int, Any]] = [(0, 0, Fraction(1) if self.options.exact else Decimal(1))]
        while waiting:
            depth, state, probability = waiting.pop()
            if depth:
                world[order[depth - 1]] = state
            if depth == len(order):
                yield world, probability
                continue
            variable, row = order[depth], 0
            for parent in network.parents[variable]:
                row = row * network.sizes[parent] + world[parent]
            for state, chance in branches(network.table(variable), row, evidence.get(variable)):
                waiting.append((depth + 1, state, probability * chance))

    def _share(self, weight: Any, total: Any) -> Number:
        if self.options.exact:
            return weight / total  # type: ignore[no-any-return]
        share = _FLOATS.divide(weight, total)
        return float(share) if share.adjusted() > -300 else rounded(Rounded(share))


def separately(targets: Sequence[int], evidence: Evidence) -> list[list[int]]:
    """A question for each target that is not observed. Without any, one that only tests the evidence."""
    return [[target] for target in targets if target not in evidence] or [[]]


def _relevant(network: Network, targets: Sequence[int], evidence: Evidence) -> list[int]:
    """Parents first, the ancestors of all that is asked or seen. Every other variable sums to 1."""
    return sorted(network.ancestors([*targets, *evidence]), key=network.rank.__getitem__)


def _size(network: Network, order: list[int], evidence: Evidence) -> tuple[float, float]:
    """At most how many branches the tree of worlds has, with rows to read counted in, and how many leaves."""
    branches, worlds = 0.0, 1.0
    for variable in order:
        table = network.table(variable)
        branches += min(worlds, math.prod(table.shape[:-1])) * (2 + table.shape[-1] / 8)
        if variable not in evidence and not table.deterministic:
            worlds *= network.sizes[variable]
        branches += worlds
    return branches, worlds
