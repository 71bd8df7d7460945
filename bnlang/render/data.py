"""Answers and diagnostics as plain data, and that as JSON."""

from __future__ import annotations

import json
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from bnlang.diagnostics import Diagnostic, Span
from bnlang.interpreter import Answer, Distribution, MarginalSet, Result, Scalar, Separation, World
from bnlang.network import Variable
from bnlang.numbers import Rounded, decimal, fraction


def value_of(answer: Answer) -> Any:
    match answer:
        case MarginalSet(variables, rows):
            return {variable.name: dict(zip(variable.domain.states, row)) for variable, row in zip(variables, rows)}
        case Distribution(variables, cells):
            return _nested(variables, cells)
        case World(variables, states, probability):
            return {
                "states": {v.name: v.domain.states[s] for v, s in zip(variables, states)},
                "probability": probability,
            }
        case Separation(path):
            return not path
    return answer.value


def errors_of(answer: Answer) -> Any:
    """The standard errors of an estimate, in the shape of its value."""
    match answer:
        case MarginalSet(spreads=spreads) if spreads:
            return {each.variables[0].name: errors_of(each) for each in answer.distributions}
        case Distribution(variables, _, errors) if errors:
            return _nested(variables, errors)
        case Scalar(_, error):
            return error
    return None


def _nested(variables: Sequence[Variable], cells: Sequence[Any]) -> Any:
    for variable in reversed(variables):
        size = len(variable.states)
        cells = [dict(zip(variable.states, cells[start : start + size])) for start in range(0, len(cells), size)]
    return cells[0]


def result_data(result: Result) -> dict[str, Any]:
    data = {"query": result.heading, "line": result.span and result.span.line, "value": value_of(result.answer)}
    if isinstance(result.answer, Separation) and result.answer.path:
        data["open_path"] = result.answer.path
    if result.effective_samples is not None:
        data |= {
            "estimate": True,
            "standard_error": errors_of(result.answer),
            "effective_samples": result.effective_samples,
        }
    if result.working:
        from bnlang.render.working import working_data

        data["steps"] = working_data(result.working)
    return data


def diagnostic_data(diagnostic: Diagnostic, file: str) -> dict[str, Any]:
    """`file` is named where the diagnostic has no place of its own."""
    return {
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        **(_place(diagnostic.span) if diagnostic.span else {"file": file, "line": None, "column": None}),
        "message": diagnostic.message,
        "hints": diagnostic.hints,
        "labels": [{**_place(label.span), "message": label.message} for label in diagnostic.labels],
    }


def _place(span: Span) -> dict[str, Any]:
    return {"file": span.source.name, "line": span.line, "column": span.column}


def to_json(data: Any) -> str:
    """One line of JSON. The library has no way to write a number beyond the range of floats, which JSON allows."""
    if isinstance(data, dict):
        return "{" + ", ".join(f"{json.dumps(key)}: {to_json(value)}" for key, value in data.items()) + "}"
    if isinstance(data, list | tuple):
        return "[" + ", ".join(map(to_json, data)) + "]"
    if isinstance(data, Fraction):
        return decimal(data, 17) if isinstance(data, Rounded) else f'"{fraction(data)}"'
    return json.dumps(data, allow_nan=False)
