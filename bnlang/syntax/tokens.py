"""Tokens, and the values of those that spell a name or a number."""

from __future__ import annotations

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from bnlang import limits
from bnlang.diagnostics import Span, error


class Token(NamedTuple):
    # The name of a terminal in the grammar.
    type: str
    text: str
    span: Span


def name_of(token: Token) -> str:
    text = token.text
    if token.type == "STRING":
        text = re.sub(r"\\(.)", r"\1", text[1:-1]) if "\\" in text else text[1:-1]
    return text if text.isascii() else normalize("NFC", text)


@lru_cache(maxsize=4096)
def number_of(text: str) -> int | Fraction:
    digits = text.rstrip(" %")
    _, _, exponent = digits.lower().partition("e")
    if len(digits) > limits.NUMBER_DIGITS or abs(int(exponent or 0)) > limits.NUMBER_DIGITS:
        raise error("limit", f"this number is past the limit of {limits.NUMBER_DIGITS:,} digits")
    number = Fraction(digits) / 100 if digits != text else Fraction(digits)
    return number.numerator if number.denominator == 1 else number
