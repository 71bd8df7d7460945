"""Immutable variables, their graph and their tables."""

from bnlang.network.graph import Cycle
from bnlang.network.network import Network
from bnlang.network.table import DenseTable, Numerals, Row, RowTable, Table
from bnlang.network.variable import TRUTH_WORDS, YES_NO, Domain, Value, Variable, state_value

__all__ = [
    "TRUTH_WORDS",
    "YES_NO",
    "Cycle",
    "DenseTable",
    "Domain",
    "Network",
    "Numerals",
    "Row",
    "RowTable",
    "Table",
    "Value",
    "Variable",
    "state_value",
]
