"""Measures what --ray costs, on the modules of one project of a corpus.

ctest/ray.sh -m lab.benchmarks.cluster CORPUS
ctest/ray.sh -m lab.benchmarks.cluster CORPUS --parts overhead --project zlib --budget 3000
"""

import argparse
import contextlib
import json
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from ctest.support.arguments import positive, some_of
from ctest.support.processes import GONE, cpu_seconds, descendants, peak_mib
from ctest.support.table import print_table
from ctest.support.toolchain import AUSPEX, llvm_tool

PARTS = ["overhead", "ceiling", "memory"]
RAY = ["--ray", "local"]
SECONDS_PER_SAMPLE = 0.1


@dataclass
class Usage:
    """Times are in seconds. `cpu` is that of every process, Ray's own included."""

    wall: float = 0
    cpu: float = 0
    driver_cpu: float = 0
    adapter_cpu: float = 0
    driver_mib: float = 0
    adapter_mib: float = 0
    compiles: int = 0
    # From the first answer to the last, so without the start of Ray.
    working: float = 0
    model: bytes = b""

    def sample(self, driver: int) -> None:
        family = descendants(driver)
        self.cpu = max(self.cpu, sum(cpu_seconds(it, True) for it in [driver, *family]))
        self.driver_mib = max(self.driver_mib, peak_mib(driver))
        with contextlib.suppress(*GONE):
            if family and b"adapter.py" in Path(f"/proc/{family[0]}/cmdline").read_bytes():
                # Its ended children are the links. In the end, the adapter is among them too.
                self.driver_cpu = max(self.driver_cpu, cpu_seconds(driver, True))
                self.adapter_cpu = max(self.adapter_cpu, cpu_seconds(family[0]))
                self.adapter_mib = max(self.adapter_mib, peak_mib(family[0]))


def run(*arguments: object) -> Usage:
    """Ray does not wait for all its processes, so they are sampled while they live."""
    usage, start = Usage(), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        command = [str(it) for it in [AUSPEX, *arguments, "--cache", "cache"]]
        with subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as driver:
            while driver.poll() is None:
                usage.sample(driver.pid)
                time.sleep(SECONDS_PER_SAMPLE)
        usage.wall = time.perf_counter() - start
        if driver.returncode != 0:
            log.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{log.read()}")
        answers = [entry.stat().st_mtime for entry in Path(folder, "cache").iterdir()]
        usage.compiles = len(answers)
        usage.working = max(answers, default=0) - min(answers, default=0)
        usage.model = b"".join(map(Path.read_bytes, Path(folder).glob("models/*.onnx")))
    return usage


def train(corpus: Path, budget: int, *more: object) -> Usage:
    return run("train", "inline", "--corpus", corpus, "-o", "models", "--budget", budget, *more)


@dataclass(frozen=True)
class Project:
    corpus: Path
    modules: list[str]
    scratch: Path

    def copies(self, count: int) -> Path:
        """A corpus of one project, as a user's is. No two copies share a cache entry."""
        folder, names = Path(tempfile.mkdtemp(dir=self.scratch)), []
        for copy in range(count):
            for number, module in enumerate(self.modules):
                names.append(name := f"{copy}-{number}")
                (folder / f"{name}.bc").symlink_to(self.corpus / f"{module}.bc")
                flags = (self.corpus / f"{module}.cmd").read_text()
                (folder / f"{name}.cmd").write_text(flags.replace("\0", f"\0-DCOPY={copy}\0", 1))
        description = {"auspex_version": 1, "modules": names}
        (folder / "corpus_description.json").write_text(json.dumps(description))
        return folder


def overhead(project: Project, budget: int) -> None:
    corpus = project.copies(1)
    threads, ray, idle = train(corpus, budget), train(corpus, budget, *RAY), train(corpus, 0, *RAY)
    if threads.model != ray.model:
        raise SystemExit("the two runs gave different models")
    print(f"Training with {threads.compiles} compiles (target: at most 15% added)")
    rows = [
        ["Threads", f"{threads.wall:.1f}", f"{threads.cpu:.1f}"],
        ["--ray local", f"{ray.wall:.1f}", f"{ray.cpu:.1f}"],
        ["Added", f"{ray.wall / threads.wall - 1:+.1%}", f"{ray.cpu / threads.cpu - 1:+.1%}"],
        ["Ray's start and stop alone", f"{idle.wall:.1f}", f"{idle.cpu:.1f}"],
    ]
    print_table(["", "Wall s", "CPU s"], rows)

    driver = (ray.driver_cpu - idle.driver_cpu) / ray.compiles
    adapter = (ray.adapter_cpu - idle.adapter_cpu) / ray.compiles
    clang = threads.cpu / threads.compiles - driver
    print(f"A compile takes {clang * 1e3:.0f} ms of CPU. What it costs the driver:")
    costs = {"auspex, with fitting and links": driver, "The adapter": adapter}
    rows = [[name, f"{it * 1e3:.1f}", f"{clang / it:.0f}"] for name, it in costs.items()]
    print_table(["", "CPU ms", "Workers that one core feeds"], rows)


def ceiling(project: Project, copies: int) -> None:
    """Real modules go out and a real object comes back, but the compiler takes no time."""
    sizes = sorted(project.modules, key=lambda it: (project.corpus / f"{it}.bc").stat().st_size)
    median, typical = project.corpus / sizes[len(sizes) // 2], project.scratch / "typical.o"
    flags = Path(f"{median}.cmd").read_text().split("\0")
    subprocess.check_call([llvm_tool("clang"), *flags, "-x", "ir", f"{median}.bc", "-o", typical])
    instant = project.scratch / "instant-clang"
    instant.write_text(
        f'#!/bin/sh\nwhile [ $# -gt 1 ]; do [ "$1" = -o ] && exec {shutil.which("cp")} '
        f'"{typical}" "$2"; shift; done\necho instant\n'
    )
    instant.chmod(0o755)
    few, many = (
        run("evaluate", "--corpus", project.copies(count), "--clang", instant, *RAY)
        for count in [copies, 10 * copies]
    )
    print("Evaluating with a compiler that returns at once")
    rows = [
        [
            it.compiles,
            f"{it.compiles / it.working:.0f}",
            f"{it.driver_mib:.0f}",
            it.adapter_mib // 1,
        ]
        for it in [few, many]
    ]
    print_table(["Compiles", "A second", "auspex MiB", "Adapter MiB"], rows)
    more = many.compiles - few.compiles
    driver, adapter = many.driver_cpu - few.driver_cpu, many.adapter_cpu - few.adapter_cpu
    print(f"A CPU second moves {more / driver:.0f} in auspex, {more / adapter:.0f} in the adapter")


def memory(project: Project, learner: str) -> None:
    print(f"Peak memory of training with the learner '{learner}'")
    least, rows = 5 * len(project.modules), []
    for copies, budget in [(1, least), (1, 10 * least), (10, 10 * least)]:
        usage = train(project.copies(copies), budget, "--learner", learner, *RAY)
        sizes = [f"{usage.driver_mib:.0f}", f"{usage.adapter_mib:.0f}"]
        rows.append([copies * len(project.modules), budget, *sizes])
    print_table(["Modules", "Budget", "auspex MiB", "Adapter MiB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="a folder written by `auspex corpus`")
    parser.add_argument("--parts", type=some_of(PARTS), default=PARTS, help=",".join(PARTS))
    parser.add_argument("--project", default="lua")
    parser.add_argument("--budget", type=positive, default=1000, help="for the overhead")
    parser.add_argument("--copies", type=positive, default=10, help="for the ceiling")
    parser.add_argument("--learner", default="specialist", help="for the memory")
    options = parser.parse_args()
    description = options.corpus / "corpus_description.json"
    if not description.is_file():
        parser.error(f"'{options.corpus}' is not a corpus")
    projects = json.loads(description.read_text()).get("auspex_projects", [])
    modules = {project["name"]: project["modules"] for project in projects}
    if options.project not in modules:
        parser.error(f"--project must be one of {', '.join(modules)}")
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(options.corpus.resolve(), modules[options.project], Path(scratch))
        if "overhead" in options.parts:
            overhead(project, options.budget)
        if "ceiling" in options.parts:
            ceiling(project, options.copies)
        if "memory" in options.parts:
            memory(project, options.learner)


if __name__ == "__main__":
    main()
