"""Pinned archives from package registries, each downloaded by its registry's own client."""

import hashlib
import os
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .toolchain import TARGET


@dataclass(frozen=True)
class Pinned(ABC):
    registry: ClassVar[str]
    package: str
    version: str
    sha256: str

    def fetch(self) -> Path:
        """The root of the unpacked archive, which is downloaded only once."""
        sources = TARGET / "sources" / self.registry
        root = sources / f"{self.package}-{self.version}-{self.sha256[:8]}"
        if not root.is_dir():
            print(f"Downloading {self.package} {self.version}", file=sys.stderr)
            sources.mkdir(parents=True, exist_ok=True)
            # An interrupted download must not leave a root behind.
            with tempfile.TemporaryDirectory(dir=sources) as scratch:
                self.unpack(Path(scratch)).rename(root)
        return root

    def unpack(self, scratch: Path) -> Path:
        archive = self.download(scratch)
        actual = hashlib.sha256(archive.read_bytes()).hexdigest()
        if actual != self.sha256:
            raise SystemExit(f"{archive} has the checksum {actual}, not the pinned {self.sha256}")
        tree = scratch / "tree"
        tree.mkdir()
        subprocess.run(["tar", "-xf", archive, "--strip-components=1"], cwd=tree, check=True)
        return tree

    @abstractmethod
    def download(self, scratch: Path) -> Path: ...


class Crate(Pinned):
    registry = "crates"

    def download(self, scratch: Path) -> Path:
        # This gets one crate without its dependencies. In a workspace it would resolve them all.
        ask = ["cargo", "info", "--quiet", f"{self.package}@{self.version}"]
        subprocess.run(ask, cwd="/", stdout=subprocess.DEVNULL, check=True)
        home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        return min(home.glob(f"registry/cache/*/{self.package}-{self.version}.crate"))


class NpmPackage(Pinned):
    registry = "npm"

    def download(self, scratch: Path) -> Path:
        pack = ["npm", "pack", "--loglevel=error", f"{self.package}@{self.version}"]
        subprocess.run(pack, cwd=scratch, stdout=subprocess.DEVNULL, check=True)
        [archive] = scratch.glob("*.tgz")
        return archive
