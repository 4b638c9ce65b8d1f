"""Pinned source archives from PyPI, and programs made of one and a driver of our own."""

import os
import subprocess
import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from .archives import Pinned


class Archive(Pinned):
    registry = "pypi"

    def download(self, scratch: Path) -> Path:
        # pip takes a hash only from a file, and checks it before it runs the package's code.
        requirements = scratch / "requirements.txt"
        requirements.write_text(f"{self.package}=={self.version} --hash=sha256:{self.sha256}\n")
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        download += ["--no-binary", self.package, "--requirement", requirements.name]
        # pip may run the package's CMake, which since version 4 refuses older projects.
        variables = {**os.environ, "CMAKE_POLICY_VERSION_MINIMUM": "3.5"}
        subprocess.run(download, cwd=scratch, env=variables, check=True)
        [archive] = scratch.glob("*.tar.gz")
        return archive


@dataclass(frozen=True)
class Recipe(Archive):
    # The source of `main`, which the manifest gives relative to itself.
    driver: Path
    # Paths in `sources` and `flags` are relative to the archive's root.
    sources: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    link_flags: list[str] = field(default_factory=list)
    # The program's arguments for each named input.
    inputs: dict[str, str] = field(default_factory=dict)

    @property
    def files(self) -> list[str]:
        return [str(self.driver), *self.sources]


def read_recipes(manifest: Path) -> dict[str, Recipe]:
    return {
        name: Recipe(**entry | {"driver": manifest.resolve().parent / entry["driver"]})
        for name, entry in tomllib.loads(manifest.read_text()).items()
    }
