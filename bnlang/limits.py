"""The stated limits on input, each well above real use. `docs/limits.md` lists them."""

from bnlang.diagnostics import Span, error

FILE_BYTES = 64 * 2**20
IMPORT_DEPTH = 32
NESTING = 200
NUMBER_DIGITS = 1_000
COMPUTED_DIGITS = 100_000
SMALLEST_PROBABILITY = 1e-300
VARIABLES = 1_000_000
EDGES = 4_000_000
STATES = 100_000
MODEL_STATES = 2_000_000
PARENTS = 30
TABLE_CELLS = 2**25
MODEL_CELLS = 2**28
LOOP_STATEMENTS = 2_000_000
EXPRESSION_PARTS = 2_000_000
FORMULA_ROWS = 2**22
GATE_ROWS = 2**23
ANSWER_CELLS = 2**20
FACT_UNKNOWNS = 1_024
FACT_CELLS = 2**14
CASE_BYTES = 8 * 2**20
TITLE_ROWS = 200
FITTED_CELLS = 2**21
PICTURE_VARIABLES = 250
PICTURE_EDGES = 500
PICTURE_SECONDS = 20


def require(amount: int, limit: int, what: str, span: Span | None = None, *hints: str) -> None:
    """Refuse an `amount` of `what` ("states of `Die`") that is past its limit."""
    if amount > limit:
        shown = f"{amount:,}" if amount < 10**15 else f"over 1e{int((amount.bit_length() - 1) * 0.30102)}"
        raise error("limit", f"too many {what}: {shown}, and the limit is {limit:,}", span, *hints)
