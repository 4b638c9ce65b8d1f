"""Whole programs for bare metal, from projects that no model was trained or tuned on."""

from dataclasses import dataclass, field
from pathlib import Path

from ctest.support.projects import fetch
from ctest.support.toolchain import REPOSITORY

ROUND_TRIP = Path(__file__).with_name("round_trip.c")
WORKLOADS = REPOSITORY / "lab/benchmarks/workloads"


@dataclass(frozen=True)
class Program:
    """It tests itself, and ends with 0."""

    project: str
    more_sources: list[str | Path]
    flags: list[str] = field(default_factory=list)
    # The starts of the names of the project's files that need an operating system.
    without: tuple[str, ...] = ()
    arguments: list[str] = field(default_factory=list)

    def sources_and_flags(self) -> tuple[list[Path], list[str]]:
        project = fetch(self.project)
        files = [file for file in project.files if not file.startswith(self.without)]
        flags = [
            f"-I{project.root / flag[2:]}" if flag.startswith("-I") else flag
            for flag in ["-I.", *project.flags, *self.flags]
            if flag != "-Oz"
        ]
        return [project.root / file for file in [*files, *self.more_sources]], flags


PROGRAMS = {
    "littlefs": Program(
        "littlefs",
        [REPOSITORY / "ctest/safety/drivers/littlefs.c"],
        ["-DLFS_NO_DEBUG", "-DLFS_NO_WARN", "-DLFS_NO_ERROR"],
    ),
    "zlib": Program("zlib", [ROUND_TRIP], without=("gz",)),
    "bzip2": Program("bzip2", [ROUND_TRIP], ["-DBZIP2", "-DBZ_NO_STDIO"], ("bzip2.c",)),
    "lua": Program(
        "lua", [WORKLOADS / "lua.c"], ["-ULUA_USE_LINUX"], arguments=[f"{WORKLOADS}/work.lua", "1"]
    ),
    "expat": Program("expat", ["tests/runtests.c", "tests/chardata.c", "tests/minicheck.c"]),
}
