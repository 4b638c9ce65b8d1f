"""Where the build and LLVM's tools are."""

import functools
import os
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
TARGET = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target")
AUSPEX = Path(os.environ.get("AUSPEX") or TARGET / "release/auspex").absolute()
PLUGIN = Path(os.environ.get("PLUGIN") or TARGET / "release/libauspex.so").absolute()
EFFORTS = ["predict", "verify", "search"]


@functools.cache
def llvm_bin() -> Path:
    ask = ["bash", "-c", "source cli/packaging/common.sh && llvm_bin"]
    return Path(subprocess.check_output(ask, cwd=REPOSITORY, text=True).strip())


def llvm_tool(name: str) -> str:
    return str(llvm_bin() / name)
