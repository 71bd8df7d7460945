"""Loads `grammar/bn.lark`, once a process."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from bnlang.syntax.builder import Builder

if TYPE_CHECKING:
    from lark import Lark

STARTS = ["start", "expressions", "rows"]


def grammar_text() -> str:
    here = os.path.dirname(__file__)
    # A wheel holds the grammar beside this file; a checkout holds it at the top.
    places = (os.path.join(here, "bn.lark"), os.path.join(here, "..", "..", "grammar", "bn.lark"))
    with open(next(filter(os.path.exists, places)), encoding="utf-8") as stream:
        return stream.read()


@cache
def lark() -> Lark:
    from lark import Lark
    from platformdirs import user_cache_dir

    # Lark's own default is the shared temporary folder, where another user could plant a pickle.
    folder = user_cache_dir("bnlang", appauthor=False)
    with suppress(OSError):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    tables = os.path.join(folder, f"parser.{sys.implementation.cache_tag}.pickle")
    return Lark(grammar_text(), parser="lalr", lexer="basic", start=STARTS, transformer=Builder(), cache=tables)
