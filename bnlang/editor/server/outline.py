"""The statements of a file as a tree of symbols."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lsprotocol.types import DocumentSymbol, SymbolKind

from bnlang.diagnostics import Span
from bnlang.editor.server.positions import Positions
from bnlang.syntax import ast


def outline(statements: Sequence[ast.Statement], positions: Positions) -> list[DocumentSymbol]:
    symbols = []
    for statement in statements:
        for title, whole, kind in _entries(statement):
            name = " ".join(title.text[:100].split())
            children = outline(statement.body, positions) if isinstance(statement, ast.Given | ast.Loop) else None
            symbols.append(
                DocumentSymbol(name, kind, positions.range(whole), positions.range(title), children=children)
            )
    return symbols


def _entries(statement: ast.Statement) -> Iterator[tuple[Span, Span, SymbolKind]]:
    """The title, the extent and the kind of each symbol."""
    span = statement.span
    match statement:
        case ast.Declaration():
            yield from ((variable.span, variable.span, SymbolKind.Variable) for variable in statement.variables)
        case ast.Let():
            yield statement.name.span, span, SymbolKind.Constant
        case ast.Table() | ast.Entry():
            yield statement.header.span, span, SymbolKind.Function
        case ast.Formula():
            yield span, span, SymbolKind.Function
        case ast.Question():
            yield span, span, SymbolKind.Event
        case ast.Import():
            yield span, span, SymbolKind.Module
        case ast.Given(conditions=parts) | ast.Loop(items=parts):
            yield span.to(parts[-1].span), span, SymbolKind.Namespace
