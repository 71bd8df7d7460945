"""Conditional probability tables. numpy is imported late, because a small model is answered without it."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from bnlang.numbers import Rational

if TYPE_CHECKING:
    from numpy.typing import NDArray

# A row that is this close to 1 is left alone, so that a table written and read again has the same floats.
_ROUNDING = 1e-14
_ZERO = Fraction(0)


class Table(ABC):
    """P(child | parents), with an axis for each parent and the child's axis last. Rows count in that order."""

    shape: tuple[int, ...]

    @property
    @abstractmethod
    def written(self) -> NDArray[Any]:
        """The floats as they were given, before rows were scaled to sum to 1."""

    @abstractmethod
    def exact_row(self, index: int) -> Sequence[Fraction]:
        """One distribution in fractions. A number with no exact value is a `Rounded`."""

    @abstractmethod
    def row(self, index: int) -> Sequence[float]:
        """One distribution in floats."""

    @cached_property
    def array(self) -> NDArray[Any]:
        """All the probabilities, as read-only floats."""
        return _balanced([self])[0]

    @cached_property
    def fractions(self) -> NDArray[Any]:
        """All the probabilities, as an array of `Fraction` objects."""
        import numpy as np

        rows = [self.exact_row(index) for index in range(math.prod(self.shape[:-1]))]
        return np.array(rows, dtype=object).reshape(self.shape)

    @cached_property
    def deterministic(self) -> bool:
        """Whether the parents fix the child's state."""
        import numpy as np

        return bool(np.count_nonzero(self.written) == math.prod(self.shape[:-1]))


class DenseTable(Table):
    """A table of floats. Each is exactly the shortest decimal that reads back as it."""

    def __init__(self, written: NDArray[Any]) -> None:
        self.shape = written.shape
        self._written = written

    @property
    def written(self) -> NDArray[Any]:
        return self._written

    def exact_row(self, index: int) -> Sequence[Fraction]:
        return _scaled([Fraction(repr(p)) for p in self._written.reshape(-1, self.shape[-1])[index].tolist()])

    def row(self, index: int) -> Sequence[float]:
        row: list[float] = self.array.reshape(-1, self.shape[-1])[index].tolist()
        return row


class Numerals(NamedTuple):
    """A row of decimals, with commas between them. Most are never needed as fractions."""

    text: str
    floats: list[float]


# The weights of the states that have any, by position; or a number for every state.
Row = Mapping[int, Rational] | Numerals


class RowTable(Table):
    """A table as its distinct rows, and the choice of one for each combination of the parents' states."""

    def __init__(self, shape: tuple[int, ...], rows: Sequence[Row], choice: Sequence[int]) -> None:
        self.shape = shape
        self.rows = rows
        self.choice = choice

    @property
    def written(self) -> NDArray[Any]:
        import numpy as np

        size = self.shape[-1]
        if size <= 16:
            distinct = np.array([self._floats(row) for row in self.rows], dtype=float)
        else:  # most states of a long row have no weight
            distinct = np.zeros((len(self.rows), size))
            for floats, row in zip(distinct, self.rows):
                if isinstance(row, Numerals):
                    floats[:] = row.floats
                else:
                    floats.put(list(row), list(map(float, row.values())))
        return distinct.take(self.choice, axis=0).reshape(self.shape)

    def exact_row(self, index: int) -> Sequence[Fraction]:
        row = self.rows[self.choice[index]]
        if isinstance(row, Numerals):
            return _scaled([Fraction(numeral.strip()) for numeral in row.text.split(",")])
        return _scaled([row.get(state, 0) for state in range(self.shape[-1])])

    @cached_property
    def fractions(self) -> NDArray[Any]:
        import numpy as np

        places = {int(row): index for index, row in enumerate(self.choice)}
        distinct = np.empty((len(self.rows), self.shape[-1]), dtype=object)
        for row, index in places.items():
            distinct[row] = np.fromiter(self.exact_row(index), object, self.shape[-1])
        return distinct.take(self.choice, axis=0).reshape(self.shape)

    def row(self, index: int) -> Sequence[float]:
        floats = self._floats(self.rows[self.choice[index]])
        total = sum(floats)
        return floats if abs(total - 1) <= _ROUNDING else [p / total for p in floats]

    @cached_property
    def deterministic(self) -> bool:
        return all(sum(map(bool, r.floats if isinstance(r, Numerals) else r.values())) == 1 for r in self.rows)

    def _floats(self, row: Row) -> list[float]:
        if isinstance(row, Numerals):
            return row.floats
        floats = [0.0] * self.shape[-1]
        for state, weight in row.items():
            floats[state] = float(weight)
        return floats


def arrays(tables: Sequence[Table]) -> list[NDArray[Any]]:
    """The `array` of each table. Small ones are worked out together, which is several times as quick."""
    fresh = list({table: None for table in tables if "array" not in table.__dict__ and math.prod(table.shape) < 2048})
    for start in range(0, len(fresh), 128):
        some = fresh[start : start + 128]
        for table, array in zip(some, _balanced(some)):
            table.__dict__["array"] = array
    return [table.array for table in tables]


def _balanced(tables: Sequence[Table]) -> list[NDArray[Any]]:
    """The tables as written, with each row scaled to sum to 1."""
    import numpy as np

    written = [table.written for table in tables]
    if len(written) == 1:
        cells, widths = written[0].ravel(), np.array(tables[0].shape[-1])
        starts = np.arange(0, cells.size, tables[0].shape[-1])
    else:
        cells = np.concatenate(written, axis=None)
        widths = np.array([table.shape[-1] for table in tables]).repeat([a.size // a.shape[-1] for a in written])
        starts = widths.cumsum() - widths
    sums = np.add.reduceat(cells, starts)
    off = abs(sums - 1) > _ROUNDING
    if np.count_nonzero(off):
        cells = cells / np.where(off, sums, 1).repeat(widths)
    cells.setflags(write=False)
    ends = accumulate([array.size for array in written])
    return [cells[end - array.size : end].reshape(array.shape) for array, end in zip(written, ends)]


def _scaled(weights: Sequence[Rational]) -> list[Fraction]:
    total = sum(filter(None, weights), _ZERO)
    share = Fraction(1) / total
    return [share * weight if weight else _ZERO for weight in weights]
