"""From source to a network and its questions: names, acyclicity, tables, formulas and facts."""

from bnlang.checker.checker import ask, ask_marginals, check, errors_for_questions, needs_numbers, undefined_errors
from bnlang.checker.interventions import check_settings
from bnlang.checker.program import Derivation, Equation, Program, Question
from bnlang.checker.questions import require_joint_within_limit
from bnlang.checker.scope import Mention

__all__ = [
    "Derivation",
    "Equation",
    "Mention",
    "Program",
    "Question",
    "ask",
    "ask_marginals",
    "check",
    "check_settings",
    "errors_for_questions",
    "needs_numbers",
    "require_joint_within_limit",
    "undefined_errors",
]
