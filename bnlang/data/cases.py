"""Which columns of a table are variables, and which states their cells name."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bnlang.diagnostics import Diagnostic, Error, closest, counted, error, listing
from bnlang.network import TRUTH_WORDS, Network, Variable

Array = NDArray[Any]

BLANK = -1
_UNKNOWN = -2
_BLANKS = ("", "na", "?", "*")
_TRUTHS = TRUTH_WORDS | {"y": True, "n": False}
# `0,25` has a decimal comma, but `1,500` could be read two ways.
_NUMBER = re.compile(r"[+-]?(?![1-9][0-9]{0,2},[0-9]{3}$)([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?")
_MOST_LISTED = 40


class Batch(NamedTuple):
    """Some rows of a table of cases."""

    table: pa.Table
    # What the user calls the row at a position: "row 7 of `cases.csv`".
    place: Callable[[int], str]
    # The share of all rows that has been read with these.
    share: float = 0

    def parts(self, rows: int) -> Iterator[Batch]:
        for start in range(0, len(self.table) or 1, rows):
            yield self._part(start, rows)

    def _part(self, start: int, rows: int) -> Batch:
        return Batch(self.table.slice(start, rows), lambda row: self.place(start + row), self.share)


def _tidy(text: str) -> str:
    return " ".join(normalize("NFKC", text).replace("−", "-").split())


def _folded(text: str) -> str:
    return _tidy(text).casefold()


def _squeezed(text: str) -> str:
    return _folded(text).replace(" ", "").replace("_", "")


class _Names:
    """Finds names by ever looser spellings. The first spelling that fits any name gives all that it fits."""

    def __init__(self, names: Sequence[str], *spellings: Callable[[str], str]) -> None:
        self._indexes: list[tuple[Callable[[str], str], dict[str, list[int]]]] = []
        for spell in (str, *spellings):
            index: dict[str, list[int]] = {}
            for position, name in enumerate(names):
                index.setdefault(spell(name), []).append(position)
            self._indexes.append((spell, index))

    def find(self, text: str) -> list[int]:
        return next((found for spell, index in self._indexes if (found := index.get(spell(text)))), [])


class States:
    """Reads the cells of one variable."""

    def __init__(self, variable: Variable) -> None:
        self.variable, self._names = variable, _Names(variable.states, _tidy, _folded)
        self._numbers: dict[float, list[int]] = {}
        for state, value in enumerate(variable.domain.values):
            if not isinstance(value, str) and -1e308 < value < 1e308:
                self._numbers.setdefault(float(value), []).append(state)

    def readings(self, text: str) -> list[int]:
        """Each state that a cell could mean, with `BLANK` if it could mean none."""
        word, found = _folded(text), self._names.find(text)
        if found:
            # R writes `NA` for a blank, also beside a state `Na`.
            is_doubtful = text.strip() == "NA" and self.variable.states[found[0]] != "NA"
            return [*found, BLANK] if is_doubtful else found
        if word in _BLANKS:
            return [BLANK]
        if self.variable.domain.is_yes_no and word in _TRUTHS:
            return self._numbers[_TRUTHS[word]]
        return self._numbers.get(float(word.replace(",", ".")), []) if _NUMBER.fullmatch(word) else []

    def read(self, column: pa.ChunkedArray, name: str, place: Callable[[int], str]) -> Array:
        try:
            texts, choice = _distinct(column)
        except pa.ArrowException:
            message = f"column `{name}` holds {column.type} values, which name no state of `{self.variable.name}`"
            raise error("bad-cases", message, None, self._allowed) from None
        readings = [[BLANK] if text is None else self.readings(text) for text in texts]
        codes = [found[0] if len(found) == 1 else _UNKNOWN for found in readings]
        states: Array = np.array(codes, np.min_scalar_type(-len(self.variable.states) - 1)).take(choice)
        if _UNKNOWN in codes and (wrong := np.flatnonzero(states == _UNKNOWN)).size:
            row = int(wrong[0])
            raise self._unknown(texts[choice[row]] or "", f"{place(row)}, column `{name}`")
        return states

    @property
    def _allowed(self) -> str:
        return f"its states are {listing(self.variable.states, most=_MOST_LISTED)}"

    def _unknown(self, text: str, place: str) -> Error:
        states, shown = self.variable.states, text if len(text) <= 80 else f"{text[:80]}…"
        if found := self.readings(text):
            meanings = " or ".join("a blank" if state == BLANK else f"`{states[state]}`" for state in found)
            return error("ambiguous-name", f"{place}: `{shown}` could be {meanings}", None, self._allowed)
        near = None if self.variable.domain.is_numeric else closest(text, states)
        hint = f"did you mean `{near}`?" if near else "leave the cell empty if the state is not known"
        message = f"{place}: `{shown}` is not a state of `{self.variable.name}`"
        return error("unknown-state", message, None, self._allowed, hint)


def _distinct(column: pa.ChunkedArray) -> tuple[list[str | None], Array]:
    """The distinct values of a column as text, with `None` for null and NaN, and each cell's choice among them."""
    cells = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if not pa.types.is_dictionary(cells.type):
        cells = pc.dictionary_encode(cells)
    values = cells.dictionary
    texts = values.cast(pa.large_string()).to_pylist()
    if pa.types.is_floating(values.type):
        texts = [None if text == "nan" else text for text in texts]
    choice = cells.indices.cast(pa.int64()).fill_null(len(texts)) if cells.null_count else cells.indices
    return [*texts, None], choice.to_numpy()


def categories(chunks: Iterable[Array], variables: Sequence[Variable]) -> Iterator[pa.Table]:
    """Matrices with a row of states for each variable, as tables of their names."""
    labels = {domain: pa.array(domain.states) for domain in {variable.domain for variable in variables}}
    names = [variable.name for variable in variables]
    for chunk in chunks:
        columns = [pa.DictionaryArray.from_arrays(s, labels[v.domain], safe=False) for s, v in zip(chunk, variables)]
        yield pa.table(columns, names=names)


class Codebook:
    """A network's names, as people write them in tables."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.variables = _Names(list(network.index), _tidy, _folded, _squeezed).find
        self._states: dict[int, States] = {}

    def states(self, variable: int) -> States:
        if variable not in self._states:
            self._states[variable] = States(self.network.variables[variable])
        return self._states[variable]

    def no_variables(self, origin: str, names: Sequence[str]) -> Error:
        hints = [f"the variables are {listing(self.network.index, most=_MOST_LISTED)}"]
        if found := listing([name[:80] for name in names if name.strip()], most=_MOST_LISTED):
            hints.insert(0, f"its first row has {found}")
        return error("bad-cases", f"no column of {origin} is named as a variable", None, *hints)


class Columns:
    """The header of a table of cases. `origin` is what messages call the table."""

    def __init__(self, codebook: Codebook, names: Sequence[str], origin: str) -> None:
        self.codebook, self.names, self.origin = codebook, list(names), origin
        # The column of each variable that has one.
        self.positions: dict[int, int] = {}
        variables = codebook.network.variables
        for position, name in enumerate(names):
            if len(found := codebook.variables(name)) > 1:
                meanings = listing((variables[v].name for v in found), "or")
                message = f"column `{name}` of {origin} could be {meanings}"
                raise error("ambiguous-name", message, None, "spell it as the model does")
            if found and (first := self.positions.setdefault(found[0], position)) != position:
                both = f"columns {first + 1} and {position + 1} of {origin}, `{names[first]}` and `{name}`,"
                raise error(
                    "ambiguous-name", f"{both} both name `{variables[found[0]].name}`", None, "rename one of them"
                )
        if not self.positions:
            raise codebook.no_variables(origin, names)
        self.variables = list(self.positions)

    def read(self, batch: Batch) -> Array:
        """A row of states for each case, with a column for each of `variables`."""
        states = [
            self.codebook.states(variable).read(batch.table.column(position), self.names[position], batch.place)
            for variable, position in self.positions.items()
        ]
        return np.stack(states).T

    def ignored(self, but: Iterable[str] = ()) -> list[Diagnostic]:
        """A warning that lists the other columns. Its hints are about those that look like slips."""
        known = {"", *but, *(self.names[position] for position in self.positions.values())}
        if not (others := [name for name in self.names if name not in known]):
            return []
        absent = [name for name, v in self.codebook.network.index.items() if v not in self.positions]
        hints = [f"if `{name}` is `{near}`, rename it" for name in others[:20] if (near := closest(name, absent))]
        message = f"ignored {counted(len(others), 'column')} that the model does not name: "
        return [
            Diagnostic("ignored-columns", message + listing(others, most=1000), None, (*hints,), severity="warning")
        ]
