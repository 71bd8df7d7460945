"""From questions to answers, and their working."""

from bnlang.interpreter.answers import Answer, Distribution, MarginalSet, Result, Scalar, Separation, World
from bnlang.interpreter.interpreter import Interpreter

__all__ = ["Answer", "Distribution", "Interpreter", "MarginalSet", "Result", "Scalar", "Separation", "World"]
