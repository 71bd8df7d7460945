"""Probabilities cut down to the bars and the tables that fit in a picture. None is rounded to 0 or to 1."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from fractions import Fraction
from heapq import nlargest
from itertools import pairwise, product
from typing import Any

from bnlang.diagnostics import counted
from bnlang.network import Network, Variable
from bnlang.numbers import Number, decimal, rational
from bnlang.render.picture.parts import Bar, Grid, label

_MOST_STATES, _MOST_ROWS = 12, 64
# How many bars stand for a variable that has more states than fit.
_GROUPS = 10


def bars(variable: Variable, row: Sequence[Number]) -> list[Bar]:
    groups = _groups(variable, row)
    shares: list[Any] = [_total([row[state] for state in states]) for _, states in groups]
    return [Bar(text, float(shares[n]), percentage(shares[n], _rest(shares, n))) for n, (text, _) in enumerate(groups)]


def percentage(share: Number, rest: Number) -> str:
    """`rest` is 1 - `share`, from the other states: a float near 1 has lost it."""
    if not share or not rest:
        return "100%" if share else "0%"
    if share < 0.01:
        return f"{decimal(100 * rational(share), 2)}%"
    if rest < 1e-6:
        return ">99.9999%"
    if rest < 0.01:
        return f"{round(100 * (1 - float(rest)), min(4, -1 - math.floor(math.log10(rest))))}%"
    return f"{100 * float(share):.1f}%"


def grid(network: Network, position: int, open_rows: Collection[int]) -> Grid:
    """As in a textbook, a yes/no variable has one column. `open_rows` are those that no fact fixes."""
    variable, parents = network.variables[position], [network.variables[p] for p in network.causes[position]]
    name, states, count = label(variable.name), variable.states, math.prod(len(p.states) for p in parents)
    given = " | …" * bool(parents)
    if count > _MOST_ROWS or len(states) > _MOST_STATES:
        rows = counted(count, "row") if count < 10**9 else f"{decimal(Fraction(count), 2)} rows"
        size = rows if count > _MOST_ROWS else counted(len(states), "state")
        return Grid([f"P({name}{given})"], [[f"{size}: too many to show"]])
    table = network.whole_table(position)
    assert table is not None
    columns = [variable.domain.values.index(True)] if variable.domain.is_yes_no else range(len(states))
    lines = []
    for index, condition in enumerate(product(*(map(label, parent.states) for parent in parents))):
        row = table.row(index)
        lines.append([*condition, *("?" if index in open_rows else _entry(row, state) for state in columns)])
    header = [label(parent.name) for parent in parents]
    if variable.domain.is_yes_no:
        return Grid([*header, f"P({name})"], lines, len(parents))
    return Grid([*header, *map(label, states)], lines, len(parents), f"P({name})")


def _entry(row: Sequence[float], state: int) -> str:
    text, rest = decimal(row[state], 4), _rest(row, state)
    return f"1 − {decimal(rest, 4)}" if text == "1" and rest else text


def _groups(variable: Variable, row: Sequence[Number]) -> list[tuple[str, Sequence[int]]]:
    """The label and the states of each bar: every state, or the likeliest and the rest, or ranges of numbers."""
    states = variable.states
    if len(states) <= _MOST_STATES:
        return [(label(state), [n]) for n, state in enumerate(states)]
    likeliest = [n for n in nlargest(_GROUPS - 1, range(len(states)), key=row.__getitem__) if row[n]]
    if variable.domain.is_numeric and sum(float(row[n]) for n in likeliest) < 0.95:
        values: Sequence[Any] = variable.domain.values
        order, width = sorted(range(len(states)), key=values.__getitem__), math.ceil(len(states) / _GROUPS)
        runs = [order[start:end] for start, end in pairwise(range(0, len(states) + width, width))]
        return [("..".join(label(states[n]) for n in dict.fromkeys([run[0], run[-1]])), run) for run in runs]
    others = [n for n in range(len(states)) if n not in likeliest]
    return [*((label(states[n]), [n]) for n in sorted(likeliest)), (f"({len(others):,} others)", others)]


def _rest(row: Sequence[Number], position: int) -> Number:
    return _total([*row[:position], *row[position + 1 :]])


def _total(numbers: Sequence[Number]) -> Number:
    """A sum that keeps terms too small for a float."""
    return sum(map(float, numbers)) or sum(map(rational, filter(None, numbers)), Fraction(0))
