"""Comparisons, and the places where a name is first of all a state."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import TYPE_CHECKING

from bnlang.checker import lets, names
from bnlang.checker.kinds import items, mismatch
from bnlang.checker.report import Consequence
from bnlang.diagnostics import Error, Span, closest, counted, error, failure, listing
from bnlang.network import TRUTH_WORDS, YES_NO, Domain, Variable
from bnlang.network.spelling import spell_observation
from bnlang.syntax import ast
from bnlang.terms.evaluator import apply, constant
from bnlang.terms.notation import COMPARISON, spell, spell_all, spell_value
from bnlang.terms.term import Apply, Const, Kind, Term, Var

if TYPE_CHECKING:
    from bnlang.checker.expressions import Resolver

EVENT, NUMBER, STATE = Kind.EVENT, Kind.NUMBER, Kind.STATE
_CONDITION = Variable("a condition", YES_NO)


def compare(resolver: Resolver, node: ast.Binary) -> Term:
    if node.operator in ("=", "!="):
        return _equality(resolver, node)
    if node.operator == "in":
        return _membership(resolver, node)
    left = resolver.typed(node.left, NUMBER)
    if node.operator == "≈":
        return apply(EVENT, node.span, "≈", left, *_written(resolver, node.right))
    return apply(EVENT, node.span, node.operator, left, resolver.typed(node.right, NUMBER))


def value_of(resolver: Resolver, node: ast.Expression, target: Var, *, assigned: bool = False) -> Term:
    """An expression that gives a state of `target`. It is `assigned` after `:=`, and otherwise compared or listed."""
    variable = target.variable
    if isinstance(node, ast.Conditional):
        return resolver.conditional(node, lambda branch: value_of(resolver, branch, target, assigned=assigned))
    if isinstance(node, ast.Group) and isinstance(inner := ast.ungrouped(node), ast.Conditional):
        return value_of(resolver, inner, target, assigned=assigned)
    position = None if variable is _CONDITION else target.position
    if isinstance(node, ast.Name):
        if state := names.state(resolver, node, variable, position):
            if assigned:
                _refuse_letter_rival(resolver, node, target, state)
            return state
        name = resolver.substituted(node)
        if not _is_known(resolver, name) and not _is_fitting_shorthand(resolver, name, variable, assigned):
            raise _state_or_name(resolver, name, variable)
    term = resolver.term(node)
    is_number = isinstance(term, Const) and term.kind is NUMBER and target.kind is not NUMBER
    if is_number and variable is not _CONDITION and variable.domain.position(value := constant(term)) is None:
        problem = names.unknown_state(node.span, spell_value(value), variable)
        if assigned and variable.domain.is_yes_no and 0 <= value <= 1:
            hint = "write `~` in place of `:=` for a probability, or `true` or `false` for a state"
            raise failure([found._replace(hints=(hint,)) for found in problem.diagnostics])
        raise problem
    has_names = variable is not _CONDITION and STATE in (term.kind, target.kind)
    if isinstance(term, Var) and has_names and not names.shares_states(term.variable, variable):
        message = f"`{term.variable.name}` and `{variable.name}` have no state in common"
        raise error("wrong-kind", message, node.span)
    if term.kind is not target.kind and {term.kind, target.kind} != {NUMBER, STATE}:
        raise mismatch(term, target.kind, node.span)
    return term


def refuse_negated_run(node: ast.Expression, span: Span) -> None:
    if names.is_run(node):
        run = ast.ungrouped(node).span.text
        hint = f"write `not any({run})` for none of them, or `not all({run})` for at least one false"
        raise error("ambiguous-run", f"the opposite of `{run}` could be read two ways", span, hint)


def _equality(resolver: Resolver, node: ast.Binary) -> Term:
    if names.is_run(node.left) or names.is_run(node.right):
        return _run_equality(resolver, node)
    if (same := _same_symbol(resolver, node.left, node.right)) is not None:
        return Const(EVENT, node.span, same == (node.operator == "="))
    left_node, right_node = node.left, node.right
    lets.refuse_run(resolver.scope, left_node)
    lets.refuse_run(resolver.scope, right_node)
    if _is_state_on_the_left(resolver, node):
        left_node, right_node = right_node, left_node
    left = resolver.term(left_node)
    right = _counterpart(resolver, right_node, left)
    if left.variables and right.variables:
        _refuse_letter(resolver, left_node)
        _refuse_letter(resolver, right_node)
    if left.asks and right.asks:
        _refuse_every_state(resolver, node)
    return _equal(node.span, node.operator, left, right)


def _equal(span: Span, operator: str, left: Term, right: Term) -> Term:
    if isinstance(right, Const) and type(right.value) is bool:  # so that `(a and b) = true` is sliced too
        return left if right.value == (operator == "=") else apply(EVENT, span, "not", left)
    return apply(EVENT, span, operator, left, right)


def _counterpart(resolver: Resolver, node: ast.Expression, left: Term) -> Term:
    """The right side of `=`, or an item after `in`."""
    target = _subject(left)
    if target is None and left.kind is EVENT:
        target = Var(node.span, -1, _CONDITION)
    if target is None:
        if left.kind is STATE and isinstance(node, ast.Name) and not _is_known(resolver, node):
            return Const(STATE, node.span, node.text)
        if left.kind not in (NUMBER, STATE):
            raise mismatch(left, NUMBER, left.span)
        return resolver.typed(node, left.kind)
    right = value_of(resolver, node, target)
    if target is left and isinstance(right, Const) and target.kind is NUMBER:
        # A loop may run past the states; any other number that is not one of them is a slip.
        in_loop = any(type(part) is ast.Name and part.text in resolver.bindings for part in ast.walk(node))
        if not in_loop and target.variable.domain.position(constant(right)) is None:
            raise names.unknown_state(node.span, spell_value(right.value), target.variable)
    return right


def _subject(term: Term) -> Var | None:
    """The variable whose states a term takes."""
    if isinstance(term, Apply) and term.operator == "if" and term.kind is STATE:
        branches = [found for branch in (*term.operands[1::2], term.operands[-1]) if (found := _subject(branch))]
        states = {value: state for b in branches for state, value in zip(b.variable.states, b.variable.domain.values)}
        domain = Domain(states.values(), states)
        return Var(term.span, branches[0].position, Variable(term.span.text, domain)) if branches else None
    return term if isinstance(term, Var) else None


def _run_equality(resolver: Resolver, node: ast.Binary) -> Term:
    run, other = (node.left, node.right) if names.is_run(node.left) else (node.right, node.left)
    if node.operator == "!=":
        refuse_negated_run(run, node.span)
    members, text = resolver.run(run)
    if not isinstance(other, ast.List):
        hint = f"give a list with a state for each member, or use `all({text})`, `any({text})` or `count({text})`"
        raise error("ambiguous-run", f"`{text}` is several variables, and is compared with one value", node.span, hint)
    if len(other.items) != len(members):
        message = f"`{text}` has {counted(len(members), 'member')}, but the list has {len(other.items):,}"
        raise error("bad-index", message, node.span)
    states = [_counterpart(resolver, item, member) for member, item in zip(members, items(other.items))]
    events = [_equal(state.span, "=", member, state) for member, state in zip(members, states)]
    return apply(EVENT, node.span, "and", *events).shown_as(f"{text} = [{spell_all(states)}]", COMPARISON)


def _membership(resolver: Resolver, node: ast.Binary) -> Term:
    right = ast.ungrouped(node.right)
    if not isinstance(right, ast.List) and not names.is_range(right):
        hint = "write a list such as `[a, b]`, or an interval such as `1..3`"
        raise error("wrong-kind", f"`{right.span.text}` cannot stand after `in`", right.span, hint)
    if names.is_run(node.left):
        raise error("ambiguous-run", "`in` takes one value on its left, and a run is several", node.left.span)
    if isinstance(right, ast.List) and right.items:
        same = [_same_symbol(resolver, node.left, item) for item in right.items]
        if None not in same:
            return Const(EVENT, node.span, any(same))
    left = resolver.term(node.left)
    events, choices = [], []
    for item in items(right.items) if isinstance(right, ast.List) else [right]:
        if isinstance(interval := ast.ungrouped(item), ast.Binary) and interval.operator == "..":
            if left.kind is not NUMBER:
                raise mismatch(left, NUMBER, node.left.span)
            low, high = resolver.typed(interval.left, NUMBER), resolver.typed(interval.right, NUMBER)
            if isinstance(in_order := apply(EVENT, item.span, "between", low, low, high), Const):
                constant(in_order)
            events.append(apply(EVENT, item.span, "between", left, low, high))
        else:
            choices.append(_counterpart(resolver, item, left))
    if choices or not events:
        events.append(apply(EVENT, node.span, "among", left, *choices))
    return events[0] if len(events) == 1 else apply(EVENT, node.span, "or", *events)


def _written(resolver: Resolver, node: ast.Expression) -> tuple[Term, Term]:
    """The right side of `≈`, and the value of its last digit."""
    number = node.operand if isinstance(node, ast.Unary) and node.operator == "-" else node
    if not isinstance(number, ast.Number):
        hint = "write the digits to round to, as in `≈ 0.284`, or compare with `=`"
        raise error("bad-number", "the right side of `≈` is a plain number or a percentage", node.span, hint)
    text = number.span.text.replace("_", "")
    parts = re.fullmatch(r"\d*(?:\.(\d+))?(?:[eE](.+?))? ?(%)?", text)
    assert parts
    unit = Fraction(10) ** (int(parts[2] or 0) - len(parts[1] or "") - 2 * bool(parts[3]))
    if number.value in (0, 1) and unit >= 1:
        hint = f"write more digits, as in `≈ {number.value}.000`, or compare with `=`"
        raise error("bad-number", f"half of all probabilities round to `{text}`", node.span, hint)
    return resolver.term(node).shown_as(node.span.text), Const(NUMBER, node.span, unit)


def _is_known(resolver: Resolver, name: ast.Name) -> bool:
    return resolver.is_value(name) or name.text in resolver.scope.variables or name.text in resolver.scope.families


def _same_symbol(resolver: Resolver, left: ast.Expression, right: ast.Expression) -> bool | None:
    """Whether a loop name holds this state or label, as in `if who = Harry`. `None` for any other comparison."""
    if type(left) is not ast.Name or type(right) is not ast.Name:
        return None
    if left.text not in resolver.bindings and right.text not in resolver.bindings:
        return None
    scope, symbols = resolver.scope, [resolver.substituted(left), resolver.substituted(right)]
    one, other = words = [symbol.text for symbol in symbols]
    if one == other and one in scope.variables and one in (left.text, right.text):
        name = right.text if one == left.text else left.text
        message = f"this could ask whether `{name}` stands for `{one}`, or whether their states are equal"
        hint = f"write `{name} = ({one})` for the states; to tell the rounds apart, give the loop a number too"
        raise error("ambiguous-name", message, left.span.to(right.span), hint)
    if any(_is_known(resolver, symbol) for symbol in symbols):
        return None
    truths = [TRUTH_WORDS.get(word.lower()) for word in words]
    if None not in truths:
        return truths[0] == truths[1]
    rivals = [{id(group) for group in scope.owners.get(word, ())} for word in words]
    for symbol, partner in symbols, symbols[::-1]:
        if partner.text in scope.labels and symbol.text not in scope.labels and partner.text not in scope.owners:
            hint = f"the labels are {listing(scope.labels)}"
            raise error("unknown-name", f"`{symbol.text}` is not an index label", symbol.span, hint)
    comparable = scope.labels.keys() >= {*words} or rivals[0] & rivals[1] or (all(rivals) and truths == [None, None])
    return one == other if comparable else None


def _is_state_on_the_left(resolver: Resolver, node: ast.Binary) -> bool:
    """As in `sunny = Weather`."""
    left, right = node.left, node.right
    if not isinstance(left, ast.Name) or _is_known(resolver, left := resolver.substituted(left)):
        return False
    position = None
    if isinstance(right, ast.Name):
        position = resolver.scope.variables.get(resolver.substituted(right).text)
    elif isinstance(right, ast.Member):
        position = names.members(resolver, right)[0].variable
    if position is None or left.text.lower() in ("t", "f"):
        return False
    return resolver.scope.declared[position].domain.find(left.text) is not None


def _letter(resolver: Resolver, node: ast.Expression) -> Variable | None:
    """The variable that `node` is a one-letter shorthand for."""
    if (
        not isinstance(node, ast.Name)
        or len(node.text) > 1
        or _is_known(resolver, node)
        or node.text in resolver.bindings
    ):
        return None
    found = [reading for reading in resolver.scope.readings(node.text) if reading.shorthand == "letter"]
    return resolver.scope.declared[found[0].variable] if found else None


def _is_fitting_shorthand(resolver: Resolver, name: ast.Name, variable: Variable, assigned: bool) -> bool:
    if variable.domain.is_yes_no:
        # In `Sick = pos` and `Sick = sick`, the right side is meant as a state of `Sick`.
        declared, readings = resolver.scope.declared, resolver.scope.readings(name.text)
        others = [r for r in readings if assigned or (r.shorthand != "state" and declared[r.variable] is not variable)]
        return variable is _CONDITION or bool(others)
    letter = _letter(resolver, name)
    return letter is not None and names.shares_states(letter, variable)


def _refuse_letter(resolver: Resolver, node: ast.Expression) -> None:
    if variable := _letter(resolver, ast.ungrouped(node)):
        message = f"the shorthand `{node.span.text}` cannot be compared with another variable"
        raise error("ambiguous-name", message, node.span, f"write `{variable.name}` in full")


def _refuse_letter_rival(resolver: Resolver, node: ast.Name, target: Var, state: Const) -> None:
    rival = _letter(resolver, node)
    if rival and rival is not target.variable and names.shares_states(rival, target.variable):
        position = target.variable.domain.position(state.value)
        raise names.state_or_variable(node, target.variable, position or 0, rival.name)


def _state_or_name(resolver: Resolver, name: ast.Name, variable: Variable) -> Error:
    """The error for an unknown name where a state may stand: a misspelt state, unless it looks like a variable."""
    scope = resolver.scope
    if scope.is_doubtful(name.text):
        return Consequence()
    like_a_state = closest(name.text, variable.states) or scope.readings(name.text)
    if not like_a_state and closest(name.text, [*scope.lets, *scope.variables][:10_000]) not in (None, variable.name):
        return names.misspelt(name.span, name.text, scope)
    return names.unknown_state(name.span, name.text, variable)


def _refuse_every_state(resolver: Resolver, node: ast.Binary) -> None:
    for call in ast.walk(node):
        if type(call) is ast.Call and call.function.text in ("P", "Pr", "p"):
            for part in (*call.arguments, *call.conditions):
                if not names.is_run(part) and (bare := names.bare_variables(resolver, part)):
                    variable = resolver.scope.declared[bare[0]]
                    event = spell_observation(variable, variable.domain.position(True) or 0)
                    left, right = (spell(resolver.term(side)) for side in (node.left, node.right))
                    message = f"with the bare variable `{part.span.text}`, this reads as a claim about every state"
                    hint = f"name events such as `{event}`: `{left} {node.operator} {right}`"
                    raise error("ambiguous-claim", message, node.span, hint, "`d_separated(…)` asks about independence")
