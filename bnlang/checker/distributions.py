"""The forms of a distribution, as terms whose values are rows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bnlang.checker import comparisons, names
from bnlang.checker.kinds import items, mismatch, not_constant, plain_arguments
from bnlang.diagnostics import Error, counted, error, listing
from bnlang.network.spelling import spell_state, spell_variable
from bnlang.syntax import ast
from bnlang.terms.evaluator import apply, constant
from bnlang.terms.rows import Weights
from bnlang.terms.term import Const, Kind, Term, Var

if TYPE_CHECKING:
    from bnlang.checker.expressions import Resolver

NUMBER = Kind.NUMBER


def distribution(resolver: Resolver, node: ast.Expression, target: Var, *, formula: bool = False) -> Term:
    node = ast.ungrouped(node)
    if isinstance(node, ast.Conditional):
        return resolver.conditional(node, lambda branch: distribution(resolver, branch, target, formula=formula))
    operator, operands = _form(resolver, node, target, formula)
    return apply(Kind.DISTRIBUTION, node.span, operator, Const(Kind.STATE, node.span, target.variable), *operands)


def fixed_row(resolver: Resolver, node: ast.Expression, target: Var) -> Weights:
    """A distribution in an entry or a table, where it depends on nothing."""
    term = distribution(resolver, node, target)
    if type(term) is not Const:
        raise not_fixed(term, node, target)
    row: Weights = constant(term)
    return row


def not_fixed(term: Term, node: ast.Expression, target: Var | None) -> Error:
    if term.asks:
        return not_constant(term, node.span)
    message = f"this probability depends on {listing(variable.name for variable in term.variables.values())}"
    name = spell_variable(target.variable.name) if target else "X"
    return error("not-constant", message, node.span, f"only a formula may: write `{name} ~ {node.span.text[:60]}`")


def is_distribution(resolver: Resolver, node: ast.Expression) -> bool:
    """Whether `node` is written as a whole distribution rather than as one number."""
    node = ast.ungrouped(node)
    if isinstance(node, ast.Call):
        return node.function.text in ("uniform", "weights", "noisy_or")
    if isinstance(node, ast.Name):
        return node.text == "uniform" and not node.quoted and not resolver.is_value(node)
    return isinstance(node, ast.List)


def _form(resolver: Resolver, node: ast.Expression, target: Var, formula: bool) -> tuple[str, Sequence[Term]]:
    if not is_distribution(resolver, node):
        return "chance", [_chance(resolver, node, target, formula)]
    if isinstance(node, ast.List):
        return "listed", _labelled(resolver, items(node.items), node, target, formula)
    if not isinstance(node, ast.Call):
        return "uniform", []
    arguments = plain_arguments(node)
    if node.function.text == "weights":
        return "weights", _labelled(resolver, arguments, node, target, formula)
    if not arguments:
        raise error("bad-call", f"`{node.function.text}()` needs arguments", node.span)
    if node.function.text == "noisy_or":
        return "noisy_or", _causes(resolver, arguments, node, target)
    states: list[Term] = []
    for argument in arguments:
        if names.is_range(argument):
            if target.kind is Kind.EVENT:
                raise mismatch(resolver.term(argument), Kind.EVENT, argument.span)
            states.append(resolver.term(argument))
        elif names.is_run(argument):
            states += resolver.arguments([argument], target.kind)[0]
        else:
            states.append(comparisons.value_of(resolver, argument, target))
    return "uniform", states


def _chance(resolver: Resolver, node: ast.Expression, target: Var, formula: bool) -> Term:
    variable = target.variable
    if not variable.domain.is_yes_no:
        if isinstance(node, ast.Name) and variable.domain.find(node.text) is not None:
            hint = f"write `[{node.span.text}: 1]`"
            raise error("bad-distribution", f"`{node.text}` is a state, not a distribution", node.span, hint)
        if resolver.term(node).asks:
            raise not_constant(resolver.term(node), node.span)
        example = ", ".join(f"{spell_state(variable, s)}: …" for s in range(min(len(variable.domain), 3)))
        hints = [f"give each state its number: `[{example}{', …' * (len(variable.domain) > 3)}]`"]
        hints += [f"`{spell_variable(variable.name)} := …` gives it a value"] * formula
        message = f"one number is not enough for `{variable.name}`, which is not a yes/no variable"
        raise error("bad-distribution", message, node.span, *hints)
    is_state = isinstance(node, ast.Name) and node.text.lower() in ("true", "false", "yes", "no")
    term = None if is_state and not resolver.is_value(node) else resolver.term(node)  # type: ignore[arg-type]
    if term is None or (term.kind is Kind.EVENT and formula):
        hint = f"write `1` or `0`, or `{spell_variable(variable.name)} := …` for a value"
        raise error(
            "wrong-kind", f"expected a probability, but `{node.span.text[:60]}` is a condition", node.span, hint
        )
    if term.kind is not NUMBER:
        raise mismatch(term, NUMBER, node.span)
    return term


def _labelled(
    resolver: Resolver, nodes: Sequence[ast.Expression], whole: ast.Expression, target: Var, formula: bool
) -> list[Term]:
    """A label and its number, again and again."""
    variable, pairs = target.variable, [node for node in nodes if isinstance(node, ast.Pair)]
    if not pairs:
        numbers = []
        for node in nodes:
            numbers += resolver.arguments([node], NUMBER)[0] if names.is_run(node) else [resolver.typed(node, NUMBER)]
        if len(numbers) != len(variable.domain):
            message = f"`{variable.name}` has {counted(len(variable.domain), 'state')}, but this has "
            hint = f"give a number for each of {listing(variable.states)}, with a point in decimals"
            raise error("bad-distribution", message + counted(len(numbers), "number"), whole.span, hint)
        labels = (Const(target.kind, whole.span, value) for value in variable.domain.values)
        return [part for pair in zip(labels, numbers) for part in pair]
    if len(pairs) < len(nodes):
        raise error("bad-distribution", "label every number here with its state, or none", whole.span)
    operands, seen = [], set()
    for pair in pairs:
        label = comparisons.value_of(resolver, pair.label, target)
        if not formula and isinstance(label, Const):
            if (position := variable.domain.position(constant(label))) is None:
                raise names.unknown_state(pair.label.span, pair.label.span.text, variable)
            if position in seen:
                raise error("repeated-name", f"the state `{variable.states[position]}` is listed twice", pair.span)
            seen.add(position)
        operands += [label, resolver.typed(pair.value, NUMBER)]
    return operands


def _causes(resolver: Resolver, nodes: Sequence[ast.Expression], whole: ast.Call, target: Var) -> list[Term]:
    """A cause and its strength, again and again."""
    if not target.variable.domain.is_yes_no:
        raise error(
            "bad-distribution", f"`noisy_or` is for yes/no variables, unlike `{target.variable.name}`", whole.span
        )
    operands: list[Term] = []
    leaks = 0
    for node in nodes:
        if not isinstance(node, ast.Pair):
            meant = re.sub(r"^(\w+) *= *(0?\.\d+)$", r"\1: \2", node.span.text)
            hint = f"write `{meant}{': 0.8' * (meant == node.span.text)}`"
            raise error("bad-call", "each cause needs its strength, after a colon", node.span, hint)
        if isinstance(node.label, ast.Name) and node.label.text == "leak" and not node.label.quoted:
            causes: list[Term] = [Const(Kind.EVENT, node.span, True)]
            leaks += 1
            if leaks > 1:
                raise error("repeated-name", "`leak` is given twice", node.span, 'write `"leak"` for a variable')
        else:
            causes = resolver.arguments([node.label], Kind.EVENT)[0]
        strength = resolver.typed(node.value, NUMBER)
        operands += [part for cause in causes for part in (cause, strength)]
    return operands
