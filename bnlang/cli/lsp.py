"""Serve an editor, over standard input and output.

It speaks the Language Server Protocol. An editor starts it; docs/editors.md says how.

examples:
  bnlang lsp
"""

from __future__ import annotations

import argparse

from bnlang.cli.console import Console


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="the default, which some editors ask for by name")


def run(options: argparse.Namespace, console: Console) -> int:
    from bnlang.editor.server.features import serve

    serve()
    return 0
