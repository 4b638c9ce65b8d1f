"""Builds a real OpenMP program with and without the plugin, and times the compiler."""

import os
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ctest.support.pypi import Recipe
from ctest.support.toolchain import PLUGIN, llvm_tool

from .timing import Job

FLAGS = ["-O2", "-fopenmp", "-DNDEBUG", "-w"]
CHANGED, LEFT_ALONE = "-Rpass=auspex", "-Rpass-missed=auspex"

# The plugin's environment variables, or None for stock clang.
Settings = dict[str, str] | None


@dataclass(frozen=True)
class Build:
    program: Path
    changed: int
    left_alone: int


@dataclass(frozen=True)
class CompileTime:
    """CPU seconds."""

    stock: float
    auspex: float

    @property
    def ratio(self) -> float:
        return self.auspex / self.stock


def clang(recipe: Recipe, settings: Settings) -> list[str]:
    plugin = [] if settings is None else [f"-fpass-plugin={PLUGIN}"]
    return [llvm_tool("clang++"), *FLAGS, *recipe.flags, *plugin]


def build(recipe: Recipe, settings: Settings, program: Path) -> Build:
    command = [*clang(recipe, settings), CHANGED, LEFT_ALONE, *recipe.files, *recipe.link_flags]
    process = subprocess.run(
        [*command, "-o", str(program)],
        cwd=recipe.fetch(),
        env=os.environ | (settings or {}),
        stderr=subprocess.PIPE,
        text=True,
    )
    if process.returncode != 0:
        raise RuntimeError(f"{program.name} does not build:\n{process.stderr}")
    return Build(program, *(process.stderr.count(f"[{flag}") for flag in [CHANGED, LEFT_ALONE]))


def time_compiler(recipe: Recipe, settings: Settings, file: str, repeats: int) -> CompileTime:
    """Apart from `build`, since asking for remarks makes clang do more."""

    def job(side: Settings) -> Job:
        return Job([*clang(recipe, side), "-c", file, "-o", os.devnull], recipe.fetch(), side or {})

    def median_cpu(side: Settings) -> float:
        return statistics.median(job(side).run().cpu for _ in range(repeats))

    # Side by side, the two meet the same load.
    with ThreadPoolExecutor() as pool:
        return CompileTime(*pool.map(median_cpu, [None, settings]))
