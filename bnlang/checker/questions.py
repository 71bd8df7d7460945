"""`P(…)` and the other questions, with all that may stand after their bar."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bnlang import limits
from bnlang.checker import distributions, names
from bnlang.checker.kinds import items, plain_arguments
from bnlang.checker.report import in_loop
from bnlang.diagnostics import Span, error, listing
from bnlang.network import Variable
from bnlang.network.spelling import spell_observation, spell_variable
from bnlang.syntax import ast
from bnlang.terms.evaluator import constant, rows_of
from bnlang.terms.events import conjuncts, single_state
from bnlang.terms.notation import heading, spell
from bnlang.terms.term import Ask, Conditions, Const, Kind, Separated, Setting, Term, Uncertain, Var

if TYPE_CHECKING:
    from bnlang.checker.expressions import Resolver

PROBABILITY = ("P", "Pr", "p")
FUNCTIONS = (*PROBABILITY, "mean", "variance", "marginals", "most_likely", "d_separated")


def question(resolver: Resolver, node: ast.Expression, *, whole: bool) -> Term:
    """The whole of a query, where a bare variable before the bar asks for its distribution."""
    node = ast.ungrouped(node)
    if isinstance(node, ast.Call) and node.function.text in PROBABILITY:
        return ask(resolver, node, whole=whole)
    term = resolver.term(node)
    if term.variables:
        variables = listing(variable.name for variable in term.variables.values())
        hints = [f"write `{'mean' if term.kind is Kind.NUMBER else 'P'}({node.span.text})`"] * (not term.asks)
        raise error("wrong-kind", f"this has no one value: it depends on {variables}", node.span, *hints)
    if term.kind is Kind.RANGE:
        raise error("wrong-kind", "a range is not a question", node.span)
    if isinstance(term, Const):
        constant(term)
        return term.shown_as(" ".join(node.span.text.split()) + in_loop(resolver.bindings) * whole)
    return term


def ask(resolver: Resolver, call: ast.Call, *, whole: bool = False) -> Term:
    name = "P" if call.function.text in PROBABILITY else call.function.text
    if not call.arguments:
        example = "*" if name in ("marginals", "most_likely") else "…"
        raise error("bad-call", f"`{name}` needs something to ask about", call.span, f"write `{name}({example})`")
    if name == "d_separated":
        return _separation(resolver, call)
    targets: list[int] | None = []
    subjects: list[Term] = []
    if name == "P":
        targets, subjects, texts = _before_the_bar(resolver, call, whole)
    elif name in ("mean", "variance"):
        if len(call.arguments) > 1 or names.is_run(call.arguments[0]):
            raise error("bad-call", f"`{name}` takes one number", call.span, "`sum(…)` adds several up")
        subjects = [resolver.typed(call.arguments[0], Kind.NUMBER)]
        texts = [spell(subjects[0])]
    elif len(call.arguments) == 1 and isinstance(call.arguments[0], ast.Star):
        targets, texts = None, ["*"]
    else:
        targets = names.variables(resolver, call.arguments, f"`{name}` takes variables")
        names.distinct_variables(resolver, targets, call.span)
        texts = [_variable_text(resolver, node) for node in call.arguments]
    given = conditions(resolver, call.conditions)
    term = Ask(Kind.NUMBER if targets == [] else Kind.REPORT, call.span, name, targets, subjects, given)
    return term.shown_as(heading(name, texts, given.texts))


def conditions(resolver: Resolver, nodes: Sequence[ast.Expression]) -> Conditions:
    """What stands after a bar or after `given`, together with what the blocks around it give."""
    events, settings, uncertain, texts = [], [], [], []
    for node in items(nodes):
        name = node.function.text if isinstance(node, ast.Call) else None
        if isinstance(node, ast.Call) and name == "do":
            new = _settings(resolver, node)
            declared = resolver.scope.declared
            texts.append(f"do({', '.join(spell_observation(declared[s.variable], s.state) for s in new)})")
            settings += new
        elif isinstance(node, ast.Call) and name in ("virtual", "jeffrey"):
            uncertain.append(_uncertain(resolver, node))
            texts.append(uncertain[-1].text)
        else:
            events.append(resolver.typed(node, Kind.EVENT))
            texts.append(spell(events[-1]))
    own = Conditions(tuple(events), tuple(settings), tuple(uncertain), tuple(texts))
    return within(resolver.given, own)


def within(outer: Conditions, inner: Conditions) -> Conditions:
    """The conditions of a block or a run, together with those that stand inside it."""
    settings = (*outer.settings, *(s._replace(earlier=(*outer.observed, *s.earlier)) for s in inner.settings))
    states: dict[int, int] = {}
    for setting in settings:
        if states.setdefault(setting.variable, setting.state) != setting.state:
            raise error("bad-do", "this sets a variable that is already set to another state", setting.span)
    uncertain = (*outer.uncertain, *inner.uncertain)
    if len(jeffreys := [evidence for evidence in uncertain if evidence.rule == "jeffrey"]) > 1:
        hint = "the result would depend on their order; `virtual(…)` may be repeated"
        raise error("bad-call", "a question can have one `jeffrey(…)` at most", jeffreys[-1].variable.span, hint)
    return Conditions((*inner.events, *outer.events), settings, uncertain, (*inner.texts, *outer.texts), inner.in_block)


def _before_the_bar(resolver: Resolver, call: ast.Call, whole: bool) -> tuple[list[int], list[Term], list[str]]:
    targets, events, texts = [], [], []
    for node in items(call.arguments):
        if whole and (bare := names.bare_variables(resolver, node)):
            targets += bare
            texts.append(_variable_text(resolver, node))
        else:
            events.append(resolver.typed(node, Kind.EVENT))
            texts.append(spell(events[-1]))
    names.distinct_variables(resolver, targets, call.span)
    require_joint_within_limit([resolver.scope.declared[v] for v in targets], call.span)
    return targets, events, texts


def require_joint_within_limit(variables: Sequence[Variable], span: Span | None) -> None:
    hint = "ask `marginals(…)` for each variable on its own, or `P(all(…))` for one event"
    limits.require(
        rows_of(dict(enumerate(variables[:2000]))), limits.ANSWER_CELLS, "cells in a joint table", span, hint
    )
    limits.require(len(variables), limits.PARENTS, "variables in a joint table", span, hint)


def _variable_text(resolver: Resolver, node: ast.Expression) -> str:
    if names.is_run(node):
        return resolver.run(node)[1]
    return spell_variable(next(iter(resolver.term(node).variables.values())).name)


def _settings(resolver: Resolver, call: ast.Call) -> list[Setting]:
    settings = []
    for node in plain_arguments(call):
        for event in conjuncts([resolver.typed(node, Kind.EVENT)]):
            if (found := single_state(event)) is None:
                hint = "write `do(X = state)`, with commas between several"
                raise error(
                    "bad-do", f"`do` sets a variable to one state, and `{node.span.text}` does not", node.span, hint
                )
            settings.append(Setting(call.span, *found))
    if not settings:
        raise error("bad-call", "`do` needs a variable to set", call.span, "write `do(X = state)`")
    return settings


def _uncertain(resolver: Resolver, call: ast.Call) -> Uncertain:
    rule, arguments = call.function.text, plain_arguments(call)
    if len(arguments) != 2 or names.is_run(arguments[0]):
        hint = f"write `{rule}(Test, 0.8)` or `{rule}(Sky, [0.7, 0.2, 0.1])`"
        raise error("bad-call", f"`{rule}` takes one variable and one distribution", call.span, hint)
    [position] = names.variables(resolver, arguments[:1], f"`{rule}` takes a variable")
    target = Var(call.span, position, resolver.scope.declared[position])
    row = distributions.distribution(resolver, arguments[1], target)
    if row.variables:
        raise error("not-constant", f"the distribution in `{rule}` cannot depend on a variable", arguments[1].span)
    if isinstance(row, Const):
        constant(row)
    shown = " ".join(arguments[1].span.text.split())
    return Uncertain(rule, target, row, f"{rule}({spell_variable(target.variable.name)}, {shown})")


def _separation(resolver: Resolver, call: ast.Call) -> Term:
    if resolver.given.in_block:
        hint = "move it out of the block, and name the observed variables after its bar"
        raise error("misplaced", "`d_separated` cannot stand in a `given` block", call.span, hint)
    if len(call.arguments) != 2:
        hint = "write `d_separated(A, B | C)`; a side may be a list such as `[A, B]`"
        raise error("bad-call", "`d_separated` takes two sides", call.span, hint)
    groups = [_listed(side) for side in call.arguments] + [[n for node in call.conditions for n in _listed(node)]]
    left, right, observed = (names.variables(resolver, nodes, "`d_separated` takes variables") for nodes in groups)
    _require_disjoint(resolver, left, right, observed, call.span)
    texts = [[_variable_text(resolver, node) for node in nodes] for nodes in groups]
    sides = [f"[{', '.join(side)}]" if len(side) > 1 else side[0] for side in texts[:2]]
    return Separated(call.span, left, right, observed).shown_as(heading("d_separated", sides, texts[2]))


def _listed(node: ast.Expression) -> Sequence[ast.Expression]:
    return node.items if isinstance(node, ast.List) else [node]


def _require_disjoint(resolver: Resolver, left: list[int], right: list[int], observed: list[int], span: Span) -> None:
    if not left or not right:
        raise error("bad-call", "a side of `d_separated` is empty", span)
    names.distinct_variables(resolver, [*left, *right, *observed], span)
