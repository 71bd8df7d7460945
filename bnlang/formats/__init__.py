"""Other tools' files to a network, and a network to a file. Each format's module is imported when it is needed."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from bnlang.diagnostics import Diagnostic, Source, Span
from bnlang.formats.recognise import recognise
from bnlang.network import Network

if TYPE_CHECKING:
    from bnlang.files import StrPath


class Loaded(NamedTuple):
    network: Network
    # Where each variable is declared.
    spans: Sequence[Span]
    warnings: Sequence[Diagnostic]


def read(source: Source) -> Loaded | None:
    """The network in another tool's file, whole or not at all. `None` means that this is `.bn` source."""
    module = recognise(source)
    return import_module(f"{__name__}.{module}").read(source) if module else None


def save(network: Network, path: StrPath, *inputs: StrPath) -> list[Diagnostic]:
    """Write the format that the extension names, and never over one of `inputs`. The warnings say what was not kept."""
    from bnlang.formats import writing

    return writing.save(network, path, inputs)
