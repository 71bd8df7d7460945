"""Likelihood weighting (Fung and Chang, 1989; Shachter and Peot, 1989), many samples at a time."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bnlang.diagnostics import error
from bnlang.inference import cost
from bnlang.inference.arithmetic import Array
from bnlang.inference.backend import Evidence, Joint, Likeliest, Marginals, Options, Spread, impossible
from bnlang.inference.draws import Ancestral
from bnlang.inference.propagation import with_forced_states
from bnlang.network import Network, Table
from bnlang.network.cells import cell_of
from bnlang.network.spelling import spell_observation
from bnlang.numbers import Rounded

# With fewer effective samples than this, the standard errors themselves are not to be trusted.
_FEWEST = 30
# A state that came up less often than this is rare. Rare states share this many further samples.
_RARE, _PROBES = 5, 2**14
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
        sizes, samples, evidence = network.sizes, self.options.samples, with_forced_states(network, evidence)
        order = sorted(network.ancestors([*evidence, *(v for q in questions for v in q)]), key=network.rank.__getitem__)
        possible = _possible(network, order, evidence)
        counts = [math.prod(sizes[v] for v in targets) for targets in questions]
        sums, squares = [np.zeros(count) for count in counts], [np.zeros(count) for count in counts]
        # Weights are kept in units of the largest so far, whose logarithm is `top`.
        top, total, total_squares = -math.inf, 0.0, 0.0
        weigher = _Weigher(network, order, evidence, self.options.seed)
        for states, logs in self._samples(weigher):
            if (largest := max(top, float(logs.max()))) == -math.inf:
                continue
            shrink, top = math.exp(top - largest), largest
            weights = np.exp(logs - top)
            squared = weights * weights
            total = total * shrink + float(weights.sum())
            total_squares = total_squares * shrink**2 + float(squared.sum())
            for place, (targets, count) in enumerate(zip(questions, counts)):
                cells = np.full(len(logs), cell_of(states, targets, sizes), np.intp)
                sums[place] = sums[place] * shrink + np.bincount(cells, weights, count)
                squares[place] = squares[place] * shrink**2 + np.bincount(cells, squared, count)
        effective = total**2 / total_squares if total else 0
        if effective < _FEWEST * (1 - 1e-9):
            message = f"only about {effective:.0f} of the {samples:,} samples carry weight, and {_FEWEST} are needed"
            raise error("too-few-samples", message, None, *_HINTS, *["the evidence may be impossible"] * (not total))

        log_evidence = top + math.log(total / samples)
        unseen = _unseen(weigher, possible, effective, log_evidence)
        varies = any(parent not in evidence for variable in evidence for parent in network.parents[variable])
        evidence_error = math.sqrt(max(1 / effective - 1 / samples, 0) + varies * unseen**2)
        tallies = []
        for targets, weights, squared in zip(questions, sums, squares):
            open_cells = np.ones(1, bool)
            for target in targets:
                open_cells = np.logical_and.outer(open_cells, possible[target]).ravel()
            spread = Spread((squared / total**2).tolist(), evidence_error, np.flatnonzero(open_cells).tolist(), unseen)
            tallies.append(((weights / weights.sum()).tolist(), spread))
        return tallies, Rounded.from_log(log_evidence)

    def _samples(self, weigher: _Weigher) -> Iterator[tuple[dict[int, Array], Array]]:
        options = self.options
        estimate = cost.Estimate(options.samples * len(weigher.order) * _DRAW_SECONDS, 0)
        cost.require(estimate, options, "sampling", "lower `--samples`")
        meter = cost.meter(options, estimate.seconds, options.samples)
        for done in range(0, options.samples, weigher.chunk):
            yield weigher.draw(count := min(weigher.chunk, options.samples - done))
            if meter:
                meter.add(count)


class _Weigher:
    """Draws the variables of `order` that are not observed, and weighs each sample by the evidence."""

    def __init__(self, network: Network, order: list[int], evidence: Evidence, seed: int) -> None:
        self.network, self.order, self.evidence = network, order, evidence
        self.chunk = min(max(_CHUNK_CELLS // (len(order) + 1), 256), 2**15)
        self.sampler = Ancestral(network, np.random.default_rng(seed))
        # The largest logarithm that each observation has contributed to a weight.
        self.reached = dict.fromkeys(evidence, -math.inf)
        # How often each state of each cause of the evidence came up in the first chunk.
        self.counts: dict[int, Array] = {}
        self._causes = network.ancestors(evidence) - evidence.keys()
        self._logs: dict[Table, Array] = {}

    def draw(self, count: int, forced: Mapping[int, list[tuple[int, slice]]] = {}) -> tuple[dict[int, Array], Array]:
        """Each variable's states, and the logarithms of the weights. A `forced` state is observed in some samples."""
        states: dict[int, Any] = dict(self.evidence)
        logs = np.zeros(count)
        for variable in self.order:
            if variable in self.evidence:
                logs += (own := self._log_chance(variable, states[variable], states))
                if not forced:
                    self.reached[variable] = max(self.reached[variable], float(own.max()))
                continue
            states[variable] = self.sampler.draw(variable, states, count)
            if variable in self._causes and variable not in self.counts:
                self.counts[variable] = np.bincount(states[variable], minlength=self.network.sizes[variable])
            for state, some in forced.get(variable, ()):
                parents = {
                    v: states[v] if v in self.evidence else states[v][some] for v in self.network.parents[variable]
                }
                logs[some] += self._log_chance(variable, state, parents)
                states[variable][some] = state
        return states, logs

    def _log_chance(self, variable: int, state: int, states: Mapping[int, Any]) -> Array:
        table = self.network.table(variable)
        if table not in self._logs:
            with np.errstate(divide="ignore"):
                self._logs[table] = np.log(table.array.reshape(-1, table.shape[-1]).T, order="C")
        return self._logs[table][state][self.sampler.rows(variable, states)]  # type: ignore[no-any-return]


def _unseen(weigher: _Weigher, possible: dict[int, Array], effective: float, log_evidence: float) -> float:
    """The share of all weight that the samples may have missed.

    They can agree only because none has a rare cause that explains the evidence far better. One test looks at each
    observation's own table. The other makes further samples take each rare state, and sees what they weigh.
    """
    network, evidence = weigher.network, weigher.evidence

    def named(variable: int, state: int, otherwise: str) -> str:
        its = network.variables[variable]
        return otherwise if its.helper else f"`{spell_observation(its, state)}`"

    gains = {v: math.log(_restricted(network, v, possible).max()) - weigher.reached[v] for v in evidence}
    missed = max(gains, key=gains.__getitem__, default=0)
    unseen = math.exp(min(gains.get(missed, 0), 100)) / effective
    if unseen > 0.5:
        what = named(missed, evidence[missed], "an observation")
        raise error("too-few-samples", f"no sample has the causes that best explain {what}", None, *_HINTS)
    rare = [
        (v, s) for v, counts in weigher.counts.items() for s in np.flatnonzero(possible[v] & (counts < _RARE)).tolist()
    ]
    each = min(max(_PROBES // (len(rare) or 1), 4), 256)
    for start in range(0, len(rare), step := weigher.chunk // each):
        some, forced = rare[start : start + step], defaultdict(list)
        for place, (variable, state) in enumerate(some):
            forced[variable].append((state, slice(place * each, (place + 1) * each)))
        logs = weigher.draw(len(some) * each, forced)[1].reshape(-1, each)
        shares = np.exp(np.minimum(logs - log_evidence, 100)).mean(1)
        if (unseen := max(unseen, float(shares.max()))) > 0.5:
            what = named(*some[int(shares.argmax())], "a rare cause")
            raise error("too-few-samples", f"the evidence points to {what}, which too few samples have", None, *_HINTS)
    return unseen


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
