"""The errors for an expression of the wrong kind or shape."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bnlang.diagnostics import Error, Span, error, listing
from bnlang.network.spelling import spell_observation
from bnlang.syntax import ast
from bnlang.syntax.slips import check_commas
from bnlang.terms.notation import spell
from bnlang.terms.term import Const, Kind, Term, Var


def mismatch(term: Term, wanted: Kind, span: Span) -> Error:
    text, hints = span.text[:60], []
    if isinstance(term, Var) and wanted is Kind.EVENT:
        hint = f"say which state, as in `{spell_observation(term.variable, 0)}`"
        states = f"its states are {listing(term.variable.states)}"
        return error("wrong-kind", f"`{term.variable.name}` is not a yes/no variable", span, hint, states)
    if isinstance(term, Var) and term.kind is Kind.STATE:
        hints = [f"its states {listing(term.variable.states)} have no order; `in [a, b]` picks several"]
    elif term.kind is Kind.EVENT and wanted is Kind.NUMBER and re.fullmatch(r"\w+\[.*\.\..*\]", text):
        hints = [f"write `count({text})` for the number that are true"]
    elif term.kind is Kind.EVENT and wanted is Kind.NUMBER:
        hints = [f"write `count({text})` for 1 or 0, or `P({text})` for its probability"]
    elif isinstance(term, Const) and term.kind is Kind.NUMBER:
        before, after = span.source.text[max(span.start - 80, 0) : span.start], span.source.text[span.end :][:2]
        if before.endswith(",") or re.fullmatch(r",\d", after):
            hints = ["a comma separates conditions: write numbers as `0.5` and `1500`"]
        elif choice := re.search(r"([\w\[\]]+) *= *([\w.]+) +or +$", before):
            hints = [f"write `{choice[1]} in [{choice[2]}, {text}]`"]
    return error("wrong-kind", f"expected {wanted.value}, but `{text}` is {term.kind.value}", span, *hints)


def not_constant(term: Term, span: Span) -> Error:
    if term.asks:
        return error("depends-on-answer", "the model cannot depend on an answer", span, "state the number itself")
    names = listing(variable.name for variable in term.variables.values())
    return error("not-constant", f"`{spell(term)[:60]}` must be a constant, but it depends on {names}", span)


def plain_arguments(call: ast.Call) -> Sequence[ast.Expression]:
    if call.conditions:
        raise error("bad-call", f"`{call.function.text}` takes nothing after a bar", call.span)
    return items(call.arguments)


def items(nodes: Sequence[ast.Expression]) -> Sequence[ast.Expression]:
    """The items of a list, once it is clear that each comma separates two of them."""
    if len(nodes) > 2:
        check_commas([node.span for node in nodes])
    return nodes
