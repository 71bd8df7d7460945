"""From text to a typed syntax tree with spans. What names mean is the checker's business."""

from bnlang.syntax.parser import Parsed, parse, parse_expressions, parse_rows
from bnlang.syntax.scanner import scan
from bnlang.syntax.tokens import Token

__all__ = ["Parsed", "Token", "parse", "parse_expressions", "parse_rows", "scan"]
