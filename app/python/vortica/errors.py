"""What can go wrong in a scene, and with the names that it is asked for."""

import difflib
from collections.abc import Collection

_MOST_LISTED = 20


class _Located(Exception):
    def __init__(self, message: str, file: str, line: int, column: int, *more: int) -> None:
        super().__init__(message, file, line, column, *more)
        self.message = message
        self.file = file
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return self.message


class SceneError(_Located):
    """A scene does not compile. The message has every mistake, and `file`, `line` and `column` place the first."""

    __module__ = "vortica"


class Fault(_Located):
    """A running scene failed a check, at that `file`, `line` and `column`, in that `frame`."""

    __module__ = "vortica"

    def __init__(self, message: str, file: str, line: int, column: int, frame: int) -> None:
        super().__init__(message, file, line, column, frame)
        self.frame = frame


class NoSuchScene(FileNotFoundError, KeyError):
    """It may have been meant as a file or as a name in the gallery."""


def unknown(what: str, name: object, known: Collection[str], owner: str = "the scene") -> KeyError:
    """The error for a name that is not among those known."""
    by_folded = {other.casefold(): other for other in known}
    if close := difflib.get_close_matches(str(name).casefold(), by_folded, n=1):
        hint = f"did you mean `{by_folded[close[0]]}`?"
    else:
        listed = [*list(known)[:_MOST_LISTED], *(["and more"] if len(known) > _MOST_LISTED else [])]
        hint = f"{owner} has {', '.join(listed) or 'none'}"
    return KeyError(f"no {what} is called `{name}`; {hint}")


def require(what: str, name: str, known: Collection[str]) -> str:
    """Gives the name, if it is known."""
    if name not in known:
        raise unknown(what, name, known)
    return name
