"""Unrolls loops and `given` blocks, and sorts the statements by what they say."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from bnlang import limits
from bnlang.checker import names, questions
from bnlang.checker.declarations import Declarations
from bnlang.checker.expressions import Resolver
from bnlang.checker.kinds import items
from bnlang.checker.report import Report
from bnlang.diagnostics import Error, counted, error
from bnlang.syntax import ast
from bnlang.terms.term import Kind

Placed = tuple[Any, Resolver]
_TOP_LEVEL = {ast.Declaration: "variable", ast.Let: "let", ast.Import: "import"}
_MODEL = (ast.Edges, ast.Entry, ast.Table, ast.Formula)


class Unroller:
    def __init__(self, declarations: Declarations, report: Report) -> None:
        self.declarations, self.report = declarations, report
        # Statements that were passed over because the block around them has an error.
        self.skipped: list[Placed] = []
        self._count = 0
        self._failed: set[int] = set()

    def model(self, statements: Sequence[ast.Statement], resolver: Resolver) -> Iterator[Placed]:
        """The edges, entries, tables and formulas, and the lines that could not be read."""
        return self._unroll(statements, resolver, (*_MODEL, ast.Broken), 0)

    def questions(self, statements: Sequence[ast.Statement], resolver: Resolver) -> Iterator[Placed]:
        return self._unroll(statements, resolver, (ast.Question,), 0)

    def give_up(self, statement: ast.Statement) -> None:
        """Pass over a statement in the remaining rounds: its mistake is reported once."""
        self._failed.add(id(statement))

    def _unroll(
        self, statements: Sequence[ast.Statement], resolver: Resolver, wanted: tuple[type, ...], rounds: int
    ) -> Iterator[Placed]:
        for statement in statements:
            if id(statement) in self._failed:
                continue
            if isinstance(statement, wanted):
                yield statement, resolver
            elif isinstance(statement, ast.Loop | ast.Given):
                inner = list(_leaves(statement))
                asks = ast.Question in wanted
                if any(isinstance(last, ast.Broken) and last.opening == "LBRACE" for last in statement.body[-1:]):
                    # It is never closed, so what is meant to be in it is unknown.
                    self.skipped += [(leaf, resolver) for leaf in inner if isinstance(leaf, (*_MODEL, ast.Broken))]
                    continue
                if not rounds and not asks:
                    self._check_placement(statement, in_given=False)
                # A block with nothing in it is checked once, with the questions.
                if not any(isinstance(leaf, wanted) for leaf in inner) and (inner or not asks):
                    continue
                try:
                    resolvers, count = self._enter(statement, resolver, max(rounds, 1), asks)
                except Error as problem:
                    self.report.add(problem, statement.span, resolver.bindings)
                    self.give_up(statement)
                    self.skipped += [(leaf, resolver) for leaf in inner if isinstance(leaf, _MODEL)]
                    continue
                for inside in resolvers:
                    yield from self._unroll(statement.body, inside, wanted, count)
                    if all(id(each) in self._failed for each in statement.body):
                        break

    def _enter(
        self, block: ast.Loop | ast.Given, resolver: Resolver, rounds: int, asks: bool
    ) -> tuple[Iterator[Resolver], int]:
        """A resolver for each round of the block, and how many rounds it has with the loops around it."""
        scope = resolver.scope
        if isinstance(block, ast.Given):
            given = questions.conditions(resolver, block.conditions) if asks else resolver.given
            given = given._replace(in_block=True)
            return iter([Resolver(scope, resolver.bindings, given)]), rounds
        words = [name.text for name in block.names]
        for name in block.names:
            self.declarations.refuse_hiding(scope, name, "the loop name")
            if name.text in scope.lets or name.text in resolver.bindings or words.count(name.text) > 1:
                raise error("repeated-name", f"the loop name `{name.text}` is already in use", name.span, "rename it")
            scope.mention(name.span, "loop", name.text)
        nodes = block.items[0].items if len(block.items) == 1 and isinstance(block.items[0], ast.List) else block.items
        runs = [_values(resolver, node, len(words)) for node in items(nodes)]
        count = sum(run.stop - run.start if isinstance(run, range) else len(run) for run in runs)
        self._count += count * max(len(block.body), 1)
        total = max(self._count, rounds * count * len(block.body))
        limits.require(total, limits.LOOP_STATEMENTS, "statements from loops", block.items[0].span)
        values = (value if len(words) > 1 else (value,) for run in runs for value in run)
        bindings = ({**resolver.bindings, **dict(zip(words, value))} for value in values)
        return (Resolver(scope, each, resolver.given) for each in bindings), rounds * count

    def _check_placement(self, block: ast.Loop | ast.Given, in_given: bool) -> None:
        in_given |= isinstance(block, ast.Given)
        for statement in block.body:
            if isinstance(statement, ast.Loop | ast.Given):
                self._check_placement(statement, in_given)
            elif keyword := _TOP_LEVEL.get(type(statement)):
                hint = "move it out" + (", and declare a family such as `X[1..5]`" if keyword == "variable" else "")
                if keyword == "let" and in_given:
                    hint = "move it out, and write the evidence after the bar if it is meant"
                self.report.add(error("misplaced", f"`{keyword}` cannot stand inside a block", statement.span, hint))
            elif in_given and isinstance(statement, _MODEL):
                hint = "move it out; a condition on an entry stands after its bar"
                self.report.add(error("misplaced", "a `given` block holds only questions", statement.span, hint))


def misplaced_names(statements: Sequence[ast.Statement]) -> Iterator[str]:
    """The names that blocks wrongly declare."""
    for block in statements:
        for leaf in _leaves(block) if isinstance(block, ast.Loop | ast.Given) else ():
            if isinstance(leaf, ast.Let):
                yield leaf.name.text
            elif isinstance(leaf, ast.Declaration):
                yield from (node.text for node in ast.walk(leaf) if type(node) is ast.Name)


def has_question(statement: ast.Statement) -> bool:
    leaves = _leaves(statement) if isinstance(statement, ast.Loop | ast.Given) else [statement]
    return any(isinstance(leaf, ast.Question) for leaf in leaves)


def _leaves(block: ast.Loop | ast.Given) -> Iterator[ast.Statement]:
    for statement in block.body:
        if isinstance(statement, ast.Loop | ast.Given):
            yield from _leaves(statement)
        else:
            yield statement


def _values(resolver: Resolver, node: ast.Expression, width: int) -> Sequence[Any]:
    """The rounds that one item after `in` stands for."""
    if width > 1:
        if not isinstance(node, ast.Group) or len(node.items) != width:
            raise error("bad-loop", f"each round needs {counted(width, 'value')} in parentheses", node.span)
        return [tuple(_value(resolver, item) for item in node.items)]
    node = ast.ungrouped(node)
    if isinstance(node, ast.Group):
        raise error("bad-loop", "this loop has one name, but these are several values", node.span, "drop the `( )`")
    if isinstance(node, ast.Binary) and node.operator == "..":
        low, high = (resolver.constant(bound, Kind.NUMBER) for bound in (node.left, node.right))
        integers: range = range(0) if high == low - 1 else resolver.constant(node, Kind.RANGE)
        return integers
    if names.is_run(node):
        declared = resolver.scope.declared
        return [
            ast.Name(node.span, declared[v].name) for v in names.variables(resolver, [node], "a loop takes variables")
        ]
    return [_value(resolver, node)]


def _value(resolver: Resolver, node: ast.Expression) -> Any:
    if isinstance(node, ast.Member) and not names.is_run(node):
        [position] = names.variables(resolver, [node], "a loop takes variables")
        return ast.Name(node.span, resolver.scope.declared[position].name)
    if not isinstance(node, ast.Name):
        return resolver.constant(node, Kind.NUMBER)
    scope, name = resolver.scope, resolver.substituted(node)
    if resolver.is_value(name):
        term = resolver.term(name)
        return resolver.constant(name, Kind.NUMBER) if not term.variables and not term.asks else name
    if name is node and scope.mentions is not None:
        if name.text in scope.labels:
            scope.mention(node.span, "label", name.text)
        elif name.text in scope.variables:
            scope.mention(node.span, "variable", name.text, scope.variables[name.text])
        for owner in (owner for group in scope.owners.get(name.text, []) for owner in group):
            scope.mention(node.span, "state", name.text, owner, scope.declared[owner].domain.find(name.text))
    return name
