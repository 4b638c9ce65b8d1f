"""Times real work on the programs that each side has compiled."""

import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ctest.support.projects import Project
from ctest.support.toolchain import llvm_tool

from .timing import STOCK, Cost, Job, compare

SOURCES = Path(__file__).parent / "workloads"


@dataclass(frozen=True)
class Workload:
    # For a library, the source of a `main`. Stock clang compiles it for every side.
    driver: list[str]
    arguments: list[str]


WORKLOADS = {
    "bzip2": Workload([], ["-9"]),
    "lua": Workload([str(SOURCES / "lua.c")], [str(SOURCES / "work.lua"), "30"]),
    "zlib": Workload([str(SOURCES / "zlib.c")], []),
    "sqlite": Workload([str(SOURCES / "sqlite.c")], []),
}


def text_to_compress() -> str:
    """About 4 MB of made-up words, some far more common than others."""
    dice = random.Random(0)
    words = ["".join(dice.choices("etaoinshrdlucmfw", k=dice.randint(2, 9))) for _ in range(9000)]
    return " ".join(dice.choices(words, [1 / rank for rank in range(1, 9001)], k=600_000))


def time_workload(
    name: str, project: Project, objects: dict[str, list[Path]], scratch: Path, repeats: int
) -> dict[str, Cost]:
    workload, text = WORKLOADS[name], scratch / "input.txt"
    text.write_text(text_to_compress())
    jobs = {}
    for side, files in objects.items():
        program = scratch / f"{name}-{side}"
        inputs = [*workload.driver, *map(str, files), "-lm"]
        link = [llvm_tool("clang"), "-Oz", f"-I{project.root}", *inputs, "-o", str(program)]
        subprocess.run(link, check=True)
        output = program.with_suffix(".out")
        jobs[side] = [Job([str(program), *workload.arguments], scratch, stdin=text, stdout=output)]
    costs = compare(jobs, repeats)
    for side, [job] in jobs.items():
        if job.stdout.read_bytes() != jobs[STOCK][0].stdout.read_bytes():
            raise RuntimeError(f"{name} prints something else when compiled with {side}")
    return costs
