"""Makes a node for each rule of the grammar as Lark reduces it."""

from __future__ import annotations

from typing import Any

from bnlang.syntax import ast
from bnlang.syntax.tokens import name_of, number_of

_SPELLINGS = {"==": "=", "≠": "!=", "≤": "<=", "≥": ">=", "~=": "≈", "∧": "and", "∨": "or"}

Parts = list[Any]


class Builder:
    start = references = names = states = expressions = arguments = tuple

    def block(self, parts: Parts) -> Parts:
        return parts

    def declaration(self, parts: Parts) -> ast.Declaration:
        keyword, variables, states = parts
        return ast.Declaration(keyword.span.to((states or variables)[-1].span), variables, states or ())

    def edges(self, parts: Parts) -> ast.Edges:
        return ast.Edges(parts[0][0].span.to(parts[-1][-1].span), tuple(parts))

    def entry(self, parts: Parts) -> ast.Entry:
        header, _, value = parts
        return ast.Entry(header.span.to(value.span), header, value)

    def table(self, parts: Parts) -> ast.Table:
        header, body = parts
        return ast.Table(header.span.to(body.span), header, body)

    def formula(self, parts: Parts) -> ast.Formula:
        target, operator, value = parts
        return ast.Formula(target.span.to(value.span), target, operator.text, value)

    def let(self, parts: Parts) -> ast.Let:
        keyword, name, _, value = parts
        return ast.Let(keyword.span.to(value.span), name, value)

    def question(self, parts: Parts) -> ast.Question:
        keyword, value = parts
        return ast.Question(keyword.span.to(value.span), keyword.text, value)

    def given(self, parts: Parts) -> ast.Given:
        keyword, conditions, (*body, brace) = parts
        return ast.Given(keyword.span.to(brace.span), conditions, tuple(body))

    def loop(self, parts: Parts) -> ast.Loop:
        keyword, names, _, items, (*body, brace) = parts
        return ast.Loop(keyword.span.to(brace.span), names, items, tuple(body))

    def import_(self, parts: Parts) -> ast.Import:
        keyword, path = parts
        return ast.Import(keyword.span.to(path.span), self.name([path]))

    def rows(self, parts: Parts) -> ast.Rows:
        return ast.Rows(parts[0].span.to(parts[-1].span), tuple(parts[1:-1]))

    def row(self, parts: Parts) -> ast.Row:
        labels, value = parts
        if type(labels) is tuple:
            return ast.Row(labels[0].span.to(value.span), labels, value)
        return ast.Row(labels.span.to(value.span), (), value)

    def plain_rows(self, parts: Parts) -> ast.PlainRows:
        return ast.PlainRows(parts[0].span)

    def broken(self, parts: Parts) -> Any:
        return parts[0].node

    def conditional(self, parts: Parts) -> ast.Conditional:
        return ast.Conditional(parts[0].span.to(parts[-1].span), tuple(parts[:-1]), parts[-1])

    def branch(self, parts: Parts) -> ast.Branch:
        keyword, condition, _, value, _ = parts
        return ast.Branch(keyword.span.to(value.span), condition, value)

    def _chain(self, parts: Parts) -> ast.Chain:
        operators = tuple(_SPELLINGS.get(token.text, token.text) for token in parts[1::2])
        return ast.Chain(parts[0].span.to(parts[-1].span), operators, tuple(parts[::2]))

    disjunction = conjunction = sum = product = _chain

    def unary(self, parts: Parts) -> ast.Unary:
        operator, operand = parts
        return ast.Unary(operator.span.to(operand.span), "-" if operator.text == "-" else "not", operand)

    def binary(self, parts: Parts) -> ast.Binary:
        left, operator, right = parts
        return ast.Binary(left.span.to(right.span), _SPELLINGS.get(operator.text, operator.text), left, right)

    def number(self, parts: Parts) -> ast.Number:
        return ast.Number(parts[0].span, number_of(parts[0].text))

    def name(self, parts: Parts) -> ast.Name:
        token = parts[0]
        return ast.Name(token.span, name_of(token), token.type == "STRING")

    def member(self, parts: Parts) -> ast.Member:
        family, indices, bracket = parts
        return ast.Member(family.span.to(bracket.span), family, indices)

    def call(self, parts: Parts) -> ast.Call:
        function, arguments, conditions, bracket = parts
        return ast.Call(function.span.to(bracket.span), self.name([function]), arguments or (), conditions or ())

    def list(self, parts: Parts) -> ast.List:
        opening, items, closing = parts
        return ast.List(opening.span.to(closing.span), items or ())

    def group(self, parts: Parts) -> ast.Group:
        opening, items, closing = parts
        return ast.Group(opening.span.to(closing.span), items)

    def pair(self, parts: Parts) -> ast.Pair:
        label, value = parts
        return ast.Pair(label.span.to(value.span), label, value)

    def star(self, parts: Parts) -> ast.Star:
        return ast.Star(parts[0].span)
