"""What the plugin adds to compiling files that hold nothing but parallel loops."""

import os
from pathlib import Path

from ctest.support.toolchain import PLUGIN, llvm_tool

from ..timing import STOCK, Job, compare

REPEATS = 3


def cpu_ratio(sources: list[Path], models: Path | None) -> float:
    """Over stock, for the generic machine."""
    settings = {"AUSPEX_REASSOCIATE": "1"} | ({"AUSPEX_MODELS": str(models)} if models else {})

    def jobs(*flags: str) -> list[Job]:
        command = [llvm_tool("clang"), "-O2", "-fopenmp", *flags, "-c", "-o", os.devnull]
        return [Job([*command, str(source)], Path.cwd(), settings) for source in sources]

    costs = compare({STOCK: jobs(), "auspex": jobs(f"-fpass-plugin={PLUGIN}")}, REPEATS)
    return costs["auspex"].cpu / costs[STOCK].cpu
