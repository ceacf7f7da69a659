"""Users' text on a terminal."""

import sys


def printable(text: str) -> str:
    """With no terminal escape left active, and nothing that the terminal cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    spelled = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    return spelled.encode(encoding, "backslashreplace").decode(encoding)


def tell(text: str) -> None:
    """On standard error, so that a command's result can be piped."""
    print(printable(text), file=sys.stderr, flush=True)
