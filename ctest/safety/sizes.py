"""The promise that `verify` and `search` never grow an object, checked with LLVM's own tools."""

import re
from pathlib import Path

from ctest.support.toolchain import llvm_tool

from .workbench import Failure, Workbench


def object_bytes(bench: Workbench, file: Path) -> int:
    """Code and data, without zeroed data."""
    if not file.read_bytes().startswith(b"\0asm"):
        text, data = bench.run([llvm_tool("llvm-size"), file]).splitlines()[1].split()[:2]
        return int(text) + int(data)
    # For WebAssembly, llvm-size would count zeroed data.
    sections = bench.run([llvm_tool("llvm-readobj"), "--sections", file])
    stored = r"(?:Type: CODE .*|Segment \{\s+Name: (?!\.bss).*)\s+Size: (\d+)"
    return sum(map(int, re.findall(stored, sections)))


def check_no_larger(bench: Workbench, file: Path, stock_bytes: int) -> None:
    if (size := object_bytes(bench, file)) > stock_bytes:
        raise Failure(f"{file.name} has {size} bytes, and stock's has {stock_bytes}")
