"""BIF, the interchange format of JavaBayes, in the dialects of bnlearn, aGrUM and pgmpy too."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cache

from bnlang.diagnostics import Source, Span, error
from bnlang.formats import Loaded, cells, labelled
from bnlang.formats.draft import Cells, Draft, Family, nfc, unsupported
from bnlang.formats.scanner import CLOSE, END, LINE_STRING, Match, Scanner, phrase, unquoted, words
from bnlang.network import Domain

_NAME = rf'{LINE_STRING}|[^"{{}};\n]*+'
_BLOCK = phrase(
    rf'variable\b ({_NAME}) \{{| probability \( ((?>[^"(){{}};]++|{LINE_STRING})*+)\) \{{| network\b (?:{_NAME}) \{{'
)
_TYPE = phrase(rf'type discrete \[ ([0-9]{{1,18}}) \] \{{((?>[^"{{}};]++|{LINE_STRING})*+)\}} ;?')
_OTHER_TYPE = phrase(r"type (?!discrete)(\w+)")
# A property runs to its semicolon. Some lack one, and end where a line opens the next entry.
_PROPERTY = phrase(
    rf'property\b ((?>[^";\n]++|{LINE_STRING}?|\n(?![^\S\n]*+(?:[}}(]|(?:property|type|table|default)\b)))*+);?'
)
_ROW = phrase(rf'\(((?>[^");]++|{LINE_STRING})*+)\)([^;]*+);|')
_NUMBERS = phrase(r"(table|default)\b([^;]*+);")
_NOTE = re.compile(r"(?:label|description|comment)\s*+=\s*+(.*)", re.DOTALL | re.IGNORECASE)
_FUNCTION = re.compile(r"function\b[\s=]*+(.*)")


def read(source: Source) -> Loaded:
    scanner, draft = Scanner(source, LINE_STRING, "//"), Draft(source)
    positions = cache(lambda domain: cells.positions(domain.states))
    tables = []
    while not scanner.take(END):
        block = scanner.expect(_BLOCK, "a `network`, `variable` or `probability` block")
        if block[1] is not None:
            _variable(scanner, draft, block)
        elif block[2] is not None:
            tables.append(_Probability(scanner, block, positions))
        else:
            while not scanner.take(CLOSE):
                scanner.expect(_PROPERTY, "a `property` of the network, or `}`")
    for table in tables:
        child, *parents = _header(table.header, draft.index)
        draft.define(child, parents, table.span, table.fill)
    return draft.finish()


def _text(written: str) -> str:
    """A name or a property, which version 0.15 puts in quotes."""
    written = written.strip()
    return unquoted(written) if written[:1] == '"' and re.fullmatch(LINE_STRING, written) else written


def _variable(scanner: Scanner, draft: Draft, block: Match) -> None:
    name, span = _text(block[1]), scanner.span(block)
    states: list[str] | None = None
    notes = []
    while not scanner.take(CLOSE):
        if states is None and (kind := scanner.take(_TYPE)):
            states = labelled.declared_states(name, kind, scanner)
        elif kind := scanner.take(_OTHER_TYPE):
            raise unsupported(name, f"a `{kind[1]}` variable", scanner.span(kind))
        else:
            what = "a `property`" if states else "`type discrete [n] { … };`"
            if note := _NOTE.match(_text(scanner.expect(_PROPERTY, f"{what} or `}}` for `{name}`")[1])):
                notes.append(_text(note[1]))
    draft.declare(name, states or (), span, *notes)


def _header(text: str, declared: Mapping[str, int]) -> list[str]:
    """The child and then its parents. pgmpy leaves names with spaces bare."""
    if '"' in text:
        return words(re.sub(rf"({LINE_STRING})|\|", r"\1 ", text))
    whole = [name.strip() for name in text.replace("|", ",").split(",")]
    return whole if all(nfc(name) in declared for name in whole) else " ".join(whole).split() or [""]


class _Probability:
    """A `probability` block, whose numbers wait until every variable is known."""

    def __init__(self, scanner: Scanner, block: Match, positions: Callable[[Domain], Mapping[str, int]]) -> None:
        self.header, self.span, self.positions = block[2], scanner.span(block, 2), positions
        self.rows = scanner.take_all(_ROW)
        name, lists = f"`{self.header.strip()}`", []
        while not scanner.take(CLOSE):
            if entry := scanner.take(_NUMBERS):
                lists.append(entry)
            else:
                entry = scanner.expect(_PROPERTY, f"a row ending in `;`, or `}}`, in the table of {name}")
                if function := _FUNCTION.match(_text(entry[1])):
                    message = f"the rows of {name} are parameters of the function `{function[1]}`, and not a table"
                    raise error("unsupported", message, scanner.span(entry))
            self.rows += scanner.take_all(_ROW)
        self.lists = scanner.by_name(lists, name, "table", "default")

    def fill(self, family: Family) -> Cells:
        rest = None
        if default := self.lists.get("default"):
            rest = cells.row(default[2], family, Span(self.span.source, default.start(1), default.end()))
        if table := self.lists.get("table"):
            whole = cells.child_slowest(table[2], family)
            if not self.rows or whole.numbers.size != family.rows * family.shape[-1]:
                return whole
            rest = whole.numbers
        return labelled.table(family, self.rows, [self.positions(parent.domain) for parent in family.parents], rest)
