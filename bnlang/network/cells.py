"""The numbering of combinations of states, in tables and joints alike: the last variable runs fastest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any


def cell_of(states: Any, scope: Sequence[int], sizes: Sequence[int] | Mapping[int, int]) -> Any:
    """The number of the states that `scope` has. With an array of states for a variable, it is an array too."""
    cell = states[scope[0]] if scope else 0
    for variable in scope[1:]:
        cell = cell * sizes[variable] + states[variable]
    return cell


def states_at(cell: Any, sizes: Sequence[int]) -> list[Any]:
    """The states that a number, or an array of numbers, stands for."""
    states = []
    for size in reversed(sizes):
        cell, state = divmod(cell, size)
        states.append(state)
    return states[::-1]
