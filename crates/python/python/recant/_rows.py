"""From the forms that rows have in Python to Arrow."""

import json
import math
import os
import sys
from collections import defaultdict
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
    if pandas and isinstance(rows, pandas.DataFrame | pandas.Series):
        return _of_pandas(pandas.DataFrame(rows))
    if hasattr(rows, "__arrow_c_stream__") or hasattr(rows, "__arrow_c_array__"):
        return Batches.of_arrow(rows)
    records = list(rows) if isinstance(rows, Iterable) else [rows]
    if not all(isinstance(record, Mapping) for record in records):
        raise UsageError(
            "rows are a data frame, a path, or a list with a dict for each row"
        )
    return _of_records(records)


def _of_pandas(frame: Any) -> Batches:
    """An index is a column if it has a name, whatever its values."""
    levels = [name for name in frame.index.names if name not in (None, *frame.columns)]
    # Arrow would share the frame's memory, which may be written to before the commit.
    frame = frame.reset_index(levels).reset_index(drop=True).copy()
    for name, kind in frame.dtypes.items():
        if kind.name.startswith("period"):
            frame[name] = frame[name].dt.start_time
    try:
        return Batches.of_arrow(frame)
    except (ImportError, TypeError, ValueError):
        # Without pyarrow, or with a column of mixed types.
        return _of_records(frame.to_dict("records"))


def _of_records(records: list[Any]) -> Batches:
    """Each value is read as its text would be, by the type of its column."""
    spellings = defaultdict(list)
    for name in dict.fromkeys(name for record in records for name in record):
        spellings[str(name).lower()].append(name)
    return Batches.of_texts(
        [
            (str(names[0]), [_text(_value(record, names)) for record in records])
            for names in spellings.values()
        ]
    )


def _value(record: Mapping[object, object], spellings: list[object]) -> object:
    if len(spellings) == 1:
        return record.get(spellings[0])
    names = [name for name in spellings if name in record]
    if len(names) > 1:
        raise UsageError(f"a row has both {names[0]!r} and {names[1]!r}")
    return record[names[0]] if names else None


def _text(value: object) -> str | None:
    """What pandas takes for missing is null, and 1.0 is 1, as they are in a frame."""
    match value:
        case None | str():
            return value
        case bool() | list() | tuple() | dict():
            return json.dumps(value, default=_text, ensure_ascii=False)
        case int():
            return str(value)
        case float():
            return None if math.isnan(value) else str(value).removesuffix(".0")
    pandas = sys.modules.get("pandas")
    if pandas and pandas.isna(value) is True:
        return None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes) or str(value) == object.__repr__(value):
        raise UsageError(f"no column can hold a value of type {type(value).__name__}")
    return str(value)
