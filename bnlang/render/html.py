"""Answers as HTML, for notebooks. It sets no colour of text or page, so it suits light and dark themes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import islice, product

from bnlang.diagnostics import Diagnostic, counted
from bnlang.interpreter import Distribution, MarginalSet, Result, World
from bnlang.network import Network
from bnlang.render.diagnostics import render_diagnostic
from bnlang.render.style import Style, inert
from bnlang.render.text import estimate_note, number_text, render_result

_MOST_ROWS, _MOST_VARIABLES, _MOST_NAMES = 500, 20, 8
_BAR_WIDTH = 160


def result_html(result: Result, style: Style) -> str:
    answer = result.answer
    match answer:
        case Distribution(variables, cells):
            header = [*(variable.name for variable in variables), "", ""] if len(variables) > 1 else []
            body = _table(header, _rows(answer, style), len(cells))
        case MarginalSet(_, rows):
            body = _table([], _marginal_rows(answer, style), sum(map(len, rows)))
        case World(variables, states, probability):
            chosen = (_cell(v.name, "th") + _cell(v.states[state]) for v, state in zip(variables, states))
            body = _table([], chosen, len(states)) + _line(f"with probability {number_text(probability, style.digits)}")
        case _:
            return _block("".join(map(_line, render_result(result, style).split("\n"))))
    note = "" if result.effective_samples is None else _line(estimate_note(result.effective_samples))
    return _block(f"<b>{_line(result.heading)}</b>{body}{note}")


def network_html(network: Network, diagnostics: Iterable[Diagnostic]) -> str:
    """The variables as a list, and why they are not a picture."""
    variables = network.variables
    rows = (
        _cell(variables[v].name, "th")
        + _cell(_some(variables[v].states))
        + _cell(_some([variables[parent].name for parent in network.causes[v]]))
        for v in network.visible
    )
    table = _table(["variable", "states", "parents"], islice(rows, _MOST_VARIABLES), len(network.visible))
    reasons = "\n".join(render_diagnostic(found._replace(severity="warning"), Style()) for found in diagnostics)
    return _block(f'{table}<pre style="white-space:pre-wrap">{escape(reasons)}</pre>')


def _marginal_rows(answer: MarginalSet, style: Style) -> Iterator[str]:
    for distribution in answer.distributions:
        for n, row in enumerate(_rows(distribution, style)):
            yield _cell("" if n else distribution.variables[0].name, "th") + row


def _rows(distribution: Distribution, style: Style) -> Iterator[str]:
    variables, cells, errors = distribution
    for n, (states, cell) in enumerate(zip(product(*(variable.states for variable in variables)), cells)):
        number = number_text(cell, style.digits, errors[n] if errors else None)
        length = max(round(_BAR_WIDTH * float(cell)), cell > 0)
        fill = f'<div style="width:{length}px;height:0.8em;background-color:#3b78c3"></div>'
        bar = f'<td><div style="width:{_BAR_WIDTH}px;background-color:rgba(128,128,128,0.15)">{fill}</div></td>'
        yield "".join(map(_cell, (*states, number))) + bar


def _table(header: Sequence[str], rows: Iterable[str], count: int) -> str:
    """`count` is how many rows there are in all."""
    shown = [f"<tr>{row}</tr>" for row in islice(rows, _MOST_ROWS)]
    head = f"<thead><tr>{''.join(_cell(text, 'th') for text in header)}</tr></thead>" if header else ""
    more = _line(f"… and {counted(count - len(shown), 'more row')}") if count > len(shown) else ""
    return f'<table style="margin:0.3em 0">{head}<tbody>{"".join(shown)}</tbody></table>{more}'


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMES]) + (f" and {len(names) - _MOST_NAMES:,} more" if names[_MOST_NAMES:] else "")


def _cell(text: str, tag: str = "td") -> str:
    return f'<{tag} style="text-align:left">{escape(inert(text))}</{tag}>'


def _line(text: str) -> str:
    return f'<div style="white-space:pre-wrap">{escape(inert(text))}</div>'


def _block(content: str) -> str:
    """The classes keep MathJax from taking a name with `$` in it for mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'
