"""The programs that the TOML files of this folder describe."""

import functools
import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ctest.support.projects import fetch, recipes

FOLDER = Path(__file__).resolve().parent
DRIVERS = FOLDER / "drivers"

Arguments = tuple[str, ...]


@dataclass(frozen=True)
class Program:
    name: str
    # The corpus's recipe that pins the archive, and gives the split and the language.
    project: str
    kind: str
    split: str
    language: str
    # Globs under the project's root. They replace the recipe's.
    sources: tuple[str, ...]
    exclude: tuple[str, ...]
    # These three follow the recipe's.
    includes: tuple[str, ...]
    defines: tuple[str, ...]
    flags: tuple[str, ...]
    libraries: tuple[str, ...]
    # Under `DRIVERS`.
    drivers: tuple[str, ...]
    runs: tuple[Arguments, ...]
    # A longer run on another input, or empty.
    timed: Arguments
    # The exit statuses of a run that went well.
    statuses: tuple[int, ...]

    @functools.cached_property
    def root(self) -> Path:
        """Downloads the project if need be."""
        return fetch(self.project).root

    def files(self) -> list[str]:
        """Relative to the root."""
        paths = {path for glob in self.sources for path in self.root.glob(glob)}
        files = sorted(str(path.relative_to(self.root)) for path in paths)
        return [file for file in files if not any(fnmatchcase(file, g) for g in self.exclude)]


def program(entry: dict[str, Any]) -> Program:
    recipe = recipes()[entry["project"]]
    chooser = entry if "sources" in entry else recipe | entry

    def joined(key: str) -> tuple[str, ...]:
        return (*recipe.get(key, []), *entry.get(key, []))

    fields: dict[str, Any] = entry | {
        "split": recipe.get("split", "test"),
        "language": recipe["language"],
        "sources": tuple(chooser["sources"]),
        "exclude": tuple(chooser.get("exclude", [])),
        "includes": joined("includes"),
        "defines": joined("defines"),
        "flags": tuple(flag for flag in joined("flags") if not flag.startswith("-O")),
        "libraries": tuple(entry.get("libraries", [])),
        "drivers": tuple(entry.get("drivers", [])),
        "runs": tuple(tuple(arguments) for arguments in entry["runs"]),
        "timed": tuple(entry.get("timed", [])),
        "statuses": tuple(entry.get("statuses", [0])),
    }
    return Program(**fields)


@functools.cache
def programs() -> dict[str, Program]:
    parts = [tomllib.loads(file.read_text()) for file in sorted(FOLDER.glob("*.toml"))]
    return {entry["name"]: program(entry) for part in parts for entry in part["program"]}
