"""Microsoft's DSC, as MSBN, bnlearn and GeNIe write it. A row's labels are the positions of states."""

from __future__ import annotations

from functools import cache, partial

from bnlang.diagnostics import Source, error
from bnlang.formats import Loaded, cells, labelled
from bnlang.formats.draft import Cells, Draft, Family, unsupported
from bnlang.formats.scanner import CLOSE, END, STRING, Match, Scanner, phrase, unquoted, words

_INSIDE = rf'(?>[^"{{}}]++|{STRING})*+'
_HEAD = phrase(rf"belief\s+network\b (?:{STRING}|(?!node\b)\w+)? (?:\{{{_INSIDE}\}})?")
_BLOCK = phrase(
    rf'node\s+({STRING}|[^\s"{{}};]++) \{{| probability \( ([^(){{}};]*+)\) \{{| properties \{{{_INSIDE}\}}'
)
_TYPE = phrase(rf"type [:=] discrete \[ ([0-9]{{1,18}}) \] [:=]? \{{({_INSIDE})\}} ;?")
_ATTRIBUTE = phrase(rf'(\w++) [:=] ((?>[^"{{}};]++|{STRING})*+);')
_FUNCTION = phrase(r"(function|type) [:=][^;]*+;")
_ROW = phrase(r"\(([^);]*+)\) [:=]([^;]*+);|")
_DEFAULT = phrase(r"(default(?= [:=])|(?=[-+.0-9])) [:=]?([^;]*+);")


def read(source: Source) -> Loaded:
    scanner, draft = Scanner(source, STRING, "//"), Draft(source)
    indices = cache(lambda size: {str(index): index for index in range(size)})

    def fill(rows: list[Match], default: Match | None, family: Family) -> Cells:
        if default and not default[1] and family.parents:
            raise error("malformed-file", f"this row of `{family.child.name}` has no labels", scanner.span(default, 2))
        rest = cells.row(default[2], family, scanner.span(default, 2)) if default else None
        return labelled.table(family, rows, [indices(size) for size in family.shape[:-1]], rest)

    scanner.expect(_HEAD, "`belief network`")
    while not scanner.take(END):
        block = scanner.expect(_BLOCK, "a `node` or `probability` block")
        if block[1]:
            _node(scanner, draft, block)
        elif block[2] is not None:
            child, *parents = words(block[2].replace("|", " ")) or [""]
            draft.define(child, parents, scanner.span(block, 2), partial(fill, *_rows(scanner, child)))
    return draft.finish()


def _node(scanner: Scanner, draft: Draft, block: Match) -> None:
    name, span = unquoted(block[1]), scanner.span(block)
    states: list[str] = []
    notes = []
    while not scanner.take(CLOSE):
        if not states and (kind := scanner.take(_TYPE)):
            states = labelled.declared_states(name, kind, scanner)
            continue
        key, value = scanner.expect(_ATTRIBUTE, f"`name : value;` or `}}` in `{name}`").groups()
        if key == "type":
            raise unsupported(name, f"of the type `{value[:40]}`", span)
        if key in ("name", "label", "description"):
            notes.append(" ".join(words(value)))
    draft.declare(name, states, span, *notes)


def _rows(scanner: Scanner, name: str) -> tuple[list[Match], Match | None]:
    """The labelled rows, and the one for the rest."""
    rows, default = scanner.take_all(_ROW), scanner.take(_DEFAULT)
    rows += scanner.take_all(_ROW)
    if function := scanner.take(_FUNCTION):
        message = f"the rows of `{name}` go with `{function[0].strip()[:40]}`, and are not a plain table"
        raise error("unsupported", message, scanner.span(function))
    scanner.expect(CLOSE, f"a labelled row ending in `;`, or `}}`, in the table of `{name}`")
    return rows, default
