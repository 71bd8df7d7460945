"""What each operator does to single values. Arithmetic is exact wherever the result is rational."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from bnlang import limits, numbers
from bnlang.diagnostics import Error, error
from bnlang.numbers import Rational, Rounded
from bnlang.terms import rows


class Undefined:
    """The value of a mistake, such as 1/0. It is an error only if a result depends on it."""

    def __init__(self, problem: Error) -> None:
        self.problem = problem


def _divide(top: Rational, bottom: Rational) -> Rational:
    if not bottom:
        raise error("undefined-value", "division by zero")
    if type(top) is int and type(bottom) is int:
        return Fraction(top, bottom) if top % bottom else top // bottom
    return top / bottom  # type: ignore[return-value]


def _mod(number: Rational, modulus: Rational) -> Rational:
    if not modulus:
        raise error("undefined-value", "`mod` by zero")
    return number % modulus


def _log(number: Rational) -> Rational:
    if number <= 0:
        raise error("undefined-value", f"the logarithm of {numbers.decimal(number)} does not exist")
    return Rounded(numbers.log(number))


def _exp(number: Rational) -> Rational:
    limits.require(abs(int(number)) * 434 // 1000, limits.COMPUTED_DIGITS, "digits in a number")
    # Near 0, this keeps the digits that `1 - exp(-rate)` needs.
    return 1 + Rounded(math.expm1(number)) if -1 < number < 1 else Rounded.from_log(float(number))


def _power(base: Any, exponent: Any) -> Rational:
    if not base and exponent < 0:
        raise error("undefined-value", "division by zero")
    whole = exponent.denominator == 1
    if base < 0 and not whole:
        raise error("undefined-value", f"{numbers.decimal(base)} has no real power {numbers.decimal(exponent)}")
    exact = numbers.is_exact(base) and numbers.is_exact(exponent)
    if not base or abs(base) == 1 or (whole and _digits(base) * abs(exponent) <= limits.COMPUTED_DIGITS):
        result = Fraction(base) ** (exponent.numerator if abs(base) != 1 else exponent.numerator % 2)
        return (result.numerator if result.denominator == 1 else result) if exact else Rounded(result)
    size = _exp(exponent * _log(abs(base)))
    if exact and exponent.denominator <= 64 and max(_digits(base), abs(exponent.numerator)) < 100:
        root = Fraction(size).limit_denominator(10**6)
        if root**exponent.denominator == Fraction(base) ** exponent.numerator:
            return root
    return -size if base < 0 and exponent.numerator % 2 else size


def _digits(number: Rational) -> int:
    return max(abs(number.numerator), number.denominator).bit_length() * 3 // 10 + 1


def _product(*factors: Rational) -> Rational:
    product = factors[0]
    for factor in factors[1:]:
        product = bounded(product * factor)
    return product


def bounded(number: Rational) -> Rational:
    """Refuse an exact number that has grown so long that arithmetic on it would crawl."""
    if type(number) is not Rounded and _digits(number) > limits.COMPUTED_DIGITS:
        limits.require(_digits(number), limits.COMPUTED_DIGITS, "digits in a number")
    return number


def _close(left: Any, right: Any) -> bool:
    """Rounded numbers are equal to within a relative 1e-9."""
    if (type(left) is Rounded or type(right) is Rounded) and str not in (type(left), type(right)):
        return bool(abs(left - right) * 10**9 <= max(abs(left), abs(right)))
    return bool(left == right)


def _among(value: Any, *choices: Any) -> bool:
    return value in choices or (Rounded in map(type, (value, *choices)) and any(_close(value, c) for c in choices))


def _integers(low: Rational, high: Rational) -> range:
    if low.denominator != 1 or high.denominator != 1:
        shown = f"{numbers.decimal(low)}..{numbers.decimal(high)}"
        raise error("bad-range", f"`{shown}` lists integers, so its bounds must be whole", None, "list the values")
    _ascending(low, high)
    return range(int(low), int(high) + 1)


def _ascending(low: Rational, high: Rational) -> None:
    if low > high:
        a, b = numbers.decimal(low, 15), numbers.decimal(high, 15)
        raise error("bad-range", f"`{a}..{b}` runs backwards", None, f"write `{b}..{a}`")


def _between(value: Rational, low: Rational, high: Rational) -> bool:
    _ascending(low, high)
    return low <= value <= high or _close(value, low) or _close(value, high)


def _rounds_to(value: Fraction, written: Fraction, unit: Fraction) -> bool:
    distance = 2 * abs(value - written)
    return distance <= unit or _close(distance, unit)


def _junction(deciding: bool) -> Callable[..., Any]:
    def join(*values: Any) -> Any:
        if deciding in values:
            return deciding
        return next((value for value in values if type(value) is Undefined), not deciding)

    return join


def _choose(*parts: Any) -> Any:
    for position in range(0, len(parts) - 1, 2):
        if parts[position]:
            return parts[position] if type(parts[position]) is Undefined else parts[position + 1]
    return parts[-1]


# These look at their operands themselves, so that what is not needed may be undefined.
LAZY = {"and", "or", "if", "undefined"}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "and": _junction(False),
    "or": _junction(True),
    "if": _choose,
    "undefined": lambda value: type(value) is Undefined,
    "not": operator.not_,
    "=": _close,
    "!=": lambda left, right: not _close(left, right),
    "<": lambda left, right: left < right and not _close(left, right),
    ">": lambda left, right: left > right and not _close(left, right),
    "<=": lambda left, right: left <= right or _close(left, right),
    ">=": lambda left, right: left >= right or _close(left, right),
    "≈": _rounds_to,
    "among": _among,
    "between": _between,
    "..": _integers,
    "+": lambda first, *rest: sum(rest, first),
    "count": lambda *truths: sum(truths),
    "negative": operator.neg,
    "*": _product,
    "/": _divide,
    "mod": _mod,
    "**": _power,
    "abs": abs,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "log": _log,
    "exp": _exp,
    "chance": rows.chance,
    "certain": rows.certain,
    "listed": rows.listed,
    "weights": rows.weighted,
    "uniform": rows.uniform,
    "noisy_or": rows.noisy_or,
}
