"""A network as `.bn` source that a person can maintain: declarations, edges and aligned tables."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from functools import cache
from itertools import compress, groupby, product

from bnlang import numbers
from bnlang.formats.layout import rows
from bnlang.formats.naming import Spelling, each, lines, one_line
from bnlang.network import YES_NO, Network, RowTable, Variable, state_value
from bnlang.network.spelling import quoted, spell_state, spell_variable, width

SPELLING = Spelling(each(one_line, str), each(one_line), lines, fractions=True)

_WIDTH = 100
_LARGEST_DENOMINATOR = 10**12
# Enough digits to subtract any float's decimal from 1 exactly.
_EXACT = Context(prec=400)


def write(network: Network) -> Iterator[str]:
    yield _declarations(network.variables)
    edges = list(_edges(network))
    yield from ["\n", *edges] if edges else []
    after_entry = False
    for v, table in enumerate(network.tables):
        if table:
            is_entry = not network.parents[v]
            yield ("" if is_entry and after_entry else "\n") + table_text(network, v)
            after_entry = is_entry


def table_text(network: Network, variable: int, comments: Sequence[str] = (), *, every_row: bool = False) -> str:
    """The lines that give one variable's probabilities.

    `comments` has a text, perhaps empty, for each row in the table's order. Rows that are the same, comment and all,
    become one `else` when they are most of the table, unless `every_row` is set.
    """
    name = spell_variable(network.variables[variable].name)
    parents = [network.variables[parent] for parent in network.parents[variable]]
    values = distributions(network, variable)
    if comments:
        values = [
            f"{value}  # {one_line(text)}".rstrip() if text else value
            for value, text in zip(values, comments, strict=True)
        ]
    if not parents:
        return f"P({name}) = {values[0]}\n"
    common, count = Counter(values).most_common(1)[0]
    has_else = not every_row and count >= 3 and 2 * count > len(values)
    listed = [not has_else or value != common for value in values]
    states = [[spell_state(parent, s) for s in range(len(parent.states))] for parent in parents]
    heads = _aligned(list(compress(product(*states), listed))) + ["else:"] * has_else
    body = "".join(f"  {head} {value}\n" for head, value in zip(_padded(heads), [*compress(values, listed), common]))
    return f"P({name} | {', '.join(spell_variable(parent.name) for parent in parents)}) {{\n{body}}}\n"


def _aligned(labels: Sequence[tuple[str, ...]]) -> list[str]:
    """`true,  false:`, with each label padded after its comma."""
    columns = list(zip(*labels))
    padded = [_padded([f"{label}," for label in column]) for column in columns[:-1]]
    return [" ".join(row) + ":" for row in zip(*padded, *columns[-1:])]


def _padded(texts: Sequence[str]) -> list[str]:
    """The texts at one width on a screen."""
    widths = {text: width(text) for text in set(texts)}
    widest = max(widths.values())
    return [text + " " * (widest - widths[text]) for text in texts]


def distributions(network: Network, variable: int) -> list[str]:
    """Each row of a variable's table, as it is written."""
    table, true = network.table(variable), network.variables[variable].domain.position(True)

    @cache
    def spelled(row: str) -> str:
        if true is not None:
            yes, no = row.split(", ")[:: -1 if true else 1]
            if "/" in yes or float(_EXACT.subtract(1, Decimal(yes))) == float(no):
                return yes
        return f"[{row}]"

    texts = list(rows(table, ", "))
    if isinstance(table, RowTable):
        examples = {
            choice: index for index, choice in enumerate(table.choice) if isinstance(table.rows[choice], Mapping)
        }
        exact = {choice: _fractions(table.exact_row(index), texts[index]) for choice, index in examples.items()}
        texts = [exact.get(choice, text) for choice, text in zip(table.choice, texts)]
    return list(map(spelled, texts))


def _fractions(row: Sequence[Fraction], decimals: str) -> str:
    """Fractions of a readable length where decimals would round, so that `1/3` stays exact."""
    if not all(map(numbers.is_exact, row)) or list(map(Fraction, decimals.split(", "))) == list(row):
        return decimals
    return ", ".join(map(str, row)) if all(p.denominator <= _LARGEST_DENOMINATOR for p in row) else decimals


def _declarations(variables: Sequence[Variable]) -> str:
    """Neighbours with the same states share a line. A short note ends its line, and a long one gets a paragraph."""
    text = []
    wrap = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False).wrap
    for (states, note), group in groupby(_families(variables), lambda pair: (_states(pair[1]), pair[1].note)):
        comments = [f"# {part}".rstrip() for line in note.splitlines() for part in wrap(line)]
        for names in _packed([name for name, _ in group]):
            line = f"variable {names}{states}"
            if len(comments) > 1 or (comments and len(line) + len(comments[0]) > _WIDTH):
                text += ["", *comments, line, ""]
            else:
                text.append("  ".join([line, *comments]))
    return "\n".join(text).replace("\n\n\n", "\n\n").strip() + "\n"


def _families(variables: Sequence[Variable]) -> Iterator[tuple[str, Variable]]:
    """Each name to declare, with a variable that it stands for. `Rain[0]` and `Rain[1]` become `Rain[0..1]`."""

    def family(variable: Variable) -> str:
        is_member = spell_variable(variable.name) != quoted(variable.name)
        return variable.name.partition("[")[0] if is_member else ""

    uses = Counter(family(variable) or variable.name for variable in variables)
    for (name, *_), group in groupby(variables, lambda variable: (family(variable), variable.states, variable.note)):
        members = list(group)
        if name and uses[name] == len(members):
            yield f"{name}[{_run([member.name[len(name) + 1 : -1] for member in members], 2)}]", members[0]
        else:
            yield from ((quoted(member.name), member) for member in members)


def _states(variable: Variable) -> str:
    if variable.states == YES_NO.states:
        return ""
    if len(variable.states) == 1 and variable.domain.values[0] == state_value(variable.states[0]):
        word = quoted(variable.states[0])
        return f": {word}" if word.startswith('"') else f': "{word}"'
    return f": {_run([spell_state(variable, s) for s in range(len(variable.states))], 3)}"


def _run(words: Sequence[str], fewest: int) -> str:
    """`1..6` for that many consecutive integers, and otherwise a list."""
    if len(words) >= fewest and re.fullmatch("-?[0-9]{1,18}", words[0]):
        first = int(words[0])
        if all(word == str(first + step) for step, word in enumerate(words)):
            return f"{words[0]}..{words[-1]}"
    return ", ".join(words)


def _edges(network: Network) -> Iterator[str]:
    names = [spell_variable(variable.name) for variable in network.variables]
    for parents, children in groupby(
        filter(network.parents.__getitem__, range(len(network))), network.parents.__getitem__
    ):
        left = ", ".join(names[parent] for parent in parents)
        yield from (f"{left} -> {right}\n" for right in _packed([names[child] for child in children]))


def _packed(names: Sequence[str]) -> Iterator[str]:
    """Lists of names, each short enough to share a line with something else."""
    line = names[0]
    for name in names[1:]:
        if len(line) + len(name) > _WIDTH * 2 // 3:
            yield line
            line = name
        else:
            line += f", {name}"
    yield line
