"""Exact numbers, rounded numbers of any size, and their decimal spelling."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import Any

Rational = int | Fraction
# A float wherever one is precise, a `Rounded` past the range of floats, and a plain `Fraction` when exact.
Number = float | Fraction


def _rounding(operation: Callable[..., Any]) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        result = operation(*operands)
        return Rounded(result) if isinstance(result, Fraction) else result

    return method


class Rounded(Fraction):
    """A number known only to the precision of a float, but free of its range. What it touches is rounded too."""

    __slots__ = ()

    __add__, __radd__ = _rounding(Fraction.__add__), _rounding(Fraction.__radd__)
    __sub__, __rsub__ = _rounding(Fraction.__sub__), _rounding(Fraction.__rsub__)
    __mul__, __rmul__ = _rounding(Fraction.__mul__), _rounding(Fraction.__rmul__)
    __truediv__, __rtruediv__ = _rounding(Fraction.__truediv__), _rounding(Fraction.__rtruediv__)
    __mod__, __rmod__ = _rounding(Fraction.__mod__), _rounding(Fraction.__rmod__)
    __neg__, __abs__ = _rounding(Fraction.__neg__), _rounding(Fraction.__abs__)

    @classmethod
    def from_log(cls, logarithm: float) -> Rounded:
        return cls(_context(20).exp(Decimal(logarithm)))

    def __repr__(self) -> str:
        return decimal(self, 17)

    __str__ = __repr__

    def __reduce__(self) -> tuple[type[Rounded], tuple[int, int]]:
        return Rounded, (self.numerator, self.denominator)


def rational(number: Number) -> Fraction:
    """A number to go on calculating with: products of floats would underflow."""
    return Rounded(number) if isinstance(number, float) else Fraction(number) if isinstance(number, int) else number


def is_exact(number: Number) -> bool:
    return not isinstance(number, float | Rounded)


def rounded(number: Number) -> Number:
    """The nearest float, or a `Rounded` where floats lose digits or end."""
    if isinstance(number, float) or not number:
        return float(number)
    return float(number) if abs(_binary_exponent(number)) < 1020 else Rounded(number)


def log(number: Number) -> float:
    """The natural logarithm of a positive number of any size."""
    if isinstance(number, float):
        return math.log(number)
    shift = _binary_exponent(number)
    if abs(shift) <= 1:
        return math.log1p(number - 1)
    return math.log(number) if abs(shift) < 1000 else math.log(number / Fraction(2) ** shift) + shift * math.log(2)


def decimal(number: Number, digits: int = 6) -> str:
    """`0.284172`, `5e-05`, `1.3e-4138`: this many significant digits, and never a rounded 0."""
    near = rounded(number)
    if isinstance(near, float) and (digits <= 15 or not is_exact(number)):
        return f"{near + 0.0:.{digits}g}" if digits < 17 else repr(near + 0.0).removesuffix(".0")
    exact = Fraction(number)
    # Scaling first keeps the division cheap when the terms have thousands of digits.
    scale = digits + 3 - int(_binary_exponent(exact) * math.log10(2))
    context = _context(digits if is_exact(number) else min(digits, 17))
    value = context.scaleb(Decimal(round(exact * Fraction(10) ** scale)), -scale).normalize(context)
    return f"{value:f}" if -5 < value.adjusted() < digits else f"{value:e}"


def ends_within(number: Rational, digits: int) -> bool:
    """Whether this many significant digits give the number exactly."""
    return Fraction(Decimal(decimal(number, digits))) == number


def fraction(number: Rational) -> str:
    """`20/27`, however long. `str` refuses integers past 4,300 digits."""
    top, bottom = (f"{Decimal(term):f}" for term in number.as_integer_ratio())
    return top if bottom == "1" else f"{top}/{bottom}"


def _binary_exponent(number: Rational) -> int:
    return number.numerator.bit_length() - number.denominator.bit_length()


def _context(digits: int) -> Context:
    return Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX)
