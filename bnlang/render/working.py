"""Working as plain text and as data. `markdown` swaps the signs for LaTeX."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeGuard

from bnlang.interpreter.working import Event, Expression, Line, Operation, Probability, Sum, Working
from bnlang.network.spelling import width
from bnlang.numbers import Number, decimal, ends_within, fraction, is_exact
from bnlang.render.style import Style, inert

_WIDTH = 120


class Notation:
    """Writes expressions as plain text."""

    times, bar, about = " × ", " | ", "≈"

    def __init__(self, digits: int) -> None:
        self.digits = digits

    def forms(self, line: Line) -> list[tuple[str, str]]:
        """Each form with the sign before it. A fraction is followed by its decimal."""
        forms = [("=", self.expression(form)) for form in line]
        if _is_fraction(last := line[-1]):
            forms.append(("=" if ends_within(last, self.digits) else self.about, self.decimal(last)))
        return forms

    def expression(self, node: Expression) -> str:
        if isinstance(node, Probability):
            return f"P({self.events(node.events)}{self.bar * bool(node.given)}{self.events(node.given)})"
        if isinstance(node, Sum):
            return f"{self.sum(self.events(node.over), self.events(node.where))} {self.expression(node.body)}"
        if not isinstance(node, Operation):
            return self.fraction(node) if isinstance(node, Fraction) and is_exact(node) else self.decimal(node)
        operator, operands = node
        parts = [self.expression(operand) for operand in operands]
        if operator == "*":
            return (" " if all(isinstance(o, Probability) for o in operands) else self.times).join(parts)
        if operator == "/":
            return self.quotient(operands, parts)
        return f" {operator} ".join(parts) if operator in "+-" else self.vector(operator, parts)

    def events(self, events: Sequence[Event]) -> str:
        return ", ".join(map(self.event, events))

    def event(self, event: Event) -> str:
        return f"do({event.text})" if event.forced else event.text

    def sum(self, over: str, where: str) -> str:
        return f"Σ[{over}{' where ' * bool(where)}{where}]"

    def decimal(self, number: Number) -> str:
        """As on paper, `0.00002` rather than `2e-05`, while that stays short."""
        text = decimal(number, self.digits)
        return plain if "e-0" in text and len(plain := f"{Decimal(text):f}") <= 9 else text

    def fraction(self, number: Fraction) -> str:
        return fraction(number)

    def quotient(self, operands: Sequence[Expression], parts: Sequence[str]) -> str:
        top, bottom = operands
        plain_top = top.operator == "*" if isinstance(top, Operation) else not _is_fraction(top)
        plain_bottom = not isinstance(bottom, Operation) and not _is_fraction(bottom)
        return " / ".join(part if plain else f"({part})" for part, plain in zip(parts, (plain_top, plain_bottom)))

    def vector(self, operator: str, parts: Sequence[str]) -> str:
        return f"α {parts[0]}" if operator == "alpha" else f"⟨{', '.join(parts)}⟩"


def _is_fraction(node: Expression) -> TypeGuard[Fraction]:
    return isinstance(node, Fraction) and is_exact(node) and node.denominator > 1


def working_text(working: Working, style: Style) -> Iterator[str]:
    notation = Notation(style.digits)
    for step in working:
        yield ""
        yield f"  {style.paint(inert(step.title), 'cyan')}"
        if step.note:
            yield f"    {inert(step.note)}"
        for line in step.lines:
            (_, first), *rest = notation.forms(line)
            whole = " ".join([first, *(f"{sign} {form}" for sign, form in rest)])
            pieces = [whole] if width(whole) <= _WIDTH else [first, *(f"  {sign} {form}" for sign, form in rest)]
            yield from (f"    {inert(piece)}" for piece in pieces)


def working_data(working: Working) -> list[dict[str, Any]]:
    notation = Notation(17)
    return [
        {
            "kind": step.kind,
            "title": step.title,
            "note": step.note,
            "lines": [{"forms": [*map(notation.expression, line)], "value": _value(line)} for line in step.lines],
        }
        for step in working
    ]


def _value(line: Line) -> Any:
    """The number, or the numbers, that all forms of a line equal. A line of symbols alone has none."""
    for form in reversed(line):
        if isinstance(form, Operation) and form.operator == "vector":
            return list(form.operands)
        if not isinstance(form, Probability | Operation | Sum):
            return form
    return None
