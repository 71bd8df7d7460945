"""Netica's DNE."""

from __future__ import annotations

import re
from decimal import Decimal
from functools import partial
from itertools import pairwise

import numpy as np

from bnlang import limits
from bnlang.diagnostics import Source, Span, error
from bnlang.formats import Loaded, cells
from bnlang.formats.draft import Cells, Draft, Family, no_table, unsupported
from bnlang.formats.scanner import CLOSE, END, STRING, Match, Scanner, phrase, words

_NETWORK = phrase(r"bnet\s+\w+ \{")
_NODE = phrase(r"(define\s+)?(?:node|param)\s+([^\s(){};=]++) (\([^(){};]*+\))? \{")
_FIELDS = phrase(rf'(\w++) =((?>[^"{{}};]++|{STRING})*+);|')
# What holds only looks: `visual V1 {`, `nodefont = font {`.
_OTHER_BLOCK = phrase(r"(?!(?:node|param|define|bnet)\b)(\w++ =? \w*+) \{")
_BRACE = re.compile(rf'(?>[^"{{}}]++|{STRING})*+([{{}}])')
_TABLE = re.compile(r"\b(?:probs|functable)\s*+=")
_SEMICOLON = phrase(";")
_INNERMOST = re.compile(r"\(([^()]*+)\)")
_SINGLE = ("kind", "states", "levels", "parents", "probs", "functable")


def read(source: Source) -> Loaded:
    scanner, draft = Scanner(source, STRING, "//"), Draft(source)
    scanner.expect(_NETWORK, "`bnet`, a name and `{`")
    constants: dict[str, Span] = {}
    parents: set[str] = set()
    _fields(scanner)
    while node := scanner.take(_NODE):
        name, span = node[2], scanner.span(node, 2)
        if node[1] or node[3]:
            raise error("unsupported", f"`{name}` uses inheritance, which cannot be read", span)
        fields = scanner.by_name(_fields(scanner), f"`{name}`", *_SINGLE)
        _close(scanner, f"`name = value;` or `}}` in `{name}`")
        kind = " ".join(_listed(fields, "kind")).lower()
        if kind == "constant":  # a caption, or a parameter of an equation
            constants[name] = span
        elif kind in ("nature", ""):
            _node(draft, name, fields, span)
            parents.update(_listed(fields, "parents"))
        else:
            raise unsupported(name, f"a {kind} node", span)
        _fields(scanner)
    _close(scanner, "a `node` or `}`")
    scanner.expect(END, "nothing after the one network that can be read")
    for name, span in constants.items():
        if name in parents:
            raise unsupported(name, "a constant used as a parent", span)
    return draft.finish()


def _fields(scanner: Scanner) -> list[Match]:
    """The fields up to the next node or closing brace, without those of inner blocks."""
    fields = scanner.take_all(_FIELDS)
    while block := scanner.take(_OTHER_BLOCK):
        depth = 1
        while depth:
            depth += 1 if scanner.expect(_BRACE, "a block that ends in `}`")[1] == "{" else -1
        if _TABLE.search(scanner.text, block.end(), scanner.position):
            raise error("unsupported", f"`{block[1].strip()}` has a table, and is no `node`", scanner.span(block))
        scanner.take(_SEMICOLON)
        fields += scanner.take_all(_FIELDS)
    return fields


def _close(scanner: Scanner, what: str) -> None:
    scanner.expect(CLOSE, what)
    scanner.take(_SEMICOLON)


def _listed(fields: dict[str, Match], key: str) -> list[str]:
    return words(fields[key][2].strip().removeprefix("(").removesuffix(")")) if key in fields else []


def _node(draft: Draft, name: str, fields: dict[str, Match], span: Span) -> None:
    if "delays" in fields and re.search("[1-9]", fields["delays"][2]):
        raise unsupported(name, "a temporal node, with a delayed link", span)
    continuous = _listed(fields, "discrete") == ["FALSE"]
    levels = _listed(fields, "levels")
    if continuous:
        levels = [low if low == high else f"{low} to {high}" for low, high in pairwise(levels)]
    states = _listed(fields, "states") or _listed(fields, "statetitles") or levels
    if continuous and not states:
        raise unsupported(name, "a continuous node", span)
    functional = "functable" in fields and ("probs" not in fields or _listed(fields, "chance") == ["DETERMIN"])
    table = fields.get("functable" if functional else "probs")
    if not table:
        raise no_table(name, "equation" in fields, span)
    if not states and re.fullmatch("[0-9]{1,18}", count := "".join(_listed(fields, "numstates"))):
        limits.require(int(count), min(limits.STATES, len(table[2])), f"states for the table of `{name}`", span)
        states = [f"state{i}" for i in range(int(count))]
    draft.declare(name, states, span, *_listed(fields, "title"), *_listed(fields, "comment"))
    fill = partial(_function if functional else _probabilities, table[2])
    draft.define(name, _listed(fields, "parents"), Span(span.source, *table.span(1)), fill)


def _function(text: str, family: Family) -> Cells:
    states = cells.positions(family.child.states)
    states |= {f"#{position}": position for position in states.values()}
    return cells.certain(words(cells.unnested(text)), states, family)


def _probabilities(text: str, family: Family) -> Cells:
    given = cells.child_fastest(cells.unnested(text), family)
    short = family.shape[-1] - 1
    if given.numbers.size != family.rows * short or any(len(words(row)) != short for row in _INNERMOST.findall(text)):
        return given
    # Old files leave out each row's last number. In decimals, 1 - 0.9 is 0.1.
    rows = given.numbers.reshape(family.rows, short).tolist()
    return Cells(np.array([[*row, max(0.0, float(1 - sum(Decimal(repr(p)) for p in row)))] for row in rows]))
