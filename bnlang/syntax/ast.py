"""The syntax tree. Operators have one spelling here, whichever the source uses."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from bnlang.diagnostics import Span


class Name(NamedTuple):
    span: Span
    text: str
    quoted: bool = False


class Number(NamedTuple):
    span: Span
    value: int | Fraction


class Member(NamedTuple):
    """`Rain[t-1]`, `Rain[1..5]`"""

    span: Span
    family: Name
    indices: tuple[Expression, ...]


class Call(NamedTuple):
    """`P(arguments | conditions)`, `uniform(1..4)`"""

    span: Span
    function: Name
    arguments: tuple[Expression, ...]
    conditions: tuple[Expression, ...]


class Pair(NamedTuple):
    """`sunny: 0.6`"""

    span: Span
    label: Expression
    value: Expression


class Star(NamedTuple):
    span: Span


class List(NamedTuple):
    span: Span
    items: tuple[Expression, ...]


class Group(NamedTuple):
    """`(a)`, `(a, b)`"""

    span: Span
    items: tuple[Expression, ...]


class Unary(NamedTuple):
    """`not`, `-`"""

    span: Span
    operator: str
    operand: Expression


class Binary(NamedTuple):
    """`=`, `!=`, `<`, `<=`, `>`, `>=`, `≈`, `in`, `..`, `**`"""

    span: Span
    operator: str
    left: Expression
    right: Expression


class Chain(NamedTuple):
    """Operands joined at one level: by `or`, by `and`, by `+ -`, or by `* / mod`. A long one is not deep."""

    span: Span
    operators: tuple[str, ...]
    operands: tuple[Expression, ...]


class Branch(NamedTuple):
    span: Span
    condition: Expression
    value: Expression


class Conditional(NamedTuple):
    span: Span
    branches: tuple[Branch, ...]
    otherwise: Expression


Reference = Name | Member
Expression = Reference | Number | Call | Pair | Star | List | Group | Unary | Binary | Chain | Conditional


class Broken(NamedTuple):
    """A statement or a row with a syntax error, and the names in it."""

    span: Span
    names: tuple[str, ...]
    # The type of its first token; `$END` where the parser gave up on the whole file.
    opening: str


class Declaration(NamedTuple):
    span: Span
    variables: tuple[Reference, ...]
    states: tuple[Expression, ...]


class Edges(NamedTuple):
    span: Span
    groups: tuple[tuple[Reference, ...], ...]


class Entry(NamedTuple):
    """`P(…) = …`: an entry of a table, or a fact."""

    span: Span
    header: Call
    value: Expression


class Row(NamedTuple):
    span: Span
    # Empty for `else`.
    labels: tuple[Expression, ...]
    value: Expression


class Rows(NamedTuple):
    span: Span
    rows: tuple[Row | Broken, ...]


class PlainRows(NamedTuple):
    """A body that has been recognised but not taken apart. `parse_rows` does that."""

    span: Span


class Table(NamedTuple):
    span: Span
    header: Call
    body: Rows | PlainRows


class Formula(NamedTuple):
    """`X ~ distribution`, `X := value`"""

    span: Span
    target: Reference
    operator: str
    value: Expression


class Let(NamedTuple):
    span: Span
    name: Name
    value: Expression


class Question(NamedTuple):
    span: Span
    # `query`, `explain` or `assert`
    keyword: str
    value: Expression


class Given(NamedTuple):
    span: Span
    conditions: tuple[Expression, ...]
    body: tuple[Statement, ...]


class Loop(NamedTuple):
    span: Span
    names: tuple[Name, ...]
    items: tuple[Expression, ...]
    body: tuple[Statement, ...]


class Import(NamedTuple):
    span: Span
    path: Name


Statement = Declaration | Edges | Entry | Table | Formula | Let | Question | Given | Loop | Import | Broken


def walk(*nodes: Any) -> Iterator[Any]:
    """These nodes and all within them, in source order."""
    waiting = list(nodes[::-1])
    while waiting:
        node = waiting.pop()
        if type(node) is tuple:
            waiting += node[::-1]
        elif isinstance(node, tuple):
            yield node
            waiting += node[:0:-1]


def ungrouped(node: Expression) -> Expression:
    """What stands inside any number of plain parentheses."""
    while type(node) is Group and len(node.items) == 1:
        node = node.items[0]
    return node
