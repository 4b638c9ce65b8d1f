"""GCC's test suites, from Debian's gcc-12-source, unpacked once under the build folder."""

import functools
import subprocess
import tempfile
from pathlib import Path

from .toolchain import TARGET

ARCHIVE = Path("/usr/src/gcc-12/gcc-12.2.0-dfsg.tar.xz")
FOLDERS = [
    "gcc/testsuite/gcc.c-torture/execute",
    "gcc/testsuite/g++.dg",
    "gcc/testsuite/g++.old-deja",
    "libstdc++-v3/testsuite",
    "libgomp/testsuite",
]


@functools.cache
def gcc_sources() -> Path:
    """The root of GCC's tree, which holds only FOLDERS. Call it before starting threads."""
    root = TARGET / "gcc"
    if not root.exists():
        TARGET.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=TARGET) as scratch:
            members = [f"gcc-12.2.0/{folder}" for folder in FOLDERS]
            subprocess.run(["tar", "-xf", ARCHIVE, "-C", scratch, *members], check=True)
            (Path(scratch) / "gcc-12.2.0").rename(root)
    return root
