"""Collects mistakes, so that one run shows them all and shows each once."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from bnlang.diagnostics import Diagnostic, Error, Span
from bnlang.syntax import ast
from bnlang.terms.notation import spell_value

# The value of each loop name: a number, or a name to stand in its place.
Bindings = Mapping[str, Any]

_MOST = 200


class Consequence(Error):
    """Something fails only because of a mistake that is reported elsewhere."""


class Report:
    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.failures = 0
        self._seen: set[tuple[Span | str, str]] = set()

    def add(self, problem: Error, span: Span | None = None, bindings: Bindings | None = None) -> None:
        self.failures += 1
        for found in problem.at(span).diagnostics:
            key = (found.span or found.message, found.code)
            if key in self._seen or len(self._seen) >= _MOST:
                continue
            self._seen.add(key)
            self.diagnostics.append(found._replace(message=found.message + in_loop(bindings)))


def in_loop(bindings: Bindings | None) -> str:
    values = ((name, v.text if isinstance(v, ast.Name) else spell_value(v)) for name, v in (bindings or {}).items())
    return f" (for {', '.join(f'{name} = {value}' for name, value in values)})" if bindings else ""
