"""A session on a running service."""

import hashlib
import os
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from recant import _native
from recant._session import BaseSession, View
from recant._table import Table


@dataclass(frozen=True)
class Settings:
    address: str
    job: str
    authority: bytes | None
    token: Callable[[], str] | None
    patience: float


class RemoteView(View):
    """A view of a job, which also follows the commits of the job's other sessions."""

    _core: _native.Remote

    def subscribe(self) -> Iterator[Table]:
        """Gives the `changes` as they come, each once, through any break or restart."""
        while True:
            yield Table(self._core.changes(self._number, waits=True))


class RemoteSession(BaseSession):
    """The tables and views of one job. `connect` makes one.

    A commit that gets no answer is sent again, and applied once. If it raises
    `ServiceError` or is interrupted while its outcome is open, the next commit completes it.
    """

    _core: _native.Remote

    def view(self, query: str) -> RemoteView:
        """Follows the job's view that has this name, or adds a query to its views."""
        name = query
        if not query.isidentifier():
            name = f"query_{hashlib.sha256(query.encode()).hexdigest()[:16]}"
            self.execute(f"CREATE VIEW {name} AS\n{query}")
        return RemoteView(self._core, self._core.view(name))


def connect(
    address: str,
    job: str = "default",
    *,
    token: str | Callable[[], str] | None = None,
    ca: str | os.PathLike[str] | None = None,
    patience: float = 60,
    timezone: str | None = None,
) -> RemoteSession:
    """A session on the service at `host:port`, whose first script makes the `job`.

    It uses TLS unless the host is this machine or the address begins with `http://`. `ca`
    is the file of an authority that the system does not know. `token` may be a function,
    which is asked before each call. A call that fails for a passing reason is tried again
    for `patience` seconds. `timezone` is that of a new job's timestamps.
    """
    authority = None if ca is None else Path(ca).read_bytes()
    provider = (lambda: token) if isinstance(token, str) else token
    settings = Settings(address, job, authority, provider, patience)
    return RemoteSession(_native.Remote(settings, f"python-{uuid.uuid4()}", timezone))
