"""Builds the kernels once for each clause of the exhaustive search, and with the plugin."""

import functools
import hashlib
import os
import re
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ctest.support.toolchain import AUSPEX, PLUGIN, TARGET, llvm_tool

from .kernels import Kernel

SERIAL, DEFAULT = "serial", "default"
# Its distance from the default is noise alone.
CONTROL = "default, timed again"
# Compiled in, because schedule(runtime) sends even a static loop through the dispatcher.
SCHEDULES = [
    *(f"{kind},{chunk}" for kind in ["static", "dynamic"] for chunk in [1, 16, 256]),
    "guided,1",
    "guided,16",
]
# What a user can get from libomp alone. Only a loop with schedule(runtime) obeys the variable, and
# the variants share a process, so each has its kind compiled in, which libomp runs in the same way.
RIVALS = {f"OMP_SCHEDULE={kind}": kind for kind in ["auto", "guided"]}
PLUGIN_BUILDS = ["threshold", "auspex", "auspex-generic"]
CACHE = TARGET / "openmp-variants"
# Aligned, so that a function that two builds share lies alike in both.
FLAGS = ["-O2", "-fopenmp", "-falign-functions=64", "-shared", "-fPIC"]
REMARK = re.compile(r"^(\w+)\.c:\d+:\d+: remark: .*\[-Rpass(-missed)?=auspex[\w-]*\]$", re.M)


@dataclass(frozen=True)
class Variant:
    name: str
    threads: int
    library: Path


@dataclass(frozen=True)
class PluginBuild:
    variant: Variant
    # Names of kernels. One with several regions can be in both.
    changed: set[str]
    left_alone: set[str]


def cores() -> int:
    return len(os.sched_getaffinity(0))


def joined_source(kernels: Sequence[Kernel]) -> str:
    """One file compiles far faster than many. Remarks still name each kernel's own."""
    return "".join(f'#line 1 "{kernel.name}.c"\n{kernel.source.read_text()}' for kernel in kernels)


def with_schedule(source: str, schedule: str) -> str:
    if schedule == DEFAULT:
        return source
    if schedule == SERIAL:
        # `omp atomic` stays, as it must in any copy that a compiler makes.
        return re.sub(r"^#pragma omp (parallel|for)\b.*", "", source, flags=re.M)
    return re.sub(
        r"^#pragma omp (parallel )?for\b", rf"\g<0> schedule({schedule})", source, flags=re.M
    )


def compile_library(
    source: str, library: Path, flags: Sequence[str] = (), settings: dict[str, str] | None = None
) -> str:
    """Returns the compiler's diagnostics."""
    command = [llvm_tool("clang"), *FLAGS, *flags, "-x", "c", "-", "-o", str(library), "-lm"]
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("AUSPEX_")}
    result = subprocess.run(
        command, input=source, env=inherited | (settings or {}), capture_output=True, text=True
    )
    if result.returncode != 0:
        raise SystemExit(f"cannot build {library.name}:\n{result.stderr}")
    return result.stderr


@functools.cache
def clang_version() -> str:
    return subprocess.check_output([llvm_tool("clang"), "--version"], text=True)


def stock_library(source: str, schedule: str) -> Path:
    text = with_schedule(source, schedule)
    key = hashlib.sha256(repr((clang_version(), FLAGS, text)).encode()).hexdigest()
    library = CACHE / f"{key[:24]}.so"
    if not library.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = library.with_suffix(f".{os.getpid()}")
        compile_library(text, unfinished)
        unfinished.rename(library)
    return library


def stock_variants(source: str) -> list[Variant]:
    """The serial copy and the default come first. A smaller team's name ends in its size."""
    schedules = [SERIAL, DEFAULT, *SCHEDULES]
    with ThreadPoolExecutor(cores()) as pool:
        serial, *parallel = pool.map(functools.partial(stock_library, source), schedules)
    smaller_teams = [1 << power for power in range((cores() - 1).bit_length())]
    return [Variant(SERIAL, 1, serial)] + [
        Variant(schedule if threads == cores() else f"{schedule} on {threads}", threads, library)
        for threads in [cores(), *smaller_teams]
        for schedule, library in zip(schedules[1:], parallel, strict=True)
    ]


def rival_variants(source: str) -> list[Variant]:
    return [Variant(name, cores(), stock_library(source, kind)) for name, kind in RIVALS.items()]


def plugin_builds(source: str, models: Path | None, scratch: Path) -> list[PluginBuild]:
    machine = scratch / "machine.json"
    subprocess.run([AUSPEX, "machine", "-o", machine], check=True, stdout=subprocess.DEVNULL)
    shared = {"AUSPEX_REASSOCIATE": "1"} | ({"AUSPEX_MODELS": str(models)} if models else {})
    settings = {
        "threshold": {"AUSPEX_MACHINE": str(machine), "AUSPEX_DECIDER": "stock"},
        "auspex": {"AUSPEX_MACHINE": str(machine)},
        "auspex-generic": {},
    }
    flags = [f"-fpass-plugin={PLUGIN}", "-Rpass=auspex", "-Rpass-missed=auspex"]

    def build(name: str) -> PluginBuild:
        library = scratch / f"{name}.so"
        remarks = REMARK.findall(compile_library(source, library, flags, shared | settings[name]))
        return PluginBuild(
            Variant(name, cores(), library),
            changed={kernel for kernel, missed in remarks if not missed},
            left_alone={kernel for kernel, missed in remarks if missed},
        )

    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(build, PLUGIN_BUILDS))
