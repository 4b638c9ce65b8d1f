"""Types of command-line arguments."""

from argparse import ArgumentTypeError
from collections.abc import Callable


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def some_of(known: list[str]) -> Callable[[str], list[str]]:
    """A list of names, separated by commas."""

    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        for name in names:
            if name not in known:
                raise ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return names

    return parse
