"""The words that are highlighted and completed. A test holds them, and each editor's copy, to the grammar."""

STATEMENTS = ("variable", "let", "query", "explain", "assert", "given", "for", "import")
CONTROL = ("if", "then", "else")
OPERATORS = ("and", "or", "not", "in", "mod")
FUNCTIONS = (
    *("P", "Pr", "p", "mean", "variance", "marginals", "most_likely", "d_separated", "do", "virtual", "jeffrey"),
    *("uniform", "weights", "noisy_or", "abs", "min", "max", "sum", "count", "any", "all", "log", "exp"),
)
