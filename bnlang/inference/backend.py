"""What every backend is asked, and what it answers."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import starmap
from typing import NamedTuple, Protocol

from bnlang.diagnostics import Error, error
from bnlang.network import Network
from bnlang.numbers import Number

BACKENDS = ("auto", "enumeration", "elimination", "sampling")

# The position of the observed state, for each observed variable.
Evidence = Mapping[int, int]


class Options(NamedTuple):
    backend: str = "auto"
    exact: bool = False
    # In bytes. The default is half of what is available.
    max_memory: int | None = None
    # Work that is estimated to take longer is refused.
    max_seconds: float = 3600.0
    samples: int = 100_000
    seed: int = 0
    # Told the share of a long computation that is done, from 0 to 1.
    progress: Callable[[float], None] | None = None


class Spread(NamedTuple):
    """How far to trust a sampled distribution."""

    # For each cell, the sum of the squares of its samples' normalised weights.
    squares: Sequence[float]
    # The standard error of P(evidence), as a share of it.
    evidence_error: float
    # The cells that are not known to be impossible, whether or not a sample reached them.
    possible: Sequence[int]
    # The share of all weight that one more sample might have. Errors allow for it, so only certainty has none.
    unseen: float

    @property
    def effective_samples(self) -> float:
        return 1 / sum(self.squares)

    def error(self, values: Sequence[float], mean: float) -> float:
        """The standard error of `mean`, the estimated mean of a quantity that has these values in the cells."""
        variance = sum(square * (value - mean) ** 2 for square, value in zip(self.squares, values))
        farthest = max(abs(values[cell] - mean) for cell in self.possible)
        return math.sqrt(variance + (farthest * self.unseen) ** 2)

    def errors(self, cells: Sequence[Number]) -> list[float]:
        """The standard error of each cell."""
        total = sum(self.squares)
        errors = [0.0] * len(cells)
        for cell in self.possible if len(self.possible) > 1 else ():
            square, p = self.squares[cell], float(cells[cell])
            errors[cell] = math.sqrt(
                square * (1 - p) ** 2 + max(total - square, 0) * p**2 + (max(p, 1 - p) * self.unseen) ** 2
            )
        return errors


class Joint(NamedTuple):
    # P(targets | evidence), the last target fastest.
    cells: Sequence[Number]
    # P(evidence): a `Rounded` unless exact.
    evidence: Fraction
    spread: Spread | None = None


class Marginals(NamedTuple):
    # P(target | evidence) for each target.
    rows: Sequence[Sequence[Number]]
    spreads: Sequence[Spread] | None = None


class Likeliest(NamedTuple):
    states: Sequence[int]
    # P(states | evidence)
    probability: Number


class Backend(Protocol):
    """Targets are distinct, and may be observed too. Evidence of probability 0 raises `ImpossibleEvidence`."""

    def joint(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Joint: ...

    def marginals(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Marginals: ...

    def most_likely(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Likeliest:
        """The best joint states of the targets, with every other variable summed out."""


def impossible() -> Error:
    return error("impossible-evidence", "the evidence has probability 0")


def certain(size: int, state: int, exact: bool) -> list[Number]:
    """The distribution of an observed variable."""
    row: list[Number] = [Fraction(0) if exact else 0.0] * size
    row[state] += 1
    return row


def tie_penalty(position: int, state: int) -> float:
    """What a state of the target at `position` counts against an explanation, among equally likely ones.

    Earlier states count less. The weights are irregular so that two sums of penalties
    differ: the winner then depends on no backend, order of elimination or limit on memory.
    """
    return (1 + 2 / (position + 1) + math.sqrt(position**3 + 2) % 1 / 2) * math.log2(1 + state)


def first_of_ties(shortfalls: Mapping[tuple[int, ...], float]) -> tuple[int, ...]:
    """The best of some states of the targets, given the share by which each falls short of the likeliest."""
    if len(shortfalls) == 1:
        return next(iter(shortfalls))
    return min(shortfalls, key=lambda states: shortfalls[states] / TIE + sum(starmap(tie_penalty, enumerate(states))))


# In floats, each unit of penalty costs this share of the probability: more than rounding does, and too little to see.
TIE = 5e-12
