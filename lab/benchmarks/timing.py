"""Times commands against each other."""

import os
import statistics
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from ctest.support.toolchain import PLUGIN, llvm_tool

STOCK = "stock"


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    mib: float


@dataclass(frozen=True)
class Job:
    command: list[str]
    folder: Path
    variables: dict[str, str] = field(default_factory=dict)
    stdout: Path = Path(os.devnull)

    def run(self) -> Cost:
        environment = os.environ | self.variables
        start = time.perf_counter()
        with (
            open(os.devnull, "rb") as stdin,
            self.stdout.open("wb") as stdout,
            subprocess.Popen(
                self.command, cwd=self.folder, env=environment, stdin=stdin, stdout=stdout
            ) as process,
        ):
            # Unlike getrusage, this gives the peak memory of one child.
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        wall = time.perf_counter() - start
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, self.command)
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def compile_job(side: str, arguments: list[str], folder: Path, output: Path) -> Job:
    """`side` is STOCK or an effort."""
    command = [llvm_tool("clang"), "-w", "-c", "-o", str(output), *arguments]
    if side == STOCK:
        return Job(command, folder)
    return Job([*command, f"-fpass-plugin={PLUGIN}"], folder, {"AUSPEX_EFFORT": side})


def total(repeats_by_job: list[list[Cost]]) -> Cost:
    """Of the jobs' medians, the sum of the times and the peak of the memory."""
    return Cost(
        cpu=sum(statistics.median(cost.cpu for cost in costs) for costs in repeats_by_job),
        wall=sum(statistics.median(cost.wall for cost in costs) for costs in repeats_by_job),
        mib=max(statistics.median(cost.mib for cost in costs) for costs in repeats_by_job),
    )


def compare(jobs: dict[str, list[Job]], repeats: int) -> dict[str, Cost]:
    """The cost of each side's jobs.

    The sides take turns, and change who goes first, so that load and warm caches favour none.
    """
    sides = list(jobs)
    costs: dict[str, list[list[Cost]]] = {side: [[] for _ in jobs[side]] for side in sides}
    for repeat in range(repeats):
        for index in range(len(jobs[sides[0]])):
            first = (repeat + index) % len(sides)
            for side in sides[first:] + sides[:first]:
                costs[side][index].append(jobs[side][index].run())
    return {side: total(costs[side]) for side in sides}
