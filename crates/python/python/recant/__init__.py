"""SQL views that stay exact under corrections, and change only where the rows do.

`sql` runs one query. A `Session` keeps views up to date as its tables change, and
`connect` gives the same on a running service.
"""

from pkgutil import extend_path

from recant._errors import (
    DataError,
    Error,
    RowWarning,
    ServiceError,
    StateError,
    UsageError,
)
from recant._native import VERSION as __version__
from recant._remote import RemoteSession, RemoteView, connect
from recant._session import Session, View, sql
from recant._summaries import (
    DDSketch,
    ExactQuantiles,
    ExactSum,
    HdrHistogram,
    HyperLogLog,
)
from recant._table import Table

# The modules that protoc makes of the service's schema are under `recant` too.
__path__ = extend_path(__path__, __name__)

__all__ = [
    "DDSketch",
    "DataError",
    "Error",
    "ExactQuantiles",
    "ExactSum",
    "HdrHistogram",
    "HyperLogLog",
    "RemoteSession",
    "RemoteView",
    "RowWarning",
    "ServiceError",
    "Session",
    "StateError",
    "Table",
    "UsageError",
    "View",
    "__version__",
    "connect",
    "sql",
]
