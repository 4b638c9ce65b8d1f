"""Builds a real OpenMP program with and without the plugin, and times the compiler."""

import os
import re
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
WORKSHARING = re.compile(r"^\s*#\s*pragma omp (parallel )?for\b.*", re.M)
PLAIN_STATIC = re.compile(r"schedule\s*\(\s*static\s*\)")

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


def with_runtime_schedule(source: str) -> str:
    """Makes the loops whose schedule the plugin may choose obey OMP_SCHEDULE."""

    def change(pragma: re.Match[str]) -> str:
        text = PLAIN_STATIC.sub("", pragma[0])
        return text if re.search(r"\bschedule\s*\(", text) else f"{text} schedule(runtime)"

    return WORKSHARING.sub(change, source)


def build_for_omp_schedule(recipe: Recipe, program: Path) -> Path:
    """From preprocessed sources, since most of the loops are in headers."""
    sources = []
    for index, file in enumerate(recipe.files):
        command = [*clang(recipe, None), "-E", file]
        text = subprocess.check_output(command, cwd=recipe.fetch(), encoding="latin-1")
        source = program.with_name(f"{program.name}-{index}.ii")
        source.write_text(with_runtime_schedule(text), encoding="latin-1")
        sources.append(str(source))
    command = [*clang(recipe, None), *sources, *recipe.link_flags, "-o", str(program)]
    subprocess.run(command, cwd=recipe.fetch(), check=True)
    return program


def time_compiler(recipe: Recipe, settings: Settings, file: str, repeats: int) -> CompileTime:
    """Apart from `build`, since asking for remarks makes clang do more."""

    def job(side: Settings) -> Job:
        return Job([*clang(recipe, side), "-c", file, "-o", os.devnull], recipe.fetch(), side or {})

    def median_cpu(side: Settings) -> float:
        return statistics.median(job(side).run().cpu for _ in range(repeats))

    # Side by side, the two meet the same load.
    with ThreadPoolExecutor() as pool:
        return CompileTime(*pool.map(median_cpu, [None, settings]))
