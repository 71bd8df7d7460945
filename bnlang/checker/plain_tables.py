"""The fast way through a table of single states and plain decimals.

It reports nothing: whatever is unusual or wrong is left to `tables`, which then takes the body apart.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from operator import getitem
from unicodedata import normalize

from bnlang.diagnostics import Error
from bnlang.network import Domain, Numerals, Row, RowTable, Variable
from bnlang.network.spelling import RESERVED
from bnlang.syntax.tokens import number_of
from bnlang.terms.rows import TOLERANCE, chance

# Rows at the very edge of the tolerance are judged in exact arithmetic.
_SAFELY_WITHIN = 0.999 * float(TOLERANCE)


class _Unusual(Exception):
    pass


class _Offsets(dict[str, int]):
    """What each label of one parent adds to the number of a row."""

    def __init__(self, domain: Domain, stride: int) -> None:
        self.domain, self.stride = domain, stride

    def __missing__(self, label: str) -> int:
        word = label.strip()
        if word == "_" or word in RESERVED:
            raise _Unusual
        if (state := self.domain.find(normalize("NFC", word.strip('"')))) is None:
            raise _Unusual
        self[label] = offset = state * self.stride
        return offset


class PlainTables:
    """Equal bodies over equal states, as a loop gives them, share one table."""

    def __init__(self) -> None:
        self._tables: dict[tuple[object, ...], RowTable] = {}

    def build(
        self, body: str, target: Variable, parents: Sequence[Variable], shape: tuple[int, ...]
    ) -> RowTable | None:
        key = (body, target.domain, *[parent.domain for parent in parents])
        if key not in self._tables:
            try:
                self._tables[key] = self._read(body, target, parents, shape)
            except (_Unusual, Error):
                return None
        return self._tables[key]

    def _read(self, body: str, target: Variable, parents: Sequence[Variable], shape: tuple[int, ...]) -> RowTable:
        offsets = [_Offsets(parent.domain, math.prod(shape[axis + 1 : -1])) for axis, parent in enumerate(parents)]
        choice = [-1] * math.prod(shape[:-1])
        numbers: dict[str, int] = {}
        for line in re.sub("#.*", "", body[1:-1]).replace(";", "\n").split("\n"):
            label, colon, value = line.partition(":")
            if not colon:
                continue
            number = numbers.setdefault(value, len(numbers))
            labels = label.split(",")
            if len(labels) == 1 and label.strip() == "else" and -1 in choice:
                choice = [number if chosen < 0 else chosen for chosen in choice]
            elif len(labels) == len(offsets) and choice[row := sum(map(getitem, offsets, labels))] < 0:
                choice[row] = number
            else:
                raise _Unusual
        if -1 in choice:
            raise _Unusual
        return RowTable(shape, [self._row(value.strip(), target) for value in numbers], choice)

    def _row(self, text: str, target: Variable) -> Row:
        if text[0] == "[":
            text = text[1:-1]
            floats = list(map(float, text.split(",")))
            if len(floats) != len(target.domain.states) or abs(sum(floats) - 1) > _SAFELY_WITHIN or max(floats) > 1:
                raise _Unusual
            return Numerals(text, floats)
        return chance(target, number_of(text))
