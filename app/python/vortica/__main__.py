"""The `vortica` command."""

import os
import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would only note Ctrl-C, for when the command is over.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # As the program's own `main` does: without it, Wayland's library complains on a machine with no desktop.
    if sys.platform == "linux":
        os.environ.setdefault("XDG_RUNTIME_DIR", "/nonexistent")
    return _native.main(["vortica", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
