"""Scoring, sampling and fitting over tables of cases. Its libraries come with the `data` extra."""

from importlib.util import find_spec

if find_spec("pyarrow") is None:
    from bnlang.extras import missing_extra

    raise missing_extra("data", "a table of cases")
