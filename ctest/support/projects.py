"""The sources and flags of the projects that the standard corpus pins."""

import functools
import subprocess
import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from .toolchain import AUSPEX, REPOSITORY, TARGET


@dataclass(frozen=True)
class Project:
    language: str
    root: Path
    flags: list[str]
    # Relative to the root.
    files: list[str]


@functools.cache
def recipes() -> dict[str, dict[str, Any]]:
    files = sorted((REPOSITORY / "training/corpus/standard").glob("*.toml"))
    parts = [tomllib.loads(file.read_text()) for file in files]
    return {recipe["name"]: recipe for part in parts for recipe in part.get("project", [])}


def test_projects() -> list[str]:
    """Those in C and C++ that are built for the host."""
    return [
        name
        for name, recipe in recipes().items()
        if recipe.get("split") == "test"
        and recipe["language"] != "Rust"
        and not recipe.get("firmware")
    ]


def fetch(name: str) -> Project:
    recipe = recipes()[name]
    download = [str(AUSPEX), "source", name, "-o", str(TARGET / "sources")]
    root = Path(subprocess.check_output(download, text=True).strip())
    flags = [
        *(["-Copt-level=z"] if recipe["language"] == "Rust" else ["-Oz", "-DNDEBUG"]),
        *(f"-I{folder}" for folder in recipe.get("includes", [])),
        *(f"-D{define}" for define in recipe.get("defines", [])),
        *recipe.get("flags", []),
    ]
    files = {str(path.relative_to(root)) for glob in recipe["sources"] for path in root.glob(glob)}
    excluded = recipe.get("exclude", [])
    kept = [file for file in files if not any(fnmatchcase(file, glob) for glob in excluded)]
    return Project(recipe["language"], root, flags, sorted(kept))
