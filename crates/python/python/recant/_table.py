"""The tables that come back."""

import html
import sys
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from recant._native import Batches

SHOWN_ROWS = 20
WIDEST_CELL = 40

# By the start of the name of an Arrow type.
NUMBERS: dict[str, Callable[[str], object]] = {
    "Int": int,
    "Float": float,
    "Decimal": Decimal,
}
READERS = NUMBERS | {
    "Boolean": lambda text: text == "true",
    "Date": date.fromisoformat,
    "Timestamp": datetime.fromisoformat,
    "Binary": bytes.fromhex,
}


class Table:
    """Rows in Arrow's memory, which never change.

    `pyarrow.table(t)`, `polars.DataFrame(t)` and `pandas.DataFrame.from_arrow(t)` take
    it, and DuckDB can query it by its variable's name.
    """

    def __init__(self, batches: Batches) -> None:
        self._batches = batches

    @property
    def columns(self) -> list[str]:
        """Their names."""
        return [name for name, _ in self._batches.columns()]

    def to_dicts(self) -> list[dict[str, Any]]:
        """A dict of Python's own values for each row."""
        readers = [(name, _reader(kind)) for name, kind in self._batches.columns()]
        return [
            {
                name: None if text is None else read(text)
                for (name, read), text in zip(readers, row, strict=True)
            }
            for row in self._batches.texts(sys.maxsize)
        ]

    def __len__(self) -> int:
        return len(self._batches)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._batches.stream(requested_schema)

    def __repr__(self) -> str:
        header, *rows = self._shown()
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        aligners = [
            str.rjust if kind.startswith(tuple(NUMBERS)) else str.ljust
            for _, kind in self._batches.columns()
        ]
        lines = [
            "  ".join(
                align(cell, width)
                for align, cell, width in zip(aligners, row, widths, strict=True)
            ).rstrip()
            for row in [header, ["─" * width for width in widths], *rows]
        ]
        return "\n".join(lines + self._footer())

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return (
                f"<tr>{''.join(f'<{tag}>{html.escape(c)}</{tag}>' for c in cells)}</tr>"
            )

        header, *rows = self._shown()
        body = "".join(line("td", row) for row in rows)
        table = (
            f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
        )
        return table + "".join(f"<p>{text}</p>" for text in self._footer())

    def _shown(self) -> list[list[str]]:
        rows = self._batches.texts(SHOWN_ROWS)
        return [[_visible(cell or "") for cell in row] for row in [self.columns, *rows]]

    def _footer(self) -> list[str]:
        return [f"… of {len(self):,} rows"] if len(self) > SHOWN_ROWS else []


def _reader(kind: str) -> Callable[[str], object]:
    return next(
        (read for start, read in READERS.items() if kind.startswith(start)), str
    )


def _visible(text: str) -> str:
    short = text if len(text) <= WIDEST_CELL else text[: WIDEST_CELL - 1] + "…"
    return short if short.isprintable() else repr(short)[1:-1]
