"""Reads a file and all that it imports, and declares their names."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from bnlang import formats, limits
from bnlang.checker.declarations import Declarations, declare_let
from bnlang.checker.report import Report
from bnlang.checker.scope import Let, Mention, Scope
from bnlang.diagnostics import Error, Source, closest, error, listing
from bnlang.network import Network
from bnlang.syntax import ast, parse, parse_expressions

Read = Callable[[str], Source]
ReadForeign = Callable[[Source], formats.Loaded | None]


class Unit(NamedTuple):
    """One file: `.bn` statements, or another tool's network with the position of each visible variable."""

    source: Source
    scope: Scope
    statements: tuple[ast.Statement, ...] = ()
    network: Network | None = None
    positions: tuple[int, ...] = ()


class Loader:
    def __init__(
        self, report: Report, read: Read, read_foreign: ReadForeign, settings: Mapping[str, str], index: bool
    ) -> None:
        self.report, self.read, self.read_foreign, self.settings = report, read, read_foreign, settings
        self.declarations = Declarations(report)
        self.mentions: dict[Mention, None] | None = {} if index else None
        # Each file comes after those that it imports.
        self.units: list[Unit] = []
        self.files: list[str] = []
        self._scopes: dict[str, Scope] = {}
        self._open: dict[str, str] = {}

    def load_main(self, source: Source) -> Scope:
        self.files.append(source.name)
        scope = self._load(source)
        for name in self.settings:
            if name not in scope.lets and not scope.is_doubtful(name):
                near = closest(name, scope.lets)
                hint = f"did you mean `{near}`?" if near else f"the model has {listing(scope.lets) or 'no `let`'}"
                self.report.add(error("unknown-name", f"there is no `let {name}` to set", None, hint))
        return scope

    def _load(self, source: Source) -> Scope:
        key = os.path.realpath(source.name)
        self._scopes[key] = scope = Scope(self.declarations.variables, self.mentions)
        self._open[key] = source.name
        scope.sources.add(source)
        try:
            loaded = self.read_foreign(source)
            self.units.append(self._foreign(scope, source, loaded) if loaded else self._native(scope, source))
        except Error as problem:
            self.report.add(problem)
            scope.lacks_an_import = True
        del self._open[key]
        return scope

    def _foreign(self, scope: Scope, source: Source, loaded: formats.Loaded) -> Unit:
        self.report.diagnostics += loaded.warnings
        network = loaded.network
        declared = zip(network.variables[: len(network.visible)], loaded.spans)
        return Unit(source, scope, (), network, tuple(self.declarations.add(scope, *each) for each in declared))

    def _native(self, scope: Scope, source: Source) -> Unit:
        statements, problems = parse(source, plain_rows=self.mentions is None)
        self.report.diagnostics += problems
        for statement in statements:
            try:
                if isinstance(statement, ast.Import):
                    self._import(scope, source, statement)
                elif isinstance(statement, ast.Let):
                    declare_let(scope, Let(statement.name, self._value(statement), scope))
                    scope.mention(statement.name.span, "let", statement.name.text)
                elif isinstance(statement, ast.Broken):
                    scope.lacks_an_import |= statement.opening in ("IMPORT", "$END")
                    scope.doubtful.update(_might_declare(statement))
            except Error as problem:
                self.report.add(problem, statement.span)
                if isinstance(statement, ast.Let):
                    scope.doubtful.add(statement.name.text)
                else:
                    scope.lacks_an_import = True
        for statement in statements:
            if isinstance(statement, ast.Declaration):
                self.declarations.declare(scope, statement)
        scope.reset()
        return Unit(source, scope, statements)

    def _value(self, let: ast.Let) -> ast.Expression:
        if let.name.text not in self.settings:
            return let.value
        first, *others = parse_expressions(Source(f"<set {let.name.text}>", self.settings[let.name.text]))
        return ast.Group(first.span.to(others[-1].span), (first, *others)) if others else first

    def _import(self, scope: Scope, source: Source, statement: ast.Import) -> None:
        if "\0" in statement.path.text:
            raise error("unreadable-file", "this is not a file name")
        path = os.path.join(os.path.dirname(source.name), statement.path.text)
        key = os.path.realpath(path)
        if key in self._open:
            route = " imports ".join(
                f"`{name}`" for name in [*list(self._open.values())[list(self._open).index(key) :], path]
            )
            raise error("cycle", f"these imports form a cycle: {route}")
        if key not in self._scopes:
            limits.require(len(self._open), limits.IMPORT_DEPTH, "imports within imports")
            self.files.append(path)
            self._load(self.read(path))
        imported = self._scopes[key]
        scope.include(imported)
        for let in imported.lets.values():
            declare_let(scope, let)


def _might_declare(statement: ast.Broken) -> tuple[str, ...]:
    if statement.opening == "LET":
        return statement.names[:1]
    looks_like_a_call = "(" in statement.span.text[:3]
    declares = statement.opening in ("VARIABLE", "FOR") or (statement.opening == "NAME" and not looks_like_a_call)
    return statement.names if declares else ()
