"""The kernels in `lab/`, and their splits."""

import csv
import subprocess
import zlib
from dataclasses import dataclass
from pathlib import Path

from ctest.support.toolchain import REPOSITORY, llvm_tool

LAB = REPOSITORY / "lab"
HARNESS = LAB / "build"
SOURCE_FOLDERS = ["openmp/kernels", "openmp/targets", "build/generated"]


@dataclass(frozen=True)
class Kernel:
    name: str
    split: str

    @property
    def source(self) -> Path:
        paths = (LAB / folder / f"{self.name}.c" for folder in SOURCE_FOLDERS)
        return next(path for path in paths if path.exists())

    @property
    def is_for_validation(self) -> bool:
        return self.split == "train" and zlib.crc32(self.name.encode()) % 5 == 0


def build_catalog() -> dict[str, Kernel]:
    """Builds the harness too."""
    make = ["make", "-s", "-C", str(LAB), f"CC={llvm_tool('clang')}", "openmp"]
    subprocess.run(make, check=True)
    rows = csv.DictReader(subprocess.check_output(HARNESS / "openmp-list", text=True).splitlines())
    return {row["kernel"]: Kernel(row["kernel"], row["split"]) for row in rows}
