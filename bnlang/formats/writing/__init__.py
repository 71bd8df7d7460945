"""A network to a file. Each format's module has a `SPELLING`, and a `write` that yields the text in pieces."""

from __future__ import annotations

import gzip
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import accumulate
from types import ModuleType

from bnlang import files, limits
from bnlang.diagnostics import Diagnostic, error, listing
from bnlang.formats import bn
from bnlang.formats.naming import respelled
from bnlang.formats.recognise import extension
from bnlang.formats.writing import bif, net, uai, xdsl, xmlbif
from bnlang.network import Network

_FORMATS = {
    ".bn": (bn, "`.bn`"),
    ".bif": (bif, "BIF"),
    **dict.fromkeys([".xmlbif", ".bifxml", ".xml"], (xmlbif, "XMLBIF")),
    ".net": (net, "NET"),
    ".xdsl": (xdsl, "XDSL"),
    ".uai": (uai, "UAI"),
}


def format_named(name: str) -> tuple[ModuleType, str]:
    if extension(name) not in _FORMATS:
        hint = f"end it in {listing(_FORMATS, 'or')}, with `.gz` to compress"
        raise error("unwritable-file", f"the name `{name}` tells no format that can be written", None, hint)
    return _FORMATS[extension(name)]


def save(network: Network, path: files.StrPath, inputs: Sequence[files.StrPath]) -> list[Diagnostic]:
    name = files.name_of(path)
    module, title = format_named(name)
    network = network.without_helpers()
    if module is not bn:
        _require_tables(network, title)
    for variable, table in zip(network.variables, network.tables):
        if table and table.array.min(where=table.array > 0, initial=1) < limits.SMALLEST_PROBABILITY:
            raise error(
                "limit", f"the table of `{variable.name}` has a probability below {limits.SMALLEST_PROBABILITY}"
            )
    network, warnings = respelled(network, module.SPELLING, title)
    with (
        files.replacing(path, *inputs) as file,
        gzip.GzipFile("", "wb", 6, file, 0) if name.lower().endswith(".gz") else nullcontext(file) as stream,
    ):
        for size in accumulate(stream.write(piece.encode()) for piece in module.write(network)):
            if size > limits.FILE_BYTES:
                raise error("limit", f"`{name}` would be past the limit of {limits.FILE_BYTES >> 20} MiB of text")
    return warnings


def _require_tables(network: Network, title: str) -> None:
    bare = [variable.name for variable, table in zip(network.variables, network.tables) if not table]
    if bare or not network.variables:
        lack = f"there are none for {listing(bare)}" if bare else "this model has no variables"
        raise error("no-table", f"{title} needs probabilities, and {lack}", None, "save it as `.bn`")
