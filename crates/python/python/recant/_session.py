"""Queries, and sessions that keep views up to date."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Self

from recant import _native
from recant._errors import RowWarning, UsageError
from recant._rows import ArrowStream, Rows, batches, batches_or_path
from recant._table import Table

MOST_WORKERS = 1024


def sql(
    query: str,
    /,
    *,
    workers: int | None = None,
    timezone: str | None = None,
    **tables: ArrowStream,
) -> Table:
    """Runs a query, or a script that ends in one, and returns its result.

    A table is a file's name in single quotes, or a data frame that is passed by its name:
    `sql("SELECT count(*) FROM orders", orders=frame)`. `workers` is the number of
    threads, by default one for each core. `timezone` is that of all timestamps.
    """
    if any(isinstance(rows, list | tuple) for rows in tables.values()):
        raise UsageError("a list has no types; pass a data frame, or use a Session")
    frames = [(name, batches(rows)) for name, rows in tables.items()]
    result, notes = _native.query(query, frames, _count(workers), timezone)
    _warn(notes)
    return Table(result)


@dataclass(frozen=True)
class Change:
    table: str
    rows: _native.Batches | Path
    retracts: bool = False
    replaces: bool = False


class View:
    """A query whose result follows each commit."""

    def __init__(self, core: _native.Local | _native.Remote, number: int) -> None:
        self._core, self._number = core, number

    def result(self) -> Table:
        """The rows as of the last commit, in the query's order, or else sorted."""
        return Table(self._core.result(self._number))

    def changes(self) -> Table:
        """What has changed since the last call, beginning with the rows that it first had.

        Each row begins with the `epoch` of its commit, and its `diff`: how many copies
        came, or went if that is negative. Within an epoch, those that went come first.
        """
        return Table(self._core.changes(self._number))

    def close(self) -> None:
        """Stops following the commits."""
        self._core.drop_view(self._number)


class BaseSession:
    """What sessions do alike, here and in a service."""

    def __init__(self, core: _native.Local | _native.Remote) -> None:
        self._core = core
        self._changes: list[Change] = []

    def execute(self, script: str) -> None:
        """Makes tables and views. A script that the session has had before does nothing."""
        self._core.execute(script)

    def insert(self, table: str, rows: Rows) -> None:
        """Adds rows at the next commit. A row replaces the one that has its primary key.

        They are a table of pandas, Polars, pyarrow or DuckDB, a list of dicts, or the
        path of a file. Columns are found by their names.
        """
        self._changes.append(Change(table, batches_or_path(rows)))

    def retract(self, table: str, rows: Rows) -> None:
        """Takes rows back at the next commit. With a primary key, only that is needed."""
        self._changes.append(Change(table, batches_or_path(rows), retracts=True))

    def replace(self, table: str, rows: Rows) -> None:
        """Gives a table just these rows at the next commit. Only the differences count."""
        self._changes.append(Change(table, batches_or_path(rows), replaces=True))

    def commit(self) -> int:
        """Applies all the changes since the last commit, or none, and returns its epoch.

        A bad row raises `DataError`, and the changes are dropped. Late rows are left out,
        with a `RowWarning`.
        """
        changes, self._changes = self._changes, []
        epoch, notes = self._core.commit(changes)
        _warn(notes)
        return epoch

    def rollback(self) -> None:
        """Drops the changes since the last commit."""
        self._changes = []

    def close(self) -> None:
        """Ends the session and its views. Changes that are not committed are dropped."""
        changes, self._changes = self._changes, []
        self._core.close()
        _warn(["the session had changes that were never committed"] if changes else [])

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        """Commits what is left, unless the block has raised."""
        try:
            if self._changes and error is None:
                self.commit()
        finally:
            self.rollback()
            self.close()


class Session(BaseSession):
    """Tables and views in this process.

    `workers` is the number of threads, by default one for each core. With a folder as its
    `state`, each commit is on the disk when it returns, and a later session goes on with
    the same tables. `timezone` is that of all timestamps, by default UTC.
    """

    def __init__(
        self,
        workers: int | None = None,
        state: str | os.PathLike[str] | None = None,
        timezone: str | None = None,
    ) -> None:
        folder = None if state is None else Path(state).absolute()
        super().__init__(_native.Local(_count(workers), folder, timezone))

    def view(self, query: str) -> View:
        """Follows a query, or the view that has this name. It begins with the rows so far."""
        text = f'SELECT * FROM "{query}"' if query.isidentifier() else query
        return View(self._core, self._core.view(text))


def _count(workers: int | None) -> int:
    if workers is None:
        return _native.cores()
    if not 1 <= workers <= MOST_WORKERS:
        raise UsageError(f"workers is {workers}, and must be from 1 to {MOST_WORKERS}")
    return workers


def _warn(notes: list[str]) -> None:
    for note in dict.fromkeys(notes):
        warnings.warn(note, RowWarning, stacklevel=3)
