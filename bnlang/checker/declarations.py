"""Declares variables, families and `let`s."""

from __future__ import annotations

from collections.abc import Sequence

from bnlang import limits
from bnlang.checker import names
from bnlang.checker.expressions import Resolver
from bnlang.checker.kinds import items
from bnlang.checker.report import Report
from bnlang.checker.scope import Let, Scope
from bnlang.diagnostics import Error, Label, Span, error
from bnlang.network import YES_NO, Domain, Value, Variable, state_value
from bnlang.syntax import ast
from bnlang.terms.notation import spell_value
from bnlang.terms.term import Kind

_TYPES = {"bool", "boolean", "binary"}


class Declarations:
    """The variables of all files."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.variables: list[Variable] = []
        self.spans: list[Span] = []
        self.positions: dict[str, int] = {}
        self._domains: dict[tuple[Scope, str], Domain] = {}
        self._states = 0

    def add(self, scope: Scope, variable: Variable, span: Span) -> int:
        name = variable.name
        if (first := self.positions.get(name)) is not None:
            scope.variables[name] = first
            if self.variables[first].states != variable.states:
                scope.doubtful.update([name, *variable.states])
            labels = [Label(self.spans[first], "first declared here")]
            raise error("repeated-name", f"`{name}` is declared twice", span, labels=labels)
        scope.variables[name] = self.positions[name] = position = len(self.variables)
        self.variables.append(variable)
        self.spans.append(span)
        return position

    def declare(self, scope: Scope, statement: ast.Declaration) -> None:
        resolver = Resolver(scope)
        try:
            domain = self._domain(resolver, statement) if statement.states else YES_NO
        except Error as problem:
            self.report.add(problem, statement.span)
            scope.doubtful.update(node.text for node in ast.walk(statement) if type(node) is ast.Name)
            return
        first = len(self.variables)
        for node in statement.variables:
            name = node if isinstance(node, ast.Name) else node.family
            try:
                _require_text(name)
                if isinstance(node, ast.Name):
                    position = self.add(scope, Variable(name.text, domain), node.span)
                    scope.mention(node.span, "variable", name.text, position)
                else:
                    self._declare_family(resolver, node, domain)
            except Error as problem:
                self.report.add(problem, node.span)
                if name.text not in scope.variables:
                    scope.doubtful.add(name.text)
        if scope.mentions is not None and len(self.variables) > first:
            for state in statement.states:
                if isinstance(state, ast.Name):
                    scope.mention(state.span, "state", state.text, first, domain.find(state.text))
        scope.reset()

    def _declare_family(self, resolver: Resolver, node: ast.Member, domain: Domain) -> None:
        scope, family = resolver.scope, node.family.text
        members = scope.families.setdefault(family, [])
        first = len(self.variables)
        try:
            words = [index.text for index in node.indices if isinstance(index, ast.Name)]
            # Among labels, the name of a `let` is one more label, and is refused as such.
            labelled = not scope.lets.keys() >= set(words)
            for index in items(node.indices):
                labels = [index.text] if labelled and isinstance(index, ast.Name) else names.labels(resolver, index)
                count = labels.stop - labels.start if isinstance(labels, range) else 1
                limits.require(len(self.variables) + count, limits.VARIABLES, "variables", index.span)
                if isinstance(labels[0], str):
                    scope.labels.setdefault(labels[0], index.span)
                    scope.mention(index.span, "label", labels[0], len(self.variables))
                for label in labels:
                    members.append(self.add(scope, Variable(f"{family}[{label}]", domain), node.span))
        finally:
            if not members:
                del scope.families[family]
        scope.mention(node.family.span, "family", family, first)

    def _domain(self, resolver: Resolver, statement: ast.Declaration) -> Domain:
        span = statement.states[0].span.to(statement.states[-1].span)
        key = (resolver.scope, span.text)
        if key not in self._domains or resolver.scope.mentions is not None:
            _refuse_lone_state(statement)
            states: list[tuple[str, Value]] = []
            for node in items(statement.states):
                states += _states(resolver, node, limits.STATES - len(states))
            self._states += len(states)
            limits.require(self._states, limits.MODEL_STATES, "states in all declarations together", span)
            domain = Domain(*zip(*states))
            if domain.repeated is not None:
                raise error("repeated-name", f"the state `{domain.repeated}` is listed twice", span)
            self._domains.setdefault(key, domain)
        return self._domains[key]

    def refuse_hiding(self, scope: Scope, name: ast.Name, what: str) -> None:
        """A `let` or a loop name may not also be a variable, a state or an index label."""
        word = name.text
        if word in scope.variables or word in scope.families:
            other, position = "a variable", scope.variables.get(word, scope.families.get(word, [0])[0])
        elif word in scope.owners:
            position = scope.owners[word][0][0]
            other = f"a state of `{self.variables[position].name}`"
        elif word in scope.labels:
            labels = [Label(scope.labels[word], "declared here")]
            raise error(
                "repeated-name", f"{what} `{word}` is also an index label", name.span, "rename it", labels=labels
            )
        else:
            return
        labels = [Label(self.spans[position], "declared here")]
        raise error("repeated-name", f"{what} `{word}` is also {other}", name.span, "rename it", labels=labels)


def declare_let(scope: Scope, let: Let) -> None:
    first = scope.lets.setdefault(let.name.text, let)
    if first is not let:
        labels = [Label(first.name.span, "first defined here")]
        raise error("repeated-name", f"`{let.name.text}` is defined twice", let.name.span, labels=labels)


def _states(resolver: Resolver, node: ast.Expression, room: int) -> Sequence[tuple[str, Value]]:
    """Each state's name and value."""
    if isinstance(node, ast.Name):
        _require_text(node)
        states: Sequence[tuple[str, Value]] = [(node.text, state_value(node.text))]
    elif isinstance(node, ast.List):
        raise error("syntax", "states stand without brackets", node.span, f"write `{node.span.text[1:-1]}`")
    elif names.is_range(node):
        integers = resolver.constant(node, Kind.RANGE)
        limits.require(limits.STATES - room + integers.stop - integers.start, limits.STATES, "states", node.span)
        return [(str(number), number) for number in integers]
    else:
        parts = [part for part in ast.walk(node) if type(part) is ast.Name]
        if any(not resolver.is_value(part) for part in parts):
            hint = f'write `"{node.span.text}"` if this is the name of one state'
            raise error("syntax", f"`{node.span.text}` is neither a name nor a number", node.span, hint)
        value = resolver.constant(node, Kind.NUMBER)
        if type(node) is ast.Chain and not parts and node.operators == ("-",):
            hint = f'write `{node.span.text.replace("-", "..")}` for a range, or `"{node.span.text}"` for a name'
            raise error(
                "ambiguous-name", f"the state `{node.span.text}` would be {spell_value(value)}", node.span, hint
            )
        states = [(spell_value(value) if parts else "".join(node.span.text.split()), value)]
    limits.require(limits.STATES - room + 1, limits.STATES, "states", node.span)
    return states


def _refuse_lone_state(statement: ast.Declaration) -> None:
    node, *others = statement.states
    if others or names.is_range(node) or isinstance(node, ast.List) or (isinstance(node, ast.Name) and node.quoted):
        return
    text, declared = node.span.text, statement.variables[0].span.to(statement.variables[-1].span).text
    hints = [f'write `"{text}"` in quotes if one state is meant']
    if text.lower() in _TYPES:
        hints.insert(0, f"write just `variable {declared}` for the states `true` and `false`")
    elif isinstance(node, ast.Number):
        hints.insert(0, f"write `1..{text}` for that many states")
    raise error("lone-state", f"`{declared}` would have the one state `{text}`", node.span, *hints)


def _require_text(name: ast.Name) -> None:
    if not name.text:
        raise error("syntax", "a name cannot be empty", name.span)
