"""The format of the UAI competitions. It has no names: variables are `X0`, `X1`, … and states count from 0."""

from __future__ import annotations

import re
from functools import cache, partial

from bnlang import limits
from bnlang.diagnostics import Source, Span, error
from bnlang.formats import Loaded, cells
from bnlang.formats.draft import CUT_SHORT, Draft
from bnlang.formats.scanner import END, LINE_STRING, Scanner, phrase

_KIND = phrase(r"(BAYES|MARKOV)\b")
_COUNT = phrase(r"([0-9]{1,18})(?!\S)")
_REMARK = re.compile(r"[ \t]*+#")


def read(source: Source) -> Loaded:
    scanner, draft = Scanner(source, LINE_STRING, "#"), Draft(source)
    kind = scanner.expect(_KIND, "`BAYES`")
    if kind[1] == "MARKOV":
        raise error("unsupported", "this is a `MARKOV` network, and not a Bayesian one", scanner.span(kind))
    count, _ = _count(scanner, "variables", limits.VARIABLES)
    sizes = [_count(scanner, f"states of `X{v}`", limits.STATES) for v in range(count)]
    tables, span = _count(scanner, "tables", limits.VARIABLES)
    scopes = [_scope(scanner) for _ in range(tables)]
    for *parents, child in scopes:
        size, span = _count(scanner, f"cells in the table of `{child}`", limits.TABLE_CELLS)
        numbers = scanner.expect(re.compile(rf"(?>\s*+\S++){{{size}}}+"), f"{size:,} numbers for `{child}`")
        draft.define(child, parents, span, partial(cells.child_fastest, numbers[0]))
    scanner.expect(END, "nothing after the last table")
    if sum(size for size, _ in sizes) > len(source.text):
        raise error("wrong-count", "the tables have too few numbers for the declared states", span, CUT_SHORT)
    states = cache(lambda size: tuple(map(str, range(size))))
    for v, (size, span) in enumerate(sizes):
        draft.declare(f"X{v}", states(size), span)
    return draft.finish()


def _count(scanner: Scanner, what: str, limit: int) -> tuple[int, Span]:
    match = scanner.expect(_COUNT, f"the number of {what}")
    count, span = int(match[1]), scanner.span(match)
    limits.require(count, limit, what, span)
    return count, span


def _scope(scanner: Scanner) -> list[str]:
    """The parents and then the child."""
    size, span = _count(scanner, "variables in a table", limits.PARENTS + 1)
    if not size:
        raise error("malformed-file", "this table is of no variable", span)
    scope = [f"X{int(scanner.expect(_COUNT, 'the index of a variable')[1])}" for _ in range(size)]
    if size > 2 and _REMARK.match(scanner.source.text, scanner.position):
        message = f"the order of the parents of `{scope[-1]}` is in doubt: aGrUM writes such comments, and reverses it"
        raise error("unsupported", message, span, "save the network from aGrUM as BIF")
    return scope
