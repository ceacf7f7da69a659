"""The two failures that are expected, and so are shown without a traceback, and words for them."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user can mend. The message says what and how."""


class Undefined(ArithmeticError):
    """A quantity has no value on these rows. The message is the reason shown in its place."""


def nearest_hint(name: str, known: Iterable[str]) -> str:
    """Suggest the closest known name, or nothing if none is close."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listing(items: Sequence[str], most: int = 12) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
