"""Tables whose rows carry labels and come in any order, as in BIF and DSC."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from bnlang.diagnostics import Span, counted, error
from bnlang.formats import cells
from bnlang.formats.draft import Cells, Family, Floats, nfc
from bnlang.formats.scanner import Match, Scanner, words


def counted_words(text: str, count: int) -> list[str]:
    """`count` names. pgmpy leaves names with spaces bare, and then only the commas give the right number."""
    found = words(text)
    if len(found) > count and text.count(",") == count - 1 and '"' not in text:
        return [word.strip() for word in text.split(",")]
    return found


def declared_states(name: str, kind: Match, scanner: Scanner) -> list[str]:
    """The states in `discrete [2] { yes, no }`, whose size and list were matched."""
    size = int(kind[1])
    states = counted_words(kind[2], size)
    if len(states) != size:
        message = f"`{name}` is declared with {counted(size, 'state')}, and lists {len(states):,}"
        raise error("wrong-count", message, scanner.span(kind))
    return states


def table(family: Family, rows: Sequence[Match], labels: Sequence[Mapping[str, int]], rest: Floats | None) -> Cells:
    """Each row matched its labels and its numbers. `labels` finds each parent's states; `rest` fills other rows."""
    count, size = family.rows, family.shape[-1]

    def span(row: Match) -> Span:
        return Span(family.span.source, row.start(1), row.end())

    def place(index: int) -> Span:
        return next((span(rows[i]) for i in np.flatnonzero(order == index).tolist()), family.span)

    order = _order(rows, labels, family)
    if order is None:
        order = np.array([_index(row[1], labels, family, span(row)) for row in rows], np.intp)
    uses = np.bincount(order, minlength=count)
    if np.count_nonzero(uses) < len(rows):
        index = int(order[(uses[order] > 1).argmax()])
        message = f"{family.row_name(index)} is given twice, first on line {place(index).line}"
        raise error("defined-twice", message, span(rows[np.flatnonzero(order == index)[1]]))
    given = cells.grid(";".join(map(itemgetter(2), rows)))
    if given is None or given.shape != (len(rows), size):
        given = np.array([cells.row(row[2], family, span(row)) for row in rows]).reshape(-1, size)
    numbers = np.empty((count, size))
    if rest is not None:
        numbers[:] = rest
    elif len(rows) < count:
        others = [f"{count - len(rows):,} of its {count:,} rows are missing"] * (count - len(rows) > 1)
        raise error("missing-row", f"{family.row_name(int(uses.argmin()))} is missing", family.span, *others)
    numbers[order] = given
    return Cells(numbers, place)


def _order(rows: Sequence[Match], labels: Sequence[Mapping[str, int]], family: Family) -> NDArray[np.intp] | None:
    """The index of every row, a column of labels at a time. `None` asks for a closer look."""
    # A word that is no state stands between the rows, so that a row with too few labels cannot borrow any.
    found = words((' "" ' if rows and '"' in rows[0][1] else " \0 ").join(map(itemgetter(1), rows)))
    step = len(labels) + 1
    if not labels or len(found) + 1 != len(rows) * step:
        return None
    columns = [map(states.__getitem__, found[column::step]) for column, states in enumerate(labels)]
    try:
        indices = np.fromiter(chain(*columns), np.intp, len(labels) * len(rows))
    except KeyError:
        return None
    return np.asarray(np.ravel_multi_index(tuple(indices.reshape(len(labels), -1)), family.shape[:-1]))


def _index(text: str, labels: Sequence[Mapping[str, int]], family: Family, span: Span) -> int:
    name = family.child.name
    found = counted_words(nfc(text), len(labels))
    if len(found) != len(labels):
        message = f"this row has {counted(len(found), 'label')}, and `{name}` has {counted(len(labels), 'parent')}"
        raise error("wrong-count", message, span)
    index = 0
    for word, states, parent in zip(found, labels, family.parents):
        if word not in states:
            raise error("unknown-state", f"a row of `{name}` has `{word}`, which is no state of `{parent.name}`", span)
        index = index * len(parent.states) + states[word]
    return index
