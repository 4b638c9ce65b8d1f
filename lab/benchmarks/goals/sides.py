"""The ways to build a program that are compared."""

import os
import re
from argparse import ArgumentTypeError
from dataclasses import dataclass, field, replace

BASE = "Oz"
# A second copy of BASE, timed as if it were another build.
TWIN = "Oz again"


@dataclass(frozen=True)
class Side:
    name: str
    level: str = "z"
    has_profile: bool = False
    is_gcc: bool = False
    # AUSPEX_* variables. Stock has none.
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def rival(self) -> str | None:
        """The stock build whose run time and compile time this one has to match."""
        if not self.settings:
            return None
        return "O2" if self.settings["AUSPEX_GOAL"] == "balanced" else BASE

    def under(self, effort: str | None) -> "Side":
        """With the caller's settings, which give way to its own."""
        if not self.settings:
            return self
        given = {name: value for name, value in os.environ.items() if name.startswith("AUSPEX_")}
        given |= {"AUSPEX_EFFORT": effort} if effort else {}
        # Compilers run in other folders.
        settings = {
            name: os.path.abspath(value) if is_path(name, value) else value
            for name, value in (given | self.settings).items()
        }
        return replace(self, settings=settings)


def is_path(name: str, value: str) -> bool:
    return name in ["AUSPEX_MODELS", "AUSPEX_LOG"] and bool(value) or os.path.isfile(value)


SIDES = {
    side.name: side
    for side in [
        *(Side(f"O{level}", level) for level in "zs2"),
        *(Side(f"O{level}-pgo", level, has_profile=True) for level in "z2"),
        *(Side(f"gcc-O{level}", level, is_gcc=True) for level in "s2"),
        *(Side(goal, settings={"AUSPEX_GOAL": goal}) for goal in ["smallest", "small", "balanced"]),
        *(
            Side(f"{goal}-pgo", has_profile=True, settings={"AUSPEX_GOAL": goal})
            for goal in ["small", "balanced"]
        ),
    ]
}
STOCK = [name for name, side in SIDES.items() if not side.settings]


def variant(text: str) -> Side:
    """From `BUILD:NAME=VALUE,...`, where a value may have commas."""
    name, _, assignments = text.partition(":")
    if name not in SIDES or name in STOCK:
        raise ArgumentTypeError(f"'{name}' is not one of Auspex's builds")
    settings = dict(SIDES[name].settings)
    for assignment in re.split(r",(?=[\w-]+=)", assignments):
        variable, equals, value = assignment.partition("=")
        if not equals:
            raise ArgumentTypeError(f"'{assignment}' is not NAME=VALUE")
        settings["AUSPEX_" + variable.upper().replace("-", "_").removeprefix("AUSPEX_")] = value
    return replace(SIDES[name], name=text, settings=settings)


def with_rivals(sides: list[Side]) -> list[Side]:
    needed = {BASE, *(side.rival for side in sides), *(side.name for side in sides)}
    return [SIDES[name] for name in STOCK if name in needed] + [it for it in sides if it.settings]
