"""Answers and their working as Markdown with LaTeX mathematics."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product

from bnlang.interpreter import Distribution, MarginalSet, Result, Scalar, Separation, World
from bnlang.interpreter.working import Event, Expression, Line
from bnlang.numbers import Number, fraction
from bnlang.render.style import Style, inert
from bnlang.render.text import estimate_note, number_text
from bnlang.render.working import Notation

# Written in math mode, where LaTeX, KaTeX and MathJax agree on them. Inside `\text` they do not.
_SPECIAL = {
    "\\": r"{\backslash}",
    "|": r"{\vert}",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "`": r"{\grave{}}",
    "¬": r"{\neg}",
}
_SPECIAL |= {sign: f"\\{sign}" for sign in "_$%#&{}"} | {sign: f"{{{sign}}}" for sign in "<>*[]"}
_LONG_LINE = 90


def escaped(text: str) -> str:
    """Text that Markdown shows as it is, also in a table."""
    return re.sub(r"[\\`*_\[\]<>|$&~#]", r"\\\g<0>", inert(text))


def result_markdown(result: Result, style: Style) -> str:
    blocks = [f"**{escaped(result.heading)}**"]
    match result.answer:
        case Scalar(value, error):
            blocks[0] += f" {'is' if isinstance(value, bool) else '='} {number_text(value, style.digits, error)}"
        case Separation(path):
            blocks[0] += f" is false: the path {escaped(' '.join(path))} is open" if path else " is true"
        case Distribution() as distribution:
            blocks.append(_distribution(distribution, style))
        case MarginalSet() as marginals:
            blocks += [_distribution(distribution, style) for distribution in marginals.distributions]
        case World(variables, states, probability):
            blocks.append(_table(["variable", "state"], [[v.name, v.states[s]] for v, s in zip(variables, states)]))
            blocks.append(f"with probability {number_text(probability, style.digits)}")
    if result.effective_samples is not None:
        blocks.append(f"*{estimate_note(result.effective_samples)}*")
    for step in result.working or ():
        blocks += [f"**{escaped(step.title)}**", *[escaped(step.note)] * bool(step.note)]
        blocks += [_display(line, style) for line in step.lines]
    return "\n\n".join(blocks)


def _distribution(distribution: Distribution, style: Style) -> str:
    variables, cells, errors = distribution
    numbers = (number_text(cell, style.digits, errors[n] if errors else None) for n, cell in enumerate(cells))
    rows = [[*states, number] for states, number in zip(product(*(v.states for v in variables)), numbers)]
    return _table([*(variable.name for variable in variables), "probability"], rows)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    first, *others = (f"| {' | '.join(map(escaped, row))} |" for row in [header, *rows])
    return "\n".join([first, "|" + "---|" * len(header), *others])


def _display(line: Line, style: Style) -> str:
    (_, first), *rest = _Latex(style.digits).forms(line)
    if sum(len(form) for _, form in Notation(style.digits).forms(line)) <= _LONG_LINE:
        body = " ".join([first, *(f"{sign} {form}" for sign, form in rest)])
    else:
        rows = " \\\\\n".join(f"&{sign} {form}" for sign, form in rest)
        body = f"\\begin{{aligned}}\n{first} {rows}\n\\end{{aligned}}"
    return f"$$\n{body}\n$$"


class _Latex(Notation):
    times, bar, about = r" \times ", r" \mid ", r"\approx"

    def event(self, event: Event) -> str:
        text = r"\neg " * event.negated + _text(event.name) + (f" = {_text(event.state)}" if event.state else "")
        return rf"\mathrm{{do}}({text})" if event.forced else text

    def sum(self, over: str, where: str) -> str:
        return rf"\sum_{{{over} \,:\, {where}}}" if where else rf"\sum_{{{over}}}"

    def decimal(self, number: Number) -> str:
        digits, _, exponent = super().decimal(number).partition("e")
        return rf"{digits} \cdot 10^{{{int(exponent)}}}" if exponent else digits

    def fraction(self, number: Fraction) -> str:
        top, _, bottom = fraction(number).partition("/")
        return rf"\tfrac{{{top}}}{{{bottom}}}" if bottom else top

    def quotient(self, operands: Sequence[Expression], parts: Sequence[str]) -> str:
        return rf"\frac{{{parts[0]}}}{{{parts[1]}}}"

    def vector(self, operator: str, parts: Sequence[str]) -> str:
        return rf"\alpha \, {parts[0]}" if operator == "alpha" else rf"\langle {', '.join(parts)} \rangle"


def _text(name: str) -> str:
    if re.fullmatch(r"[A-Za-z]|-?[0-9.]+", name):
        return name
    return "".join(_pieces(inert(name)))


def _pieces(name: str) -> Iterator[str]:
    for piece in filter(None, re.split(f"([{re.escape(''.join(_SPECIAL))}])", name)):
        yield _SPECIAL.get(piece) or rf"\text{{{piece}}}"
