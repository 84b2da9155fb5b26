"""The `recant` command, which the package installs."""

import signal
import sys

from recant import _native


def main() -> int:
    """Runs it on this process's arguments, and returns its exit code."""
    # Python's own handler would only set a flag that nothing looks at.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["recant", *sys.argv[1:]], _native.__file__)
