"""What the package raises, and what it warns of."""


class Error(Exception):
    """The base of all its exceptions."""


class UsageError(Error):
    """A mistake in a query or an argument. The message shows the place."""


class DataError(Error):
    """Rows that cannot be taken. No part of their commit has been applied.

    `table` is the table or the file, and `row` the number of the row from 1 among those
    of its call, or its line. Both are None for a row that a query has made.
    """

    def __init__(
        self, message: str, table: str | None = None, row: int | None = None
    ) -> None:
        super().__init__(message)
        self.table, self.row = table, row


class StateError(Error):
    """A state or a saved summary that cannot be read or written."""


class ServiceError(Error):
    """A call that the service refused or never answered. `code` is gRPC's name for why."""

    def __init__(self, message: str, code: str = "Unknown") -> None:
        super().__init__(message)
        self.code = code


class RowWarning(UserWarning):
    """Rows that were late, or a doubt about how some were read."""
