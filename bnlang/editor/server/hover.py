"""What to say of the name under the cursor."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bnlang.diagnostics import Span
from bnlang.editor.server.index import Index, Word
from bnlang.network.spelling import spell_state, spell_variable

_MOST = 30


class Paragraph(NamedTuple):
    text: str
    # Set for code.
    language: str | None = None


def variable_of(word: Word) -> int | None:
    """The one variable that a word is about, unless a loop or a run makes it several."""
    variables = {mention.variable for mention in word.mentions}
    return variables.pop() if len(variables) == 1 and word.mentions[0].kind not in ("loop", "label") else None


def describe(index: Index, word: Word) -> Iterator[Paragraph]:
    _, kind, name, position, state, shorthand = word.mentions[0]
    if position is None or kind in ("loop", "label"):
        declared = index.declaration(word)
        line = declared.source.line(declared.line)
        yield Paragraph(line.text.strip()[:300], "bn")
        yield from _comment_above(declared)
        return
    variable, alone = index.scope.declared[position], variable_of(word) is not None
    title = spell_variable(variable.name if alone or kind != "family" else name)
    if shorthand:
        title_and_state = title if state is None else f"{title} = {spell_state(variable, state)}"
        yield Paragraph(f"{word.token.text}  # stands for {title_and_state}", "bn")
    states = [spell_state(variable, state) for state in range(min(len(variable.domain), _MOST + 1))]
    yield Paragraph(f"variable {title}: {_some(states)}", "bn")
    yield from _comment_above(index.program.declarations[position])
    if variable.note:
        yield Paragraph(variable.note)
    if alone:
        parents = [spell_variable(index.scope.declared[parent].name) for parent in index.program.parents[position]]
        yield Paragraph(f"Parents: {_some(parents)}" if parents else "No parents")


def markdown(paragraphs: Sequence[Paragraph]) -> str:
    """A user's text stays text: none of it is read as markup."""
    blocks = []
    for text, language in paragraphs:
        if language is None:
            blocks.append(re.sub(r"[#&*<\[\\\]_`|~$]", r"\\\g<0>", text))
        else:
            fence = "```" + max(re.findall("`*", text), key=len)
            blocks.append(f"{fence}{language}\n{text}\n{fence}")
    return "\n\n".join(blocks)


def _comment_above(declared: Span) -> Iterator[Paragraph]:
    source, lines = declared.source, []
    number = declared.line
    while number > 1 and (text := source.line(number - 1).text.strip()).startswith("#"):
        lines.append(text.lstrip("#").strip())
        number -= 1
    if lines:
        yield Paragraph("\n".join(reversed(lines)))


def _some(names: Sequence[str]) -> str:
    return ", ".join([*names[:_MOST], *["…"] * (len(names) > _MOST)])
