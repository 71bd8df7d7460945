"""Resolves each `let` after those that it uses, without recursion."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from bnlang.checker import names
from bnlang.checker.kinds import mismatch
from bnlang.checker.report import Consequence
from bnlang.checker.scope import Let, Scope
from bnlang.diagnostics import Error, Label, error
from bnlang.syntax import ast
from bnlang.terms.evaluator import constant
from bnlang.terms.term import Const, Kind, Term

if TYPE_CHECKING:
    from bnlang.checker.expressions import Resolver


def resolve(wanted: Let, resolver: Callable[[Scope], Resolver]) -> Term:
    if wanted.term:
        return wanted.term
    path = {wanted: _uses(wanted)}
    try:
        while path:
            let = next(reversed(path))
            if let.failed:
                raise Consequence()
            if used := next((other for other in path[let] if not other.term), None):
                if used in path:
                    raise _circular(list(path)[list(path).index(used) :])
                path[used] = _uses(used)
            else:
                let.term = _value(let, resolver(let.scope))
                path.popitem()
    except Error:
        for let in path:
            let.failed = True
        raise
    assert wanted.term
    return wanted.term


def refuse_run(scope: Scope, node: ast.Expression) -> None:
    """A name for a run is one event, but in a list or after `not` it reads as the members."""
    value, seen = ast.ungrouped(node), []
    while type(value) is ast.Name and (let := scope.lets.get(value.text)) and let not in seen and not let.failed:
        value, scope = ast.ungrouped(let.value), let.scope
        seen.append(let)
    if seen and names.is_run(value):
        run = value.span.text
        message = f"`{node.span.text}` could be one event, or each member of `{run}`"
        hint = f"write `{run}` here for the members, or `let {seen[-1].name.text} = all({run})` for one event"
        raise error("ambiguous-run", message, node.span, hint)


def _uses(let: Let) -> Iterator[Let]:
    nodes = list(ast.walk(let.value))
    functions = {id(node.function) for node in nodes if type(node) is ast.Call}
    for node in nodes:
        if type(node) is ast.Name and id(node) not in functions and node.text in let.scope.lets:
            yield let.scope.lets[node.text]


def _value(let: Let, resolver: Resolver) -> Term:
    def value(node: ast.Expression) -> Term:
        inner = ast.ungrouped(node)
        if isinstance(inner, ast.Conditional):
            return resolver.conditional(inner, value)
        if isinstance(inner, ast.Name) and not resolver.is_value(inner) and (truth := names.truth(resolver, inner)):
            return truth
        return resolver.term(node)

    term = value(let.value)
    if term.kind in (Kind.STATE, Kind.RANGE):
        raise mismatch(term, Kind.EVENT if term.kind is Kind.STATE else Kind.NUMBER, let.value.span)
    if isinstance(term, Const):
        constant(term)
    return term


def _circular(cycle: list[Let]) -> Error:
    first, *others = cycle
    route = " uses ".join(f"`{let.name.text}`" for let in [*cycle[:8], first])
    labels = [Label(let.name.span, "a part of the circle") for let in others[:8]]
    return error("cycle", f"`{first.name.text}` is defined by itself: {route}", first.name.span, labels=labels)
