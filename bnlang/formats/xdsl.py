"""GeNIe's XDSL, with its `cpt`, `deterministic` and `noisymax` nodes."""

from __future__ import annotations

import re
from functools import partial
from xml.etree.ElementTree import Element

from bnlang.diagnostics import Diagnostic, error
from bnlang.formats import Loaded, cells, noisy_max
from bnlang.formats.draft import Cells, Draft, Family, no_table, unsupported
from bnlang.formats.markup import Tree

_CONTENTS = {"cpt": "probabilities", "deterministic": "resultingstates", "noisymax": "parameters"}
_LAST_REVERSING_AGRUM = [3, 3, 1]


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
    reverse = any(len(node.findtext("parents", "").split()) > 1 for node in nodes) and _is_reversed(tree, draft)
    for node in nodes:
        _define(tree, draft, node, reverse)
    return draft.finish()


def _is_reversed(tree: Tree, draft: Draft) -> bool:
    """Whether aGrUM wrote the file. Against GeNIe, it lets the first parent change fastest."""
    for genie in tree.root.iterfind("extensions/genie"):
        app, span = genie.get("app", "")[:40], tree.span(genie)
        if app.startswith("aGrUM"):
            if [int(part) for part in re.findall("[0-9]+", app)[:3]] > _LAST_REVERSING_AGRUM:
                message = f"the order of parents is in doubt: `{app}` wrote this file, and earlier versions reverse it"
                raise error("unsupported", message, span, "save the network from aGrUM as BIF")
            message = f"`{app}` wrote this file with the order of parents reversed, and it was read that way"
            hint = "GeNIe would read other probabilities from it"
            draft.warnings.append(Diagnostic("reversed-parents", message, span, (hint,), severity="warning"))
            return True
    return False


def _define(tree: Tree, draft: Draft, node: Element, reverse: bool) -> None:
    name = node.get("id", "")

    def listed(tag: str) -> list[str]:
        element = tree.one(node, tag, f"`{name}`")
        return [] if element is None else tree.text(element).split()

    table = tree.one(node, _CONTENTS[node.tag], f"`{name}`")
    if table is None:
        raise no_table(name, False, tree.span(node))
    parents, text, span = listed("parents")[:: -1 if reverse else 1], tree.text(table), tree.span(table)
    if node.tag == "noisymax":
        noisy_max.define(draft, name, parents, listed("strengths"), text, span)
    else:
        draft.define(name, parents, span, partial(cells.child_fastest if node.tag == "cpt" else _function, text))


def _function(text: str, family: Family) -> Cells:
    return cells.certain(text.split(), cells.positions(family.child.states), family)
