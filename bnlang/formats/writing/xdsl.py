"""GeNIe's XDSL. Parents come before their children, and a renamed node shows its old name."""

from collections.abc import Iterator
from html import escape

from bnlang.formats.layout import places, rows
from bnlang.formats.naming import Spelling, each, lines, matching
from bnlang.network import Network

_ID = r"[A-Za-z]\w*"

SPELLING = Spelling(each(matching(_ID, "v"), str), each(matching(_ID, "s")), lines)


def write(network: Network) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<smile version="1.0" id="Network" numsamples="10000">\n  <nodes>\n'
    for v in network.order:
        yield f'    <cpt id="{network.variables[v].name}">\n'
        yield from (f'      <state id="{state}" />\n' for state in network.variables[v].states)
        if network.parents[v]:
            yield f"      <parents>{' '.join(network.variables[p].name for p in network.parents[v])}</parents>\n"
        yield f"      <probabilities>{' '.join(rows(network.table(v), ' '))}</probabilities>\n    </cpt>\n"
    yield '  </nodes>\n  <extensions>\n    <genie version="1.0" app="bnlang" name="Network">\n'
    shown = set(network.index)
    for variable, (x, y) in zip(network.variables, places(network)):
        note = escape(variable.note, quote=False)
        label, _, comment = note.partition("\n")
        if label in shown:  # aGrUM names its variables by their labels
            label, comment = "", note
        shown.add(label)
        yield f'      <node id="{variable.name}">\n        <name>{label or variable.name}</name>\n'
        yield '        <interior color="ffffff" />\n        <outline color="000000" />\n'
        yield '        <font color="000000" name="Arial" size="8" />\n'
        yield f"        <position>{x} {y} {x + 100} {y + 40}</position>\n"
        yield f"        <comment>{comment}</comment>\n      </node>\n" if comment else "      </node>\n"
    yield "    </genie>\n  </extensions>\n</smile>\n"
