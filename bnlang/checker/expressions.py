"""From an expression in the syntax tree to a typed term."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

from bnlang.checker import comparisons, lets, names, questions
from bnlang.checker.kinds import mismatch, not_constant, plain_arguments
from bnlang.checker.report import Bindings
from bnlang.checker.scope import Reading, Scope
from bnlang.diagnostics import Span, closest, error, listing
from bnlang.network.spelling import spell_state, spell_variable
from bnlang.syntax import ast
from bnlang.terms.evaluator import apply, constant
from bnlang.terms.notation import spell_all
from bnlang.terms.term import Conditions, Const, Kind, Term, Var

EVENT, NUMBER = Kind.EVENT, Kind.NUMBER
# Each function's operator, the kind of its arguments and of its result, and whether it takes just one.
_FUNCTIONS = {
    "abs": ("abs", NUMBER, NUMBER, True),
    "log": ("log", NUMBER, NUMBER, True),
    "exp": ("exp", NUMBER, NUMBER, True),
    "min": ("min", NUMBER, NUMBER, False),
    "max": ("max", NUMBER, NUMBER, False),
    "sum": ("+", NUMBER, NUMBER, False),
    "count": ("count", EVENT, NUMBER, False),
    "any": ("or", EVENT, EVENT, False),
    "all": ("and", EVENT, EVENT, False),
}
_PLACES = dict.fromkeys(["uniform", "weights", "noisy_or"], "after `P(X) =`, after `X ~` or in a table")
_PLACES |= dict.fromkeys(["do", "virtual", "jeffrey"], "on its own after the bar of a question, or after `given`")
_NOTHING_GIVEN = Conditions()


class Resolver:
    """Resolves expressions in one place: a file's names, the loops around it and the `given` blocks around it."""

    states_values = False

    def __init__(self, scope: Scope, bindings: Bindings | None = None, given: Conditions = _NOTHING_GIVEN) -> None:
        self.scope = scope
        self.bindings: Bindings = bindings or {}
        self.given = given

    def term(self, node: ast.Expression) -> Term:
        return _RULES[type(node)](self, node)

    def typed(self, node: ast.Expression, kind: Kind) -> Term:
        term = _RULES[type(node)](self, node)
        if term.kind is not kind:
            raise mismatch(term, kind, node.span)
        return term

    def constant(self, node: ast.Expression, kind: Kind) -> Any:
        term = self.typed(node, kind)
        if type(term) is not Const:
            raise not_constant(term, node.span)
        return constant(term)

    def arguments(self, nodes: Iterable[ast.Expression], kind: Kind) -> tuple[list[Term], str]:
        """The terms of a list, where a run stands for its members; and the text of the list."""
        terms, shown = [], []
        for node in nodes:
            if not names.is_run(node):
                lets.refuse_run(self.scope, node)
                terms.append(self.typed(node, kind))
                shown.append(terms[-1])
                continue
            members, text = self.run(node)
            if members[0].kind is not kind:
                raise mismatch(members[0], kind, node.span)
            terms += members
            shown.append(members[0].shown_as(text))
        return terms, spell_all(shown)

    def run(self, node: Any) -> tuple[list[Term], str]:
        """The members of a run, and its text with the bounds worked out."""
        node = ast.ungrouped(node)
        members = [self.of_reading(node.span, member) for member in names.members(self, node)]
        first, last = (next(iter(members[end].variables.values())).name for end in (0, -1))
        return members, f"{first[:-1]}..{last[last.rindex('[') + 1 :]}"

    def substituted(self, node: ast.Name) -> ast.Name:
        """The name that a loop puts in the place of this one, if it does."""
        value = self.bindings.get(node.text)
        if type(value) is not ast.Name:
            return node
        self.scope.mention(node.span, "loop", node.text)
        return ast.Name(node.span, value.text, value.quoted)

    def is_value(self, node: ast.Name) -> bool:
        """Whether a name is a `let`, or a loop name that holds a number."""
        return node.text in self.scope.lets or (node.text in self.bindings and not _is_name(self.bindings[node.text]))

    def of_reading(self, span: Span, reading: Reading) -> Term:
        variable = self.scope.declared[reading.variable]
        term = Var(span, reading.variable, variable)
        if reading.state is None:
            return term
        value = variable.domain.values[reading.state]
        if isinstance(value, bool):
            return term if value else apply(EVENT, span, "not", term)
        state = Const(term.kind, span, value).shown_as(spell_state(variable, reading.state))
        return apply(EVENT, span, "=", term, state)

    def conditional(self, node: ast.Conditional, value: Callable[[ast.Expression], Term]) -> Term:
        """An `if` whose branches `value` resolves. One that constants rule out is not even looked at."""
        operands, last = [], node.otherwise
        for branch in node.branches:
            condition = self.typed(branch.condition, EVENT)
            if type(condition) is not Const or type(condition.value) is not bool:
                operands += [condition, value(branch.value)]
            elif condition.value:
                last = branch.value
                break
        otherwise = value(last)
        kinds = {otherwise.kind, *(result.kind for result in operands[1::2])}
        if not operands:
            return otherwise
        if len(kinds) > 1 and kinds != {NUMBER, Kind.STATE}:
            message = f"the branches of this `if` differ: {' and '.join(sorted(kind.value for kind in kinds))}"
            raise error("wrong-kind", message, node.span)
        return apply(Kind.STATE if len(kinds) > 1 else otherwise.kind, node.span, "if", *operands, otherwise)

    def _number(self, node: ast.Number) -> Term:
        return Const(NUMBER, node.span, node.value)

    def _name(self, node: ast.Name) -> Term:
        if in_loop := node.text in self.bindings:
            if not _is_name(value := self.bindings[node.text]):
                self.scope.mention(node.span, "loop", node.text)
                return Const(NUMBER, node.span, value)
            node = self.substituted(node)
        if let := self.scope.lets.get(node.text):
            self.scope.mention(node.span, "let", node.text)
            return lets.resolve(let, ValueResolver).shown_as(spell_variable(node.text), span=node.span)
        as_value = in_loop or (self.states_values and node.text.lower() in ("true", "false"))
        if as_value and (truth := names.truth(self, node)):
            return truth
        return self.of_reading(node.span, names.reading(self, node))

    def _member(self, node: ast.Member) -> Term:
        if not names.is_run(node):
            return self.of_reading(node.span, names.members(self, node)[0])
        events, text = self.arguments([node], EVENT)
        return apply(EVENT, node.span, "and", *events).shown_as(text)

    def _group(self, node: ast.Group) -> Term:
        if len(node.items) == 1:
            return self.term(node.items[0])
        return apply(EVENT, node.span, "and", *(self.typed(item, EVENT) for item in node.items))

    def _unary(self, node: ast.Unary) -> Term:
        if node.operator == "not":
            comparisons.refuse_negated_run(node.operand, node.span)
            lets.refuse_run(self.scope, node.operand)
            return apply(EVENT, node.span, "not", self.typed(node.operand, EVENT))
        operand = self.term(node.operand)
        if operand.kind is EVENT:
            message = "`-` needs a number, and this is a condition"
            raise error("wrong-kind", message, node.span, f"write `¬{node.operand.span.text}` for its opposite")
        if operand.kind is not NUMBER:
            raise mismatch(operand, NUMBER, node.operand.span)
        return apply(NUMBER, node.span, "negative", operand)

    def _binary(self, node: ast.Binary) -> Term:
        if node.operator not in ("**", ".."):
            return comparisons.compare(self, node)
        left, right = self.typed(node.left, NUMBER), self.typed(node.right, NUMBER)
        return apply(NUMBER if node.operator == "**" else Kind.RANGE, node.span, node.operator, left, right)

    def _chain(self, node: ast.Chain) -> Term:
        span, operator = node.span, node.operators[0]
        if operator in ("and", "or"):
            events = []
            for operand in node.operands:
                events.append(event := self.typed(operand, EVENT))
                if type(event) is Const and event.value is (operator == "or"):
                    return event
            return apply(EVENT, span, operator, *events)
        total, *rest = [self.typed(operand, NUMBER) for operand in node.operands]
        if operator in "+-":
            signed = [apply(NUMBER, t.span, "negative", t) if o == "-" else t for o, t in zip(node.operators, rest)]
            return apply(NUMBER, span, "+", total, *signed)
        for operator, steps in groupby(zip(node.operators, rest), key=lambda step: step[0]):
            factors = [factor for _, factor in steps]
            for some in [factors] if operator == "*" else [[factor] for factor in factors]:
                total = apply(NUMBER, span, operator, total, *some)
        return total

    def _conditional(self, node: ast.Conditional) -> Term:
        return self.conditional(node, self.term)

    def _call(self, node: ast.Call) -> Term:
        name = node.function.text
        if name in questions.FUNCTIONS:
            return questions.ask(Resolver(self.scope, self.bindings, self.given), node)
        if name in _PLACES:
            raise error("wrong-kind", f"`{name}(…)` cannot stand here", node.span, f"it stands {_PLACES[name]}")
        if name not in _FUNCTIONS:
            if name == "range":
                raise error("unknown-name", "there is no function `range`", node.span, "write `1..3` for 1, 2 and 3")
            near = {"ln": "log"}.get(name) or closest(name, [*_FUNCTIONS, *questions.FUNCTIONS, *_PLACES])
            hint = f"did you mean `{near}`?" if near else f"the functions are {listing(_FUNCTIONS, most=20)}"
            raise error("unknown-name", f"there is no function `{name}`", node.function.span, hint)
        operator, takes, gives, just_one = _FUNCTIONS[name]
        operands, text = self.arguments(plain_arguments(node), takes)
        if not operands or (just_one and len(operands) > 1):
            raise error("bad-call", f"`{name}` takes {'one' if just_one else 'at least one'} argument", node.span)
        return apply(gives, node.span, operator, *operands).shown_as(f"{name}({text})")

    def _misplaced(self, node: ast.List | ast.Pair | ast.Star) -> Term:
        hint = {
            ast.List: "a list stands after `in`, or as a distribution after `P(X) =`, after `X ~` or in a table",
            ast.Pair: "a label with `:` stands in a distribution",
            ast.Star: "`*` stands alone in `marginals(*)` and `most_likely(*)`",
        }[type(node)]
        raise error("wrong-kind", f"`{node.span.text[:40]}` cannot stand here", node.span, hint)


class ValueResolver(Resolver):
    """For a formula or a `let`, where `true` is a constant and no shorthand for the only yes/no variable."""

    states_values = True


_RULES: dict[type, Callable[[Resolver, Any], Term]] = {
    ast.Number: Resolver._number,
    ast.Name: Resolver._name,
    ast.Member: Resolver._member,
    ast.Group: Resolver._group,
    ast.Unary: Resolver._unary,
    ast.Binary: Resolver._binary,
    ast.Chain: Resolver._chain,
    ast.Conditional: Resolver._conditional,
    ast.Call: Resolver._call,
    **dict.fromkeys([ast.List, ast.Pair, ast.Star], Resolver._misplaced),
}


def _is_name(value: object) -> bool:
    return type(value) is ast.Name
