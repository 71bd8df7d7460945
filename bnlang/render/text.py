"""Answers as plain text."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from bnlang.interpreter import Distribution, MarginalSet, Result, Scalar, Separation, World
from bnlang.network.spelling import spell_observation, spell_variable
from bnlang.numbers import Number, decimal, ends_within, fraction, is_exact
from bnlang.render.style import Style, columns, inert

_BAR = 20


def render_result(result: Result, style: Style) -> str:
    lines = list(_answer(result, style))
    if result.effective_samples is not None:
        lines.append(style.paint(f"  {estimate_note(result.effective_samples)}", "dim"))
    if result.working:
        from bnlang.render.working import working_text

        lines += working_text(result.working, style)
    return "\n".join(lines)


def estimate_note(effective_samples: float) -> str:
    return f"estimated by sampling: ± one standard error, {effective_samples:,.0f} effective samples"


def number_text(number: Number | bool, digits: int, error: Number | None = None) -> str:
    """`0.740741`, `20/27 ≈ 0.740741`, or `0.7412 ± 0.0014`."""
    if isinstance(number, bool):
        return str(number).lower()
    return " ".join(filter(None, _number_cells(number, digits, error)))


def _number_cells(number: Number, digits: int, error: Number | None) -> list[str]:
    text = decimal(number, digits)
    if error is not None:
        return [text, f"± {decimal(error, 2)}"]
    if isinstance(number, float) or not is_exact(number):
        return [text, ""]
    if number.denominator == 1:
        return [fraction(number), ""]
    return [fraction(number), f"{'=' if ends_within(number, digits) else '≈'} {text}"]


def _answer(result: Result, style: Style) -> Iterator[str]:
    heading, answer = style.paint(inert(result.heading), "bold"), result.answer
    match answer:
        case Scalar(value, error):
            yield f"{heading} {'is' if isinstance(value, bool) else '='} {number_text(value, style.digits, error)}"
        case Separation(path):
            yield f"{heading} is {'false' if path else 'true'}"
            if path:
                steps = (step if position % 2 else spell_variable(step) for position, step in enumerate(path))
                yield f"  open path: {inert(' '.join(steps))}"
        case Distribution():
            yield heading
            yield from _table(answer, "  ", style)
        case MarginalSet():
            yield heading
            for distribution in answer.distributions:
                yield f"  {inert(distribution.variables[0].name)}"
                yield from _table(distribution, "    ", style)
        case World(variables, states, probability):
            yield heading
            yield from (f"  {inert(spell_observation(*state))}" for state in zip(variables, states))
            yield f"  with probability {number_text(probability, style.digits)}"


def _table(distribution: Distribution, indent: str, style: Style) -> Iterator[str]:
    variables, cells, errors = distribution
    labels = product(*([inert(state) for state in variable.states] for variable in variables))
    numbers = [_number_cells(cell, style.digits, errors[n] if errors else None) for n, cell in enumerate(cells)]
    beside = any(second for _, second in numbers)
    rows = [[*label, *number[: 1 + beside]] for label, number in zip(labels, numbers)]
    if len(variables) > 1:
        header, *lines = columns([[inert(variable.name) for variable in variables] + [""] * (1 + beside), *rows])
        yield indent + style.paint(header.rstrip(), "dim")
    else:
        lines = columns(rows)
    for line, cell in zip(lines, cells):
        bar = "█" * round(_BAR * float(cell)) if style.bars else ""
        yield f"{indent}{line}  {style.paint(bar, 'cyan')}".rstrip()
