"""What a terminal needs: colour, column widths, and users' text kept from acting as control codes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from bnlang.network.spelling import width

_CODES = {"bold": "1", "dim": "2", "red": "1;31", "yellow": "1;33", "blue": "34", "cyan": "36"}
_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class Style(NamedTuple):
    digits: int = 6
    colour: bool = False
    bars: bool = False

    def paint(self, text: str, colour: str) -> str:
        return f"\x1b[{_CODES[colour]}m{text}\x1b[0m" if self.colour and text else text


def inert(text: str) -> str:
    """One line of text with a visible stand-in for each control character."""
    return _CONTROLS.sub("\ufffd", text).replace("\t", " ")


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows of cells as lines of equal width, with two spaces between columns."""
    widths = [max(map(width, column)) for column in zip(*rows)]
    return ["  ".join(cell + " " * (most - width(cell)) for cell, most in zip(row, widths)) for row in rows]
