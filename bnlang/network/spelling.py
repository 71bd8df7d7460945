"""How names are written in `.bn` source, in messages and in headings."""

import re
import unicodedata

from bnlang.network.variable import Variable, state_value

RESERVED = frozenset(
    {"variable", "let", "query", "explain", "assert", "given", "for", "in", "import"}
    | {"if", "then", "else", "and", "or", "not", "mod"}
)
_MEMBER = re.compile(r"(\w+)\[(0|-?[1-9][0-9]*|[^\W\d]\w*)\]")


def quoted(name: str) -> str:
    """A name, in quotes if it needs them."""
    if name.isidentifier() and name != "_" and name not in RESERVED:
        return name
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def spell_variable(name: str) -> str:
    """A mention of a variable. `Rain[2]` needs no quotes, however it was declared."""
    member = _MEMBER.fullmatch(name)
    return name if member and quoted(member[1]) == member[1] and member[2] not in RESERVED else quoted(name)


def spell_state(variable: Variable, position: int) -> str:
    state = variable.states[position]
    is_number = not isinstance(variable.domain.values[position], str) or state_value(state) != state
    return state if is_number else quoted(state)


def spell_observation(variable: Variable, position: int) -> str:
    return f"{spell_variable(variable.name)} = {spell_state(variable, position)}"


def width(text: str) -> int:
    """How many columns on a screen the text takes."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
