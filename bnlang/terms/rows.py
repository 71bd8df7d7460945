"""Each form of distribution, as a function from plain values to one row of a variable's table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from bnlang import limits
from bnlang.diagnostics import error, listing
from bnlang.network import RowTable, Value, Variable
from bnlang.numbers import Rational, decimal

TOLERANCE = Fraction(1, 10**6)


class Weights(dict[int, Rational]):
    """A row, by the positions of its states. Rows are told apart by identity, which is quick."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__


def probability(number: Rational) -> Rational:
    if not 0 <= number <= 1:
        hints = [f"write `{decimal(number)}%` for a percentage"] if 2 <= number <= 100 else []
        shown = decimal(number, 12)
        raise error("bad-probability", f"{shown} is not a probability: it must lie in [0, 1]", None, *hints)
    return number


def normalised(weights: dict[int, Rational]) -> Weights:
    total = sum(weights.values())
    row = Weights({state: w if total == 1 else w / Fraction(total) for state, w in weights.items() if w})
    for number in row.values():
        if float(number) < limits.SMALLEST_PROBABILITY:
            limit = limits.SMALLEST_PROBABILITY
            raise error("limit", f"the probability {decimal(number)} is below the limit of {limit} for a table")
    return row


def summing_to_one(variable: Variable, weights: dict[int, Rational]) -> Weights:
    total = sum(weights.values())
    if not 1 - TOLERANCE <= total <= 1 + TOLERANCE:
        message = f"these probabilities of `{variable.name}` sum to {decimal(total, 10)}, not 1"
        raise error("row-sum", message, None, "mend a number, or write `weights(…)` to have them scaled")
    return normalised(weights)


def position(variable: Variable, value: Value) -> int:
    found = variable.domain.position(value)
    if found is None:
        shown = value if isinstance(value, str) else decimal(value, 15)
        hint = f"its states are {listing(variable.states)}"
        raise error("unknown-state", f"`{shown}` is not a state of `{variable.name}`", None, hint)
    return found


def chance(variable: Variable, number: Rational) -> Weights:
    return _chance(position(variable, True), number)


@lru_cache(maxsize=4096, typed=True)
def _chance(true: int, number: Rational) -> Weights:
    return normalised({true: probability(number), 1 - true: 1 - number})


def certain(variable: Variable, value: Value) -> Weights:
    return Weights({position(variable, value): 1})


def listed(variable: Variable, *parts: Any) -> Weights:
    """`parts` are a label and its probability, again and again."""
    for number in parts[1::2]:
        probability(number)
    return summing_to_one(variable, _added(variable, parts))


def weighted(variable: Variable, *parts: Any) -> Weights:
    if (least := min(parts[1::2])) < 0:
        raise error("bad-probability", f"the weight {decimal(least)} is negative")
    if not (weights := _added(variable, parts)):
        raise error("row-sum", f"these weights of `{variable.name}` are all 0")
    return normalised(weights)


def _added(variable: Variable, parts: Sequence[Any]) -> dict[int, Rational]:
    weights: dict[int, Rational] = {}
    for label, number in zip(parts[::2], parts[1::2]):
        if number:  # what never happens need not be a state
            state = position(variable, label)
            weights[state] = weights.get(state, 0) + number
    return weights


def uniform(variable: Variable, *items: Value | range) -> Weights:
    if not items:
        return Weights(dict.fromkeys(range(len(variable.domain)), 1))
    states: list[int] = []
    for item in items:
        # A longer range than this holds a stranger within its first part.
        values = item[: len(variable.domain) + 1] if isinstance(item, range) else [item]
        states += variable.domain.positions(values) or [position(variable, value) for value in values]
    row = Weights(dict.fromkeys(states, 1))
    if len(row) < len(states) and len(set((counts := Counter(states)).values())) > 1:
        twice = variable.states[counts.most_common(1)[0][0]]
        hint = "write `weights(…)` with a label and a weight for each, since equal labels add there"
        raise error("bad-distribution", f"this `uniform` lists `{twice}` twice, which may or may not count", None, hint)
    return row


def uniform_table(variable: Variable) -> RowTable:
    return RowTable((len(variable.domain),), [uniform(variable)], [0])


def noisy_or(variable: Variable, *parts: Rational) -> Weights:
    """`parts` are whether a cause is present and its strength, again and again. A leak is always present."""
    spared: Rational = 1
    for present, strength in zip(parts[::2], parts[1::2]):
        if present:
            spared *= 1 - probability(strength)
    return chance(variable, 1 - spared)
