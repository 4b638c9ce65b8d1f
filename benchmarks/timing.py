"""Times clang with and without the plugin."""

import functools
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
TARGET = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target")
PLUGIN = TARGET / "release/libauspex.so"


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    mib: float


@functools.cache
def clang() -> Path:
    ask = ["bash", "-c", "source scripts/common.sh && llvm_bin"]
    return Path(subprocess.check_output(ask, cwd=REPOSITORY, text=True).strip()) / "clang"


def compile_once(arguments: list[str], folder: Path) -> Cost:
    command = [str(clang()), "-w", "-c", "-o", os.devnull, *arguments]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder) as process:
        # Unlike getrusage, this gives the peak memory of one child.
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    wall = time.perf_counter() - start
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def total(repeats_by_file: list[list[Cost]]) -> Cost:
    """Of the files' medians, the sum of the times and the peak of the memory."""
    return Cost(
        cpu=sum(statistics.median(cost.cpu for cost in costs) for costs in repeats_by_file),
        wall=sum(statistics.median(cost.wall for cost in costs) for costs in repeats_by_file),
        mib=max(statistics.median(cost.mib for cost in costs) for costs in repeats_by_file),
    )


def compare(commands: list[list[str]], folder: Path, repeats: int) -> tuple[Cost, Cost]:
    """The cost of `commands` with stock clang, and with the plugin.

    The two take turns, and swap who goes first, so that load and warm caches favour neither.
    """
    stock: list[list[Cost]] = [[] for _ in commands]
    auspex: list[list[Cost]] = [[] for _ in commands]
    sides = [(stock, []), (auspex, [f"-fpass-plugin={PLUGIN}"])]
    for repeat in range(repeats):
        for index, command in enumerate(commands):
            for costs, flags in reversed(sides) if (repeat + index) % 2 else sides:
                costs[index].append(compile_once(command + flags, folder))
    return total(stock), total(auspex)
