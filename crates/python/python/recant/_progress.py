"""One line on standard error, for a call that takes long."""

import sys

QUIET_SECONDS = 1.5


class Line:
    """It shows only in a terminal or a notebook."""

    def __init__(self) -> None:
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._is_seen = is_terminal or "ipykernel" in sys.modules
        self._text = ""

    def show(self, rows: int, seconds: float) -> None:
        if self._is_seen and seconds >= QUIET_SECONDS:
            counted = f"{rows:,} rows, " if rows else ""
            self._write(f"recant: {counted}{seconds:.0f} s")

    def clear(self) -> None:
        self._write("")

    def _write(self, text: str) -> None:
        if text != self._text:
            padded = text.ljust(len(self._text))
            print(f"\r{padded}\r", end="", file=sys.stderr, flush=True)
            self._text = text
