"""A line on standard error that tells how far a long call has come."""

import sys
import time
from datetime import timedelta

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 0.2


class Progress:
    def __init__(self, total: int, things: str, is_wanted: bool | None) -> None:
        """Unless it is told, it shows on a terminal and in a notebook, once the call has taken a while."""
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._is_shown = is_watched if is_wanted is None else is_wanted
        self._total, self._things, self._began, self._width = total, things, time.monotonic(), 0
        self._next = self._began + (0 if is_wanted else _QUIET_SECONDS)

    def close(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)

    def show(self, done: int) -> None:
        now = time.monotonic()
        if not self._is_shown or now < self._next or done == 0:
            return
        seconds_left = min((now - self._began) * (self._total - done) / done, timedelta.max.days)
        line = f"{done}/{self._total} {self._things}, {timedelta(seconds=round(seconds_left))} left"
        self._next, self._width = now + _SECONDS_BETWEEN_LINES, max(self._width, len(line))
        print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
