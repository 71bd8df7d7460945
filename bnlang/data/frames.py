"""pandas, Polars and Arrow tables in, and the same kind out."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import pyarrow as pa

from bnlang.data.cases import Batch, Codebook, Columns
from bnlang.diagnostics import error, listing
from bnlang.extras import missing_extra
from bnlang.network import Network

_KINDS = ("pandas", "polars", "arrow")
_TYPES = {
    ("pandas", "DataFrame"): "pandas",
    ("polars", "DataFrame"): "polars",
    ("pyarrow", "Table"): "arrow",
    ("pyarrow", "RecordBatch"): "arrow",
}


class Frame:
    """A user's table of cases. Only the columns that are variables are ever converted."""

    def __init__(self, frame: Any, network: Network) -> None:
        types = [(base.__module__.partition(".")[0], base.__name__) for base in type(frame).__mro__]
        if not (kinds := [_TYPES[each] for each in types if each in _TYPES]):
            message = f"expected a pandas, Polars or Arrow table, found {'.'.join(types[0]).removeprefix('builtins.')}"
            raise error("bad-option", message, None, "read or collect the cases into one first")
        self.frame, self.kind = frame, kinds[0]
        names = frame.column_names if self.kind == "arrow" else frame.columns
        self.columns = Columns(Codebook(network), list(map(str, names)), "the table")

    def batches(self) -> Iterator[Batch]:
        used, names, nulls = set(self.columns.positions.values()), self.columns.names, pa.nulls(len(self.frame))
        columns = [self._column(position) if position in used else nulls for position in range(len(names))]
        yield Batch(pa.table(columns, names=names), self._place, 1)

    def with_columns(self, new: pa.Table) -> Any:
        """The table with more columns at its end. One of the same name is replaced where it stands."""
        if self.kind == "arrow":
            return with_columns(self.frame, new)
        added = from_arrow(new, self.kind)
        if self.kind == "polars":
            return self.frame.with_columns(added.get_columns())
        import pandas as pd

        added.index = self.frame.index
        again = added.columns.intersection(self.frame.columns)
        joined = pd.concat([self.frame, added.drop(columns=again)], axis=1)
        for name in again:
            joined[name] = added[name].array
        joined.attrs = self.frame.attrs
        return joined

    def _column(self, position: int) -> pa.Array | pa.ChunkedArray:
        if self.kind == "arrow":
            return self.frame.column(position)
        if self.kind == "polars":
            return self.frame.to_series(position).to_arrow()
        # Arrow would refuse a column that mixes `True`, `1` and `"yes"`.
        column = self.frame.iloc[:, position]
        try:
            choice, values = column.factorize()
        except (TypeError, pa.ArrowException):
            message = f"column `{column.name}` holds values such as lists, which name no state"
            raise error("bad-cases", message) from None
        texts = pa.array([str(value) if value == value else None for value in values.array], pa.string())
        return pa.DictionaryArray.from_arrays(pa.array(choice, mask=choice < 0), texts)

    def _place(self, row: int) -> str:
        return f"row {self.frame.index[row] if self.kind == 'pandas' else row}"


def with_columns(table: pa.Table | pa.RecordBatch, new: pa.Table) -> pa.Table | pa.RecordBatch:
    columns, fields = table.columns, list(table.schema)
    positions = {field.name: position for position, field in enumerate(fields)}
    for field, column in zip(new.schema, new.columns):
        at = positions.get(field.name, len(fields))
        fields[at : at + 1] = [field]
        columns[at : at + 1] = [column if isinstance(table, pa.Table) else column.combine_chunks()]
    return type(table).from_arrays(columns, schema=pa.schema(fields, table.schema.metadata))


def require_kind(kind: str) -> None:
    if kind not in _KINDS:
        raise error("bad-option", f"there is no kind of table `{kind}`", None, f"choose {listing(_KINDS, 'or')}")
    if kind == "pandas" and find_spec(kind) is None:
        raise missing_extra("data", "a pandas table")
    if kind == "polars" and find_spec(kind) is None:
        raise error("missing-extra", "a Polars table needs Polars", None, "run `pip install polars`")


def from_arrow(table: pa.Table, kind: str) -> Any:
    if kind == "polars":
        import polars as pl

        return pl.from_arrow(table)
    if kind == "pandas":
        import pandas as pd

        # Plain floats could only show a missing number as NaN.
        has_gaps = any(column.null_count for column in table.columns if column.type == pa.float64())
        types = {pa.string(): pd.StringDtype(), pa.float64(): pd.Float64Dtype() if has_gaps else None}
        # The copy is for the codes of categories, which would be read-only.
        return table.to_pandas(types_mapper=types.get).copy()
    return table
