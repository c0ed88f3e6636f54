"""The cell magic `%%vortica`."""

import argparse
import shlex
from typing import Any, NoReturn


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from IPython.core.error import UsageError

        raise UsageError(f"{message}\n{self.format_usage()}")


def _assignment(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def load_ipython_extension(shell: Any) -> None:
    """Adds `%%vortica`. Importing the package in a notebook does so too."""

    def vortica(line: str, cell: str) -> object:
        """%%vortica [NAME] [--backend B] [--seed N] [--set NAME=VALUE] [--load FIELD=FILE]

        Compiles the cell as a scene and starts it. The simulation is then the variable NAME, or else `sim`.
        """
        from .errors import Fault, SceneError
        from .simulation import compile

        parser = _Parser(prog="%%vortica", add_help=False)
        parser.add_argument("name", nargs="?", default="sim")
        parser.add_argument("--backend", default="auto")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--set", type=_assignment, action="append", default=[])
        parser.add_argument("--load", type=_assignment, action="append", default=[])
        given = parser.parse_args(shlex.split(line))
        if not given.name.isidentifier():
            parser.error(f"{given.name!r} cannot name a variable")
        options: dict[str, Any] = {"set": dict(given.set), "load": dict(given.load)}
        try:
            simulation = compile(cell, path=f"{given.name}.vort", backend=given.backend, seed=given.seed, **options)
        except (SceneError, Fault) as mistake:
            raise mistake.with_traceback(None) from None
        shell.user_ns[given.name] = simulation
        return simulation

    shell.register_magic_function(vortica, "cell")
