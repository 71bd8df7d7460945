"""A diagnostic with its source lines and carets."""

from __future__ import annotations

from bnlang.diagnostics import Diagnostic, Label
from bnlang.network.spelling import width
from bnlang.render.style import Style, inert

# A longer line is cut down to the part around the mistake.
_WIDTH = 140


def render_diagnostic(diagnostic: Diagnostic, style: Style) -> str:
    colour = "red" if diagnostic.severity == "error" else "yellow"
    title = style.paint(f"{diagnostic.severity}[{diagnostic.code}]", colour)
    lines = [f"{title}: {style.paint(inert(diagnostic.message), 'bold')}"]
    main = diagnostic.span
    marks = [Label(main, ""), *diagnostic.labels] if main else list(diagnostic.labels)
    gutter = max((len(str(mark.span.line)) for mark in marks), default=1)

    def margin(sign: str, number: int | str = "") -> str:
        return style.paint(f"{number:>{gutter}} {sign}", "blue")

    for source in dict.fromkeys(mark.span.source for mark in marks):
        here = [mark for mark in marks if mark.span.source is source]
        lines.append(f"{margin('┌─')} {inert(source.name)}:{here[0].span.line}:{here[0].span.column}")
        shown = None
        for mark in sorted(here, key=lambda mark: mark.span.start):
            text, start, length = _excerpt(mark)
            if (mark.span.line, text) != shown:
                lines.append(f"{margin('│', mark.span.line)} {text}".rstrip())
                shown = (mark.span.line, text)
            sign, tone = ("-", "blue") if mark.message else ("^", colour)
            underline = f"{sign * length} {inert(mark.message)}".rstrip()
            lines.append(f"{margin('│')} {' ' * start}{style.paint(underline, tone)}")
    lines += [f"{margin('=')} {style.paint('hint', 'cyan')}: {inert(hint)}" for hint in diagnostic.hints]
    return "\n".join(lines)


def _excerpt(mark: Label) -> tuple[str, int, int]:
    """The line of a mark, and the column and the width of its underline."""
    span = mark.span
    line = span.source.line(span.line)
    start = (
        span.start - _WIDTH // 3
        if line.end - line.start > _WIDTH and span.start - line.start > _WIDTH // 2
        else line.start
    )
    end = min(line.end, start + _WIDTH)
    text = span.source.text
    before = "…" * (start > line.start) + inert(text[start : span.start])
    whole = before + inert(text[span.start : end]) + "…" * (end < line.end)
    return whole, width(before), max(1, width(inert(text[span.start : min(span.end, end)])))
