"""GeNIe's XDSL, with its `cpt`, `deterministic` and `noisymax` nodes."""

from __future__ import annotations

from functools import partial
from xml.etree.ElementTree import Element

from bnlang.formats import Loaded, cells, noisy_max
from bnlang.formats.draft import Cells, Draft, Family, no_table, unsupported
from bnlang.formats.markup import Tree


_CONTENTS = {"cpt": "probabilities", "deterministic": "resultingstates", "noisymax": "parameters"}


def read(tree: Tree) -> Loaded:
    draft = Draft(tree.source)
    nodes = [node for group in tree.root.findall("nodes") for node in group]
    looks = {node.get("id"): node for part in tree.root.findall("extensions") for node in part.iter("node")}
    for node in nodes:
        name, span = node.get("id", ""), tree.span(node)
        if node.tag not in _CONTENTS:
            raise unsupported(name, f"{'an' if node.tag == 'equation' else 'a'} {node.tag} node", span)
        if "dynamic" in node.attrib:
            raise unsupported(name, "a temporal node of a dynamic network", span)
        notes = [part.text or "" for part in looks.get(name, ()) if part.tag in ("name", "comment")]
        draft.declare(name, [state.get("id", "") for state in node.findall("state")], span, *notes)
    for dynamic in tree.root.findall("dynamic"):
        if len(dynamic):
            raise unsupported(dynamic[0].get("id", ""), "a temporal node of a dynamic network", tree.span(dynamic[0]))
    for node in nodes:
        _define(tree, draft, node)
    return draft.finish()


def _define(tree: Tree, draft: Draft, node: Element) -> None:
    name = node.get("id", "")

    def listed(tag: str) -> list[str]:
        element = tree.one(node, tag, f"`{name}`")
        return [] if element is None else tree.text(element).split()

    table = tree.one(node, _CONTENTS[node.tag], f"`{name}`")
    if table is None:
        raise no_table(name, False, tree.span(node))
    parents, text, span = listed("parents"), tree.text(table), tree.span(table)
    if node.tag == "noisymax":
        noisy_max.define(draft, name, parents, listed("strengths"), text, span)
    else:
        draft.define(name, parents, span, partial(cells.child_fastest if node.tag == "cpt" else _function, text))


def _function(text: str, family: Family) -> Cells:
    return cells.certain(text.split(), cells.positions(family.child.states), family)
