"""Which variables a failed statement was about. What they then lack is no new mistake."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from bnlang.checker.expressions import Resolver
from bnlang.checker.scope import Scope
from bnlang.diagnostics import closest
from bnlang.syntax import ast


class Damage:
    def __init__(self) -> None:
        self.variables: set[int] = set()
        # Those that may also lack an edge.
        self.edges: set[int] = set()
        self._noted: set[tuple[Scope, tuple[str, ...], bool]] = set()

    def note(self, resolver: Resolver, statement: Any) -> None:
        scope = resolver.scope
        words, is_edge = _subjects(statement)
        words = tuple(value.text if type(value := resolver.bindings.get(word)) is ast.Name else word for word in words)
        if (scope, words, is_edge) in self._noted:
            return
        self._noted.add((scope, words, is_edge))
        meant = _named(scope, words)
        only_declares = isinstance(statement, ast.Broken) and statement.opening in ("LET", "VARIABLE")
        if (is_edge or not meant) and not only_declares and scope.doubtful.isdisjoint(words):
            known = [*scope.families, *scope.variables][:10_000]
            guesses = [near for word in words[:20] if not _named(scope, [word]) and (near := closest(word, known))]
            meant = meant | _named(scope, guesses) or set(scope.variables.values())
        self.variables |= meant
        if is_edge:
            self.edges |= meant


def _named(scope: Scope, words: Sequence[str]) -> set[int]:
    named = {member for word in words for member in scope.families.get(word, ())}
    named |= {scope.variables[word] for word in words if word in scope.variables}
    return named | {reading.variable for word in words for reading in scope.readings(word)}


def _subjects(statement: Any) -> tuple[tuple[str, ...], bool]:
    """The names that a statement gives parents or probabilities, and whether it is an edge."""
    if isinstance(statement, ast.Broken):
        text = statement.span.text
        if is_edge := bool(re.search("- *>|<-|→|←|=>", text)):
            return statement.names, is_edge
        if statement.opening in ("NAME", "STRING"):
            names = statement.names
            return tuple(b for a, b in pairwise(names) if a == names[0]) if "(" in text[:4] else names[:2], False
        return statement.names, False
    head: Any
    if isinstance(statement, ast.Edges):
        head = statement
    else:
        head = statement.target if isinstance(statement, ast.Formula) else statement.header.arguments
    return tuple(node.text for node in ast.walk(head) if type(node) is ast.Name), head is statement
