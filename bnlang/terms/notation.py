"""Writes a term as source text again, with every shorthand spelled out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from bnlang import numbers
from bnlang.network import Variable
from bnlang.network.spelling import quoted, spell_observation, spell_variable
from bnlang.terms.operators import Undefined
from bnlang.terms.term import Apply, Conditions, Const, Kind, Term, Var

IF, OR, AND, NOT, COMPARISON, RANGE, SUM, PRODUCT, NEGATIVE, POWER, ATOM = range(11)
_INFIX = {"or": OR, "and": AND, "*": PRODUCT, "/": PRODUCT, "mod": PRODUCT, "..": RANGE, "**": POWER}
_INFIX |= dict.fromkeys(["=", "!=", "<", "<=", ">", ">=", "≈"], COMPARISON)


def spell(term: Term, level: int = IF) -> str:
    """The text of a term, in parentheses if it binds looser than `level`."""
    text, precedence = term.alias or _spelled(term)
    return f"({text})" if precedence < level else text


def spell_all(terms: Iterable[Term]) -> str:
    return ", ".join(map(spell, terms))


def heading(function: str, before: Sequence[str], after: Sequence[str]) -> str:
    return f"{function}({', '.join(before)}{' | ' if after else ''}{', '.join(after)})"


def spell_value(value: Any) -> str:
    if isinstance(value, bool | str):
        return quoted(value) if isinstance(value, str) else str(value).lower()
    text = numbers.decimal(value, 15)
    return text if not numbers.is_exact(value) or numbers.ends_within(value, 15) else numbers.fraction(value)


def _spelled(term: Term) -> tuple[str, int]:
    if isinstance(term, Var):
        return _truth(term, True) if term.kind is Kind.EVENT else (spell_variable(term.variable.name), ATOM)
    if isinstance(term, Const):
        if isinstance(term.value, Undefined) or term.kind not in (Kind.NUMBER, Kind.EVENT, Kind.STATE):
            return term.span.text, ATOM
        text = spell_value(term.value)
        return text, ATOM if term.kind is not Kind.NUMBER else PRODUCT if "/" in text or text[0] == "-" else ATOM
    assert isinstance(term, Apply)
    operator, operands = term.operator, term.operands
    first = operands[0]
    match operator:
        case "not" if isinstance(first, Var) and not first.alias:
            return _truth(first, False)
        case "not" if isinstance(first, Apply) and first.operator == "=" and not first.alias:
            return _spelled(Apply(term.kind, term.span, "!=", first.operands))
        case "not":
            return f"not {spell(first, RANGE)}", NOT
        case "negative":
            return f"-{spell(first, NEGATIVE)}", NEGATIVE
        case "+":
            return spell(first, SUM) + "".join(map(_addend, operands[1:])), SUM
        case "if":
            pairs = zip(operands[:-1:2], operands[1::2])
            return "".join(f"if {spell(c)} then {spell(v)} else " for c, v in pairs) + spell(operands[-1]), IF
        case "among":
            return f"{_operand(first, RANGE)} in [{spell_all(operands[1:])}]", COMPARISON
        case "between":
            return f"{spell(first, RANGE)} in {spell(operands[1], SUM)}..{spell(operands[2], SUM)}", COMPARISON
        case _ if operator not in _INFIX:
            return f"{operator}({spell_all(operands)})", ATOM
    level = _INFIX[operator]
    write = _operand if level == COMPARISON else spell
    rest = operands[1:2] if operator == "≈" else operands[1:]
    parts = [write(first, level if level in (OR, AND, PRODUCT) else level + 1), *(write(o, level + 1) for o in rest)]
    return (operator if level == RANGE else f" {operator} ").join(parts), level


def _truth(term: Var, value: bool) -> tuple[str, int]:
    return spell_observation(term.variable, term.variable.domain.values.index(value)), COMPARISON


def _operand(term: Term, level: int) -> str:
    return spell_variable(term.variable.name) if isinstance(term, Var) and not term.alias else spell(term, level)


def _addend(term: Term) -> str:
    if isinstance(term, Apply) and term.operator == "negative" and not term.alias:
        return f" - {spell(term.operands[0], PRODUCT)}"
    text = spell(term, PRODUCT)
    return f" - {text[1:]}" if text[0] == "-" and isinstance(term, Const) else f" + {text}"


def spell_conditions(conditions: Conditions, variables: Sequence[Variable]) -> list[str]:
    """The settings and states that a program gave by name, and so without any text."""
    settings = [f"do({spell_observation(variables[s.variable], s.state)})" for s in conditions.settings]
    return settings + [spell_observation(variables[v], state) for v, state in conditions.states.items()]
