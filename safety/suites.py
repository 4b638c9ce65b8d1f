"""Compares the corpus projects' own tests between stock builds and the plugin's."""

import dataclasses
import functools
import hashlib
import itertools
import re
import shutil
import tomllib
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path

from support.projects import Project, fetch
from support.table import print_table
from support.toolchain import REPOSITORY

from .hosted import HOST, SYSTEMS, Built, with_clang, with_rustc
from .ledger import FAILED, Ledger, Outcomes
from .sizes import check_no_larger, object_bytes
from .workbench import Failure, Setting, Workbench

RUN_LIMIT_SECONDS = 300


@dataclass(frozen=True)
class Suite:
    """An entry of suites.toml, which describes the fields."""

    project: str
    programs: list[list[str]]
    library: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    link_flags: list[str] = field(default_factory=list)
    runs: list[str] = field(default_factory=lambda: [""])
    folders: list[str] = field(default_factory=list)
    varies: str = ""


@functools.cache
def suites() -> dict[str, Suite]:
    entries = tomllib.loads((Path(__file__).parent / "suites.toml").read_text())
    return {name: Suite(**entry) for name, entry in entries.items()}


def expand(text: str) -> str:
    return text.format(workloads=REPOSITORY / "benchmarks/workloads")


@dataclass(frozen=True)
class Trial:
    """A suite on one target."""

    name: str
    project: Project
    target: str

    @property
    def suite(self) -> Suite:
        return suites()[self.name]

    def build(self, bench: Workbench, variables: dict[str, str]) -> Built:
        suite, system = self.suite, SYSTEMS[self.target]
        files, flags = self.project.files + suite.library, self.project.flags + suite.flags
        project = dataclasses.replace(self.project, files=files, flags=flags)
        programs = [list(map(expand, program)) for program in suite.programs]
        if project.language == "Rust":
            return with_rustc(bench, suite.project, project, programs, variables)
        return with_clang(bench, project, programs, suite.link_flags, system, variables)

    def run(self, bench: Workbench, built: Built) -> Outcomes:
        """A digest of each run's output. Every run must succeed."""
        digests: Outcomes = {}
        for program, run in itertools.product(built.programs, self.suite.runs):
            for folder in self.suite.folders:
                shutil.rmtree(bench.folder / folder, ignore_errors=True)
                (bench.folder / folder).mkdir()
            arguments, _, source = run.partition(" < ")
            command = [*SYSTEMS[self.target].runner, str(program), *map(expand, arguments.split())]
            stdin = self.project.root / source if source else None
            process = bench.attempt(command, stdin=stdin, seconds=RUN_LIMIT_SECONDS)
            name = f"{program.name} {run}".strip()
            (bench.folder / f"output{len(digests)}").write_bytes(process.stdout + process.stderr)
            if process.returncode != 0:
                raise Failure(f"{name} ended with {process.returncode}; see output{len(digests)}")
            steady = re.sub(self.suite.varies.encode(), b"", process.stdout)
            digests[name] = hashlib.sha256(steady).hexdigest()
        return digests

    def stock(self, bench: Workbench) -> Outcomes:
        """The digest of each run, and the size of each object."""
        built = self.build(bench, {})
        sizes = {file.name: str(object_bytes(bench, file)) for file in built.objects}
        return self.run(bench, built) | sizes

    def compare(self, stock: Outcomes, setting: Setting, bench: Workbench) -> Outcomes:
        built = self.build(bench, bench.prepare(setting))
        digests = self.run(bench, built)
        for name, digest in digests.items():
            if digest != stock[name]:
                raise Failure(f"the output of {name} is not stock's")
        for file in built.objects:
            check_no_larger(bench, setting, file, int(stock[file.name]))
        return digests


def campaign(
    ledger: Ledger, pool: Executor, names: list[str], targets: list[str], settings: list[Setting]
) -> bool:
    """Runs each suite on each target with each setting, prints a table, and says if all agreed."""
    projects = {name: fetch(suites()[name].project) for name in names}
    trials = [
        Trial(name, project, target)
        for (name, project), target in itertools.product(projects.items(), targets)
        if target == HOST or project.language != "Rust"
    ]
    if not trials:
        raise Failure(f"Rust's suites run only on {HOST}")

    def verdicts(trial: Trial) -> list[str]:
        stem = f"suite-{trial.name}-{trial.target}"
        stock = ledger.outcomes(f"{stem}-stock", trial.stock)
        if FAILED in stock:
            return ["stock failed"] * len(settings)
        results = [
            ledger.outcomes(f"{stem}-{setting}", functools.partial(trial.compare, stock, setting))
            for setting in settings
        ]
        return [FAILED if FAILED in result else f"{len(result)} agree" for result in results]

    table = list(pool.map(verdicts, trials))
    print_table(
        ["Runs", *(f"{setting.effort} {setting.model}" for setting in settings)],
        [[f"{it.name} {it.target}", *row] for it, row in zip(trials, table, strict=True)],
    )
    return not any(FAILED in verdict for row in table for verdict in row)
