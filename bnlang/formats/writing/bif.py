"""BIF as aGrUM, pgmpy and bnlearn all read it: bare names and labelled rows."""

import re
from collections.abc import Iterator
from itertools import product

from bnlang.formats.layout import rows
from bnlang.formats.naming import Spelling, each, lines, matching
from bnlang.formats.scanner import quoted
from bnlang.network import Network

_WORD = r"(?!(?:network|variable|probability|property|type|discrete|default|table)\Z)[A-Za-z_]\w*"
_variable = matching(_WORD, "v")
# To pgmpy, `table1` would start the numbers of a table.
_NUMBERS = re.compile("(table|default)(?=[0-9eE])")

SPELLING = Spelling(
    # pgmpy ignores the case of variables.
    each(lambda name: _NUMBERS.sub(r"\1_", _variable(name)), str.lower),
    each(matching(rf"{_WORD}|-?[0-9]+|[0-9]++(?![eE])\w+", "s")),
    # aGrUM ends a property at these even inside quotes.
    lambda note: lines(note).translate(str.maketrans(";{}", ",()")),
)


def write(network: Network) -> Iterator[str]:
    yield "network unknown {\n}\n"
    for variable in network.variables:
        yield f"variable {variable.name} {{\n"
        yield f"  type discrete [ {len(variable.states)} ] {{ {', '.join(variable.states)} }};\n"
        yield f"  property label = {quoted(variable.note)};\n}}\n" if variable.note else "}\n"
    for v, variable in enumerate(network.variables):
        parents = [network.variables[parent] for parent in network.parents[v]]
        given = f" | {', '.join(parent.name for parent in parents)}" if parents else ""
        yield f"probability ( {variable.name}{given} ) {{\n"
        for labels, row in zip(product(*(parent.states for parent in parents)), rows(network.table(v), ", ")):
            yield f"  ({', '.join(labels)}) {row};\n" if parents else f"  table {row};\n"
        yield "}\n"
