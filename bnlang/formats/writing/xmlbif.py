"""XMLBIF 0.3, without the DTD that aGrUM cannot read."""

from collections.abc import Iterator
from html import escape

from bnlang.formats.layout import places, rows
from bnlang.formats.naming import Spelling, each, lines, one_line
from bnlang.network import Network


def _spell(name: str) -> str:
    """Readers trim and join white space."""
    return " ".join(one_line(name).split()) or "unnamed"


# pgmpy allows one `=` in a property.
SPELLING = Spelling(each(_spell, str), each(_spell), lambda note: lines(note).replace("=", "\N{FULLWIDTH EQUALS SIGN}"))


def write(network: Network) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<BIF VERSION="0.3">\n<NETWORK>\n<NAME>unknown</NAME>\n'
    for variable, point in zip(network.variables, places(network)):
        yield '<VARIABLE TYPE="nature">\n' + _element("NAME", variable.name)
        yield from (_element("OUTCOME", state) for state in variable.states)
        if variable.note:
            yield _element("PROPERTY", f"description = {variable.note}")
        yield _element("PROPERTY", f"position = {point}") + "</VARIABLE>\n"
    for v, variable in enumerate(network.variables):
        yield "<DEFINITION>\n" + _element("FOR", variable.name)
        yield from (_element("GIVEN", network.variables[parent].name) for parent in network.parents[v])
        yield "  <TABLE>\n"
        yield from (f"    {row}\n" for row in rows(network.table(v), " "))
        yield "  </TABLE>\n</DEFINITION>\n"
    yield "</NETWORK>\n</BIF>\n"


def _element(tag: str, text: str) -> str:
    return f"  <{tag}>{escape(text, quote=False)}</{tag}>\n"
