"""From the forms that rows have in Python to Arrow."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from recant._errors import UsageError
from recant._native import Batches


class ArrowStream(Protocol):
    """A table of pandas, Polars, pyarrow or DuckDB, or any other that exports Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Frame: TypeAlias = ArrowStream | Iterable[Mapping[str, object]]
Rows: TypeAlias = Frame | str | os.PathLike[str]


def batches_or_path(rows: Rows) -> Batches | Path:
    if isinstance(rows, str | os.PathLike):
        return Path(rows).absolute()
    return batches(rows)


def batches(rows: Frame) -> Batches:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(rows, pandas.DataFrame):
        return _of_pandas(rows)
    if hasattr(rows, "__arrow_c_stream__") or hasattr(rows, "__arrow_c_array__"):
        return Batches.of_arrow(rows)
    records = list(rows) if isinstance(rows, Iterable) else [rows]
    if not all(isinstance(record, Mapping) for record in records):
        raise UsageError(
            f"rows are a data frame, a list of dicts or a path, not this {type(rows).__name__}"
        )
    return _of_records(records)


def _of_pandas(frame: Any) -> Batches:
    try:
        # Arrow would share the frame's memory, which may be written to before the commit.
        return Batches.of_arrow(frame.copy())
    except (ImportError, TypeError, ValueError):
        # Without pyarrow, or with a column of mixed types.
        named = frame if frame.index.names == [None] else frame.reset_index()
        nulled = named.astype(object).where(named.notna(), None)
        return _of_records(nulled.to_dict("records"))


def _of_records(records: list[Any]) -> Batches:
    """Each value is read as its text would be, by the type of its column."""
    names = dict.fromkeys(name for record in records for name in record)
    return Batches.of_texts(
        [(str(name), [_text(row.get(name)) for row in records]) for name in names]
    )


def _text(value: object) -> str | None:
    match value:
        case None | str():
            return value
        case bool() | list() | tuple() | dict():
            return json.dumps(value, default=_text, ensure_ascii=False)
        case date():
            return value.isoformat()
        case _:
            return str(value)
