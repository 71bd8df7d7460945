"""Numbers in bulk: from text to the cells of a table."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np

from bnlang import limits
from bnlang.diagnostics import Span, counted, error
from bnlang.formats.draft import Cells, Family, Floats, nfc

_NUMBER = re.compile(r"([-+]?)([0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]+)?")
# Only a minus sign, a long exponent or a long run of zeros can make a number negative or too small.
_SUSPECT = re.compile(r"-(?:(?<![eE]-)|0*+[1-9][0-9][0-9])")
_ZEROS = "0" * 190


def grid(text: str) -> Floats | None:
    """Rows of equally many plain probabilities, with `;` between the rows. `None` asks for a closer look."""
    if _SUSPECT.search(text) or _ZEROS in text or "n" in text or "N" in text:  # as in `nan` and `inf`
        return None
    lines = text.replace(",", " ").replace("\n", " ").split(";")
    try:
        return np.loadtxt(lines, comments=None, ndmin=2) if lines[0].strip() else None
    except ValueError:
        return None


def numbers(text: str, name: str, span: Span) -> Floats:
    """The probabilities in a text, with spaces or commas between them. They belong to the variable `name`."""
    found = None if ";" in text else grid(text)
    if found is None:
        return np.array([_probability(word, name, span) for word in text.replace(",", " ").split()])
    return found.reshape(-1)


def row(text: str, family: Family, span: Span) -> Floats:
    """One distribution."""
    name, size = family.child.name, family.shape[-1]
    found = numbers(text, name, span)
    if len(found) != size:
        message = f"this row has {counted(len(found), 'number')}, and `{name}` has {counted(size, 'state')}"
        raise error("wrong-count", message, span)
    return found


def child_fastest(text: str, family: Family) -> Cells:
    return Cells(numbers(text, family.child.name, family.span))


def unnested(text: str) -> str:
    """A list without the parentheses that group its rows. They carry no meaning, and in real files may not match."""
    return text.replace("(", " ").replace(")", " ")


def child_slowest(text: str, family: Family) -> Cells:
    found = numbers(text, family.child.name, family.span)
    size = family.shape[-1]
    return Cells(found if len(found) % size else found.reshape(size, -1).T.copy())


def positions(states: Sequence[str]) -> dict[str, int]:
    return dict(zip(states, range(len(states))))


def certain(words: Sequence[str], states: Mapping[str, int], family: Family) -> Cells:
    """The table of a function, from the child's state in each row."""
    name = family.child.name
    if len(words) != family.rows:
        message = f"the table of `{name}` gives {counted(len(words), 'state')}, and needs {family.rows:,}"
        raise error("wrong-count", message, family.span)
    table = np.zeros((family.rows, family.shape[-1]))
    try:
        table[np.arange(family.rows), [states[nfc(word)] for word in words]] = 1
    except KeyError as word:
        raise error("unknown-state", f"`{word.args[0]}` is not a state of `{name}`", family.span) from None
    return Cells(table)


def _probability(word: str, name: str, span: Span) -> float:
    number = _NUMBER.fullmatch(word)
    if not number:
        raise error("malformed-file", f"the table of `{name}` holds `{word[:40]}`, which is not a number", span)
    if not number[2].strip("0."):
        return 0.0
    if number[1] == "-":
        raise error("bad-probability", f"the table of `{name}` holds the negative number `{word[:40]}`", span)
    if float(word) < limits.SMALLEST_PROBABILITY:
        message = f"the table of `{name}` holds `{word[:40]}`, below the limit of {limits.SMALLEST_PROBABILITY}"
        raise error("limit", message, span)
    return float(word)
