"""Variables, and what their states stand for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

# What a state stands for: a truth value, a number, or just its name.
Value = bool | int | Fraction | str

TRUTH_WORDS = {"true": True, "yes": True, "t": True, "false": False, "no": False, "f": False}
_NUMERAL = re.compile(r"-?(0|[1-9][0-9]{0,999})(\.[0-9]{1,1000})?")


def state_value(name: str) -> Value:
    """The number that a plain decimal names. Any other name stands for itself."""
    if not _NUMERAL.fullmatch(name):
        return name
    number = Fraction(name) if "." in name else int(name)
    return number.numerator if number.denominator == 1 else number


class Domain:
    """The states of a variable. Variables that are declared together share one."""

    __slots__ = ("_positions", "is_numeric", "is_yes_no", "states", "values")

    def __init__(self, states: Iterable[str], values: Iterable[Value] | None = None) -> None:
        self.states = tuple(states)
        self.is_yes_no = len(self.states) == 2 and {s.lower() for s in self.states} in (
            {"true", "false"},
            {"yes", "no"},
        )
        if self.is_yes_no:
            values = (TRUTH_WORDS[state.lower()] for state in self.states)
        self.values = tuple(map(state_value, self.states) if values is None else values)
        self.is_numeric = not self.is_yes_no and not any(isinstance(value, str) for value in self.values)
        self._positions = {value: position for position, value in enumerate(self.values)}

    def __len__(self) -> int:
        return len(self.states)

    def __repr__(self) -> str:
        return f"Domain({self.states})"

    @property
    def repeated(self) -> str | None:
        """A state that is listed twice, as `3` and `3.0` would be. A network has none."""
        if len(self._positions) == len(self.states):
            return None
        return next(s for i, (s, v) in enumerate(zip(self.states, self.values)) if self._positions[v] != i)

    def position(self, value: Value) -> int | None:
        """Where the state that stands for `value` is."""
        return self._positions.get(value) if isinstance(value, bool) == self.is_yes_no else None

    def positions(self, values: Iterable[Value]) -> list[int] | None:
        """`position` for many numbers or names at once, if all are states."""
        try:
            return None if self.is_yes_no else list(map(self._positions.__getitem__, values))
        except KeyError:
            return None

    def find(self, word: str) -> int | None:
        """Where the state that `word` names is: `yes` finds `true`, and `3.0` finds `3`."""
        value = TRUTH_WORDS.get(word.lower()) if self.is_yes_no else state_value(word)
        position = None if value is None else self._positions.get(value)
        if position is None and self.is_numeric and word in self.states:  # as in `1/3` and `10%`
            return self.states.index(word)
        return position


YES_NO = Domain(["true", "false"])


class Variable(NamedTuple):
    name: str
    domain: Domain
    # A link in a decomposed gate. No answer, picture or file shows one.
    helper: bool = False
    # A label or a description, from another tool's file.
    note: str = ""

    @property
    def states(self) -> tuple[str, ...]:
        return self.domain.states
