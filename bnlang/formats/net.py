"""Hugin's NET language, as Hugin, SamIam, GeNIe, UnBBayes, bnlearn and aGrUM write it."""

from __future__ import annotations

from functools import partial
from itertools import pairwise

from bnlang.diagnostics import Source, error
from bnlang.formats import Loaded, cells
from bnlang.formats.draft import Cells, Draft, Family, no_table, unsupported
from bnlang.formats.scanner import CLOSE, END, STRING, Match, Scanner, phrase, words

_CLASS = phrase(r"class\s+\w+ \{")
_NET = phrase(r"net \{")
_NODE = phrase(r"((?:(?:discrete|continuous)\s+)?(?:node|decision|utility|function))\s+([^\s{}();]++) \{")
_POTENTIAL = phrase(r"potential \( ([^(){};|]*+)(?:\|([^(){};|]*+))?\) \{")
_FOREIGN = phrase(r"(temporal|instance)\s+(\w+)")
_ATTRIBUTES = phrase(rf'(\w++) =((?>[^"{{}};]++|{STRING})*+);|')
_KINDS = {"temporal": "a temporal clone", "instance": "an instance of a class"}


def read(source: Source) -> Loaded:
    scanner, draft = Scanner(source, STRING, "%"), Draft(source)
    in_class = scanner.take(_CLASS)
    while not scanner.take(CLOSE if in_class else END):
        if node := scanner.take(_NODE):
            _node(scanner, draft, node)
        elif potential := scanner.take(_POTENTIAL):
            _potential(scanner, draft, potential)
        elif scanner.take(_NET):
            _attributes(scanner, "the `net` block")
        elif foreign := scanner.take(_FOREIGN):
            raise unsupported(foreign[2], _KINDS[foreign[1]], scanner.span(foreign, 2))
        elif not (in_class and scanner.take_all(_ATTRIBUTES)):
            raise scanner.unexpected("a `node`, a `potential` or `}`" if in_class else "a `node` or a `potential`")
    scanner.expect(END, "nothing after the one class that can be read")
    return draft.finish()


def _attributes(scanner: Scanner, owner: str) -> dict[str, Match]:
    found = scanner.take_all(_ATTRIBUTES)
    scanner.expect(CLOSE, f"`name = value;` or `}}` in {owner}")
    return scanner.by_name(found, owner, "states", "data")


def _node(scanner: Scanner, draft: Draft, node: Match) -> None:
    name, span = node[2], scanner.span(node, 2)
    kind = [word for word in node[1].split() if word not in ("discrete", "node")]
    if kind:
        raise unsupported(name, f"a {' '.join(kind)} node", span)
    attributes = _attributes(scanner, f"`{name}`")

    def listed(key: str) -> list[str]:
        return words(attributes[key][2].strip().removeprefix("(").removesuffix(")")) if key in attributes else []

    states = [state.strip() for state in listed("states")]
    if not any(states):  # Hugin leaves them blank where they stand for numbers
        values, subtype = listed("state_values"), listed("subtype")
        if subtype == ["interval"]:
            values = [f"{low} to {high}" for low, high in pairwise(values)]
        elif subtype == ["boolean"]:
            values = ["false", "true"]
        states = values if len(values) == len(states) else [f"state{i}" for i in range(len(states))]
    draft.declare(name, states, span, *listed("label"), *listed("HR_Desc"))


def _potential(scanner: Scanner, draft: Draft, potential: Match) -> None:
    children, span = potential[1].split(), scanner.span(potential)
    if len(children) != 1:
        raise error("unsupported", f"a potential needs one node before the bar, and this has {len(children)}", span)
    name = children[0]
    attributes = _attributes(scanner, f"the potential of `{name}`")
    if "data" not in attributes:
        raise no_table(name, "model_data" in attributes, span)
    draft.define(name, words(potential[2] or ""), span, partial(_data, attributes["data"]))


def _data(data: Match, family: Family) -> Cells:
    return cells.child_fastest(cells.unnested(data[2]), family)
