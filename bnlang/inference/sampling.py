"""Likelihood weighting (Fung and Chang, 1989; Shachter and Peot, 1989), many samples at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from bnlang.diagnostics import error
from bnlang.inference import cost
from bnlang.inference.arithmetic import Array
from bnlang.inference.backend import Evidence, Joint, Likeliest, Marginals, Options, Spread, impossible
from bnlang.inference.draws import Ancestral
from bnlang.network import Network, Table
from bnlang.network.spelling import spell_observation
from bnlang.numbers import Rounded

# With fewer effective samples than this, the standard errors themselves are not to be trusted.
_FEWEST = 30
_CHUNK_CELLS = 2**24
_DRAW_SECONDS = 2e-8
_HINTS = "raise `--samples`", "leave out `--backend sampling`, for an exact answer"


class Sampling:
    def __init__(self, options: Options) -> None:
        if options.exact:
            raise error(
                "needs-exact-backend",
                "sampling gives estimates, never exact fractions",
                None,
                "leave out `--exact` or `--backend sampling`",
            )
        self.options = options

    def joint(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Joint:
        ((cells, spread),), probability = self._tally(network, [targets], evidence)
        return Joint(cells, probability, spread)

    def marginals(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Marginals:
        tallies, _ = self._tally(network, [[target] for target in targets], evidence)
        return Marginals([cells for cells, _ in tallies], [spread for _, spread in tallies])

    def most_likely(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Likeliest:
        raise error(
            "needs-exact-backend", "sampling cannot find the likeliest states", None, "leave out `--backend sampling`"
        )

    def _tally(
        self, network: Network, questions: Sequence[Sequence[int]], evidence: Evidence
    ) -> tuple[list[tuple[list[float], Spread]], Rounded]:
        """The joint distribution of each list of targets, and P(evidence)."""
        sizes, samples = network.sizes, self.options.samples
        order = sorted(network.ancestors([*evidence, *(v for q in questions for v in q)]), key=network.rank.__getitem__)
        possible = _possible(network, order, evidence)
        counts = [math.prod(sizes[v] for v in targets) for targets in questions]
        sums, squares = [np.zeros(count) for count in counts], [np.zeros(count) for count in counts]
        # Weights are kept in units of the largest so far, whose logarithm is `top`.
        top, total, total_squares = -math.inf, 0.0, 0.0
        reached = dict.fromkeys(evidence, -math.inf)
        for states, logs in self._samples(network, order, evidence, reached):
            if (largest := max(top, float(logs.max()))) == -math.inf:
                continue
            shrink, top = math.exp(top - largest), largest
            weights = np.exp(logs - top)
            squared = weights * weights
            total = total * shrink + float(weights.sum())
            total_squares = total_squares * shrink**2 + float(squared.sum())
            for place, (targets, count) in enumerate(zip(questions, counts)):
                cells = np.zeros(len(logs), np.intp)
                for target in targets:
                    cells = cells * sizes[target] + states[target]
                sums[place] = sums[place] * shrink + np.bincount(cells, weights, count)
                squares[place] = squares[place] * shrink**2 + np.bincount(cells, squared, count)
        effective = total**2 / total_squares if total else 0
        if effective < _FEWEST * (1 - 1e-9):
            message = f"only about {effective:.0f} of the {samples:,} samples carry weight, and {_FEWEST} are needed"
            raise error("too-few-samples", message, None, *_HINTS, *["the evidence may be impossible"] * (not total))

        # Samples can agree only because all of them missed a rare cause that explains an observation far better.
        gains = {v: math.log(_restricted(network, v, possible).max()) - reached[v] for v in evidence}
        missed = max(gains, key=gains.__getitem__, default=0)
        unseen = math.exp(min(gains.get(missed, 0), 100)) / effective
        if unseen > 0.5:
            what = (
                "an observation"
                if network.variables[missed].helper
                else f"`{spell_observation(network.variables[missed], evidence[missed])}`"
            )
            raise error(
                "too-few-samples",
                f"none of the {samples:,} samples has the causes that best explain {what}",
                None,
                *_HINTS,
            )
        varies = any(parent not in evidence for variable in evidence for parent in network.parents[variable])
        evidence_error = math.sqrt(max(1 / effective - 1 / samples, 0) + varies * unseen**2)
        tallies = []
        for targets, weights, squared in zip(questions, sums, squares):
            open_cells = np.ones(1, bool)
            for target in targets:
                open_cells = np.logical_and.outer(open_cells, possible[target]).ravel()
            spread = Spread((squared / total**2).tolist(), evidence_error, np.flatnonzero(open_cells).tolist(), unseen)
            tallies.append(((weights / weights.sum()).tolist(), spread))
        return tallies, Rounded.from_log(top + math.log(total / samples))

    def _samples(
        self, network: Network, order: list[int], evidence: Evidence, reached: dict[int, float]
    ) -> Iterator[tuple[dict[int, Array], Array]]:
        """Chunks of samples: each variable's states, and the logarithms of the weights.

        `reached` keeps the largest of those logarithms that each observation has contributed.
        """
        options = self.options
        chunk = min(max(_CHUNK_CELLS // (len(order) + 1), 256), 2**15)
        estimate = cost.Estimate(options.samples * len(order) * _DRAW_SECONDS, 0)
        cost.require(estimate, options, "sampling", "lower `--samples`")
        meter = cost.meter(options, estimate.seconds, options.samples)
        sampler = Ancestral(network, np.random.default_rng(options.seed))

        @cache
        def log_column(table: Table, state: int) -> Array:
            with np.errstate(divide="ignore"):
                return np.log(table.array[..., state]).ravel()  # type: ignore[no-any-return]

        for done in range(0, options.samples, chunk):
            count = min(chunk, options.samples - done)
            states: dict[int, Any] = dict(evidence)
            logs = np.zeros(count)
            for variable in order:
                if variable in evidence:
                    own = log_column(network.table(variable), evidence[variable])[sampler.rows(variable, states)]
                    reached[variable] = max(reached[variable], float(own.max()))
                    logs += own
                else:
                    states[variable] = sampler.draw(variable, states, count)
            yield states, logs
            if meter:
                meter.add(count)


def _restricted(network: Network, variable: int, possible: dict[int, Array]) -> Array:
    """A variable's table, with 0 wherever a state is not possible."""
    table = network.table(variable).array
    for place, member in enumerate([variable, *reversed(network.parents[variable])]):
        table = table * possible[member].reshape(-1, *[1] * place)
    return table


def _possible(network: Network, order: list[int], evidence: Evidence) -> dict[int, Array]:
    """For each variable, the states that no table rules out on its own or in turn (arc consistency)."""
    possible = {
        v: np.arange(network.sizes[v]) == evidence[v] if v in evidence else np.ones(network.sizes[v], bool)
        for v in order
    }
    sparse = {table: not table.array.all() for table in {network.table(v) for v in order}}
    for variable in [*order, *reversed(order), *order]:
        if sparse[network.table(variable)]:
            family = [*network.parents[variable], variable]
            allowed = _restricted(network, variable, possible) > 0
            if not allowed.any():
                raise impossible()
            for axis, member in enumerate(family):
                possible[member] = allowed.any(tuple(other for other in range(len(family)) if other != axis))
    return possible
