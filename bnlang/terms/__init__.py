"""Expressions with their names resolved, and the one evaluator that serves constants, events and formulas."""
