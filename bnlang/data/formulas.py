"""An apostrophe keeps a spreadsheet from running a cell as a formula. What we add in writing, we drop in reading."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"^'*([\t\r]|\s*[=+\-@])"
_NUMBER = r"^'*\s*[+-][.,]?[0-9][0-9.,]*([eE][+-]?[0-9]+)?%?\s*$"


def guarded(cells: pa.Array) -> pa.Array:
    return pc.if_else(_is_formula(cells), pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unguarded(cells: pa.Array) -> pa.Array:
    has_guard = pc.and_(pc.starts_with(cells, "'"), _is_formula(cells))
    return pc.if_else(has_guard, pc.utf8_replace_slice(cells, 0, 1, ""), cells)


def _is_formula(cells: pa.Array) -> pa.Array:
    return pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _NUMBER))
