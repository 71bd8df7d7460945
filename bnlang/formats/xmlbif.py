"""XMLBIF 0.3, and 0.2 with its other tags and its other order of numbers."""

from __future__ import annotations

from functools import partial
from xml.etree.ElementTree import Element

from bnlang.diagnostics import error
from bnlang.formats import Loaded, cells
from bnlang.formats.draft import Draft, no_table, unsupported
from bnlang.formats.markup import Tree

_TABLE_TAGS = {"0.3": ("definition",), "0.2": ("probability",), "": ("definition", "probability")}


def read(tree: Tree) -> Loaded:
    draft = Draft(tree.source)
    version = _attribute(tree.root, "version")
    if version not in _TABLE_TAGS:
        message = f"this is XMLBIF version `{version[:40]}`, and only 0.2 and 0.3 can be read"
        raise error("unsupported", message, tree.span(tree.root))
    network = tree.one(tree.root, "network", "the file")
    elements = [*network] if network is not None else []
    for variable in elements:
        if variable.tag == "variable":
            _variable(tree, draft, variable)
    for element in elements:
        if element.tag in _TABLE_TAGS[version]:
            _definition(tree, draft, element)
        elif element.tag not in ("variable", "name", "property"):
            raise tree.unknown(element, f"this network of XMLBIF {version}".strip())
    return draft.finish()


def _attribute(element: Element, name: str) -> str:
    return next((value.strip() for key, value in element.items() if key.lower() == name), "")


def _text(tree: Tree, parent: Element, tag: str) -> str:
    element = tree.one(parent, tag, "one variable")
    return "" if element is None else tree.text(element)


def _variable(tree: Tree, draft: Draft, variable: Element) -> None:
    name, span = _text(tree, variable, "name"), tree.span(variable)
    for kind in (_attribute(variable, "type").lower(), _text(tree, variable, "type").lower()):
        if kind not in ("", "nature", "chance", "discrete"):
            raise unsupported(name, f"a {kind} node", span)
    states = [tree.text(state) for state in variable if state.tag in ("outcome", "value")]
    properties = [(element.text or "").partition("=") for element in variable.findall("property")]
    notes = [text for key, _, text in properties if key.strip().lower() in ("label", "description", "comment")]
    draft.declare(name, states, span, *notes)


def _definition(tree: Tree, draft: Draft, definition: Element) -> None:
    name, span = _text(tree, definition, "for"), tree.span(definition)
    for element in definition:
        if element.tag not in ("for", "given", "table", "property"):
            raise tree.unknown(element, f"the table of `{name}`")
    table = tree.one(definition, "table", f"the definition of `{name}`")
    if table is None:
        raise no_table(name, False, span)
    order = cells.child_fastest if definition.tag == "definition" else cells.child_slowest
    parents = [tree.text(parent) for parent in definition.findall("given")]
    draft.define(name, parents, tree.span(table), partial(order, tree.text(table)))
