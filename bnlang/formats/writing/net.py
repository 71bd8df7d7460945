"""Hugin's NET, kept to what aGrUM and pgmpy read too."""

import math
import re
from collections.abc import Iterator

from bnlang.formats.layout import places, rows
from bnlang.formats.naming import Spelling, each, lines, matching
from bnlang.formats.scanner import quoted
from bnlang.network import Network

_KEYWORDS = (
    "net|node|potential|data|states|experience|fading"
    "|class|instance|temporal|discrete|continuous|decision|utility|function"
)
# pgmpy finds these inside strings too. A no-break space hides them, and reads the same.
_LURES = re.compile(r"(node) |(data|states|potential)\s*+(?=[=(])|(/)(?=\*)")

SPELLING = Spelling(
    each(matching(rf"(?!(?:{_KEYWORDS})\Z)[A-Za-z_]\w*", "v"), str),
    each(matching(r'(?:(?![(),"\\]|/[/*]|(?:data|states)=)[!-~])+', "s")),
    lambda note: _LURES.sub("\\1\\2\\3\N{NO-BREAK SPACE}", lines(note).replace('"', "'")),
)


def write(network: Network) -> Iterator[str]:
    yield "net\n{\n  node_size = (100 40);\n}\n"
    points = places(network)
    top = max(y for _, y in points) + 40
    for variable, (x, y) in zip(network.variables, points):
        label, _, description = variable.note.partition("\n")
        yield f"\nnode {variable.name}\n{{\n  label = {quoted(label or variable.name)};\n"
        yield f"  position = ({x} {top - y});\n  states = ({' '.join(map(quoted, variable.states))});\n"
        yield f"  HR_Desc = {quoted(description)};\n}}\n" if description else "}\n"
    for v, variable in enumerate(network.variables):
        parents = [network.variables[parent].name for parent in network.parents[v]]
        header = " ".join([variable.name, "|", *parents]) if parents else variable.name
        # To pgmpy, `lymph_node ` would declare a node.
        yield "\npotential ({})\n{{\n  data =".format(header.replace("node ", "node\n  "))
        table = network.table(v)
        groups = [math.prod(table.shape[axis:-1]) for axis in range(len(table.shape))]
        for index, row in enumerate(rows(table, " ")):
            opened = "(" * sum(index % group == 0 for group in groups)
            closed = ")" * sum((index + 1) % group == 0 for group in groups)
            yield f"\n    {opened:>{len(groups)}}{row}{closed}"
        yield ";\n}\n"
