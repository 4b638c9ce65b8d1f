"""The compile commands of the standard corpus's test projects in C and C++."""

import subprocess
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from timing import REPOSITORY, TARGET


def test_projects() -> dict[str, dict[str, Any]]:
    manifest = tomllib.loads((REPOSITORY / "training/corpus/standard.toml").read_text())
    return {
        recipe["name"]: recipe
        for recipe in manifest["project"]
        if recipe.get("split") == "test" and recipe["language"] != "Rust"
    }


def commands_of(name: str, download_folder: Path) -> tuple[Path, list[list[str]]]:
    """The project's folder, and clang's arguments for each of its files."""
    recipe = test_projects()[name]
    download = [str(TARGET / "release/auspex"), "source", name, "-o", str(download_folder)]
    root = Path(subprocess.check_output(download, text=True).strip())
    flags = [
        "-Oz",
        "-DNDEBUG",
        *(f"-I{folder}" for folder in recipe.get("includes", [])),
        *(f"-D{define}" for define in recipe.get("defines", [])),
        *recipe.get("flags", []),
    ]
    files = {str(path.relative_to(root)) for glob in recipe["sources"] for path in root.glob(glob)}
    excluded = recipe.get("exclude", [])
    kept = [file for file in files if not any(fnmatchcase(file, glob) for glob in excluded)]
    return root, [[*flags, file] for file in sorted(kept)]
