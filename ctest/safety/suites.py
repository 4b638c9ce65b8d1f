"""Compares real projects' own tests between stock builds and the plugin's."""

import functools
import itertools
import shutil
import tomllib
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from pathlib import Path

from ctest.support.projects import Project, fetch, recipes
from ctest.support.pypi import Archive
from ctest.support.table import print_table
from ctest.support.toolchain import REPOSITORY

from . import rust
from .actions import SPARE_ROUNDS
from .build import Build, Run
from .comparison import check_objects, check_run, deepest_stacks
from .ledger import FAILED, Ledger, Outcomes
from .machines import HOST, MACHINES, Machine
from .workbench import Failure, Setting, Workbench

HERE = Path(__file__).parent
# Small, and for every machine.
SPARE_SUITE = "littlefs"


@dataclass(frozen=True)
class Suite:
    """An entry of suites.toml, which describes the fields."""

    project: str
    programs: list[list[str]]
    pypi: dict[str, str] = field(default_factory=dict)
    library: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    link_flags: list[str] = field(default_factory=list)
    builds: list[str] = field(default_factory=lambda: [""])
    runs: list[str] = field(default_factory=lambda: [""])
    folders: list[str] = field(default_factory=list)
    varies: str = ""
    targets: list[str] = field(default_factory=lambda: list(MACHINES))


@functools.cache
def suites() -> dict[str, Suite]:
    entries = tomllib.loads((HERE / "suites.toml").read_text())
    return {name: Suite(**entry) for name, entry in entries.items()}


def in_c_or_cxx() -> list[str]:
    return [
        name
        for name, it in suites().items()
        if it.pypi or recipes()[it.project]["language"] != "Rust"
    ]


@functools.cache
def project_of(name: str) -> Project:
    suite = suites()[name]
    if not suite.pypi:
        return fetch(suite.project)
    root = Archive(suite.project, **suite.pypi).fetch()
    return Project("C++", root, ["-Oz"], [])


def expand(text: str) -> str:
    workloads = REPOSITORY / "lab/workloads/drivers/test"
    return text.format(workloads=workloads, drivers=HERE / "drivers")


@dataclass(frozen=True)
class Trial:
    """A suite on one machine, built in one way."""

    name: str
    suite: Suite
    project: Project
    machine: Machine
    more_flags: str
    linker: str | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.machine.name} {self.more_flags}".strip()

    def compile(self, build: Build) -> list[list[Path]]:
        """The objects of each program."""
        flags = [f"-working-directory={self.project.root}", *map(expand, self.suite.flags)]
        root = self.project.root
        more = [file for pattern in self.suite.library for file in sorted(root.glob(pattern))]
        library = self.project.files + [str(file.relative_to(root)) for file in more]
        programs = [[*map(expand, library + program)] for program in self.suite.programs]
        sources = dict.fromkeys(itertools.chain(*programs))
        objects = {source: build.compile(source, flags) for source in sources}
        return [[objects[source] for source in program] for program in programs]

    def build(self, bench: Workbench, setting: Setting | None) -> tuple[Build, list[Path]]:
        suite, flags = self.suite, [*self.project.flags, *self.more_flags.split()]
        if self.project.language == "Rust":
            build = Build(bench, self.machine, [*flags, *suite.flags], setting)
            sources = [source for [source] in suite.programs]
            return build, rust.build_tests(build, suite.project, self.project, sources)
        build = Build(bench, self.machine, flags, setting, self.linker)
        return build, [build.link(objects, suite.link_flags) for objects in self.compile(build)]

    def run(self, build: Build, programs: list[Path]) -> dict[str, Run]:
        runs = {}
        for program, run in itertools.product(programs, self.suite.runs):
            for folder in self.suite.folders:
                shutil.rmtree(build.bench.folder / folder, ignore_errors=True)
                (build.bench.folder / folder).mkdir()
            arguments, _, source = run.partition(" < ")
            stdin = self.project.root / source if source else None
            name = f"{program.name} {run}".strip()
            runs[name] = build.run(program, expand(arguments).split(), stdin)
        return runs

    def run_stock(self, build: Build, programs: list[Path]) -> dict[str, Run]:
        runs = self.run(build, programs)
        for name, run in runs.items():
            if run.status != 0:
                raise Failure(f"{name} ends with {run.status} in {build.bench.folder}")
        return runs

    def outcomes(self, ledger: Ledger, settings: list[Setting]) -> list[Outcomes]:
        stem = f"suite-{self}".replace(" ", "_")
        # Each suite has its own random models, so that a run meets every action.
        place = list(suites()).index(self.name)
        settings = [replace(it, seed=it.seed + place) for it in settings]

        @functools.cache
        def with_stock() -> tuple[Build, dict[str, Run]]:
            stock, programs = self.build(Workbench(ledger.folder / stem), None)
            return stock, self.run_stock(stock, programs)

        def compare(setting: Setting, bench: Workbench) -> Outcomes:
            stock, expected = with_stock()
            auspex, programs = self.build(bench, setting)
            found = self.run(auspex, programs)
            varies = self.suite.varies
            outcomes = {it: check_run(it, expected[it], found[it], varies) for it in expected}
            check_objects(stock, auspex)
            return outcomes

        results = [
            ledger.outcomes(f"{stem}-{setting}", functools.partial(compare, setting))
            for setting in settings
        ]
        if not any(FAILED in result for result in results):
            shutil.rmtree(ledger.folder / stem, ignore_errors=True)
        return results


def until_all_fire(trial: Trial, ledger: Ledger, settings: list[Setting]) -> list[Outcomes]:
    """Forced builds with further seeds, while an action is idle on the trial's machine."""
    results = []
    for forced in [it for it in settings if it.model == "forced"][:1]:
        for lap in range(1, SPARE_ROUNDS + 1):
            if ledger.fired.idle_on(trial.machine.name):
                results += trial.outcomes(ledger, [replace(forced, seed=forced.seed + lap)])
    return results


def campaign(
    ledger: Ledger, pool: Executor, names: list[str], targets: list[str], settings: list[Setting]
) -> bool:
    """Runs each suite on each target with each setting, prints a table, and says if all agreed."""
    trials = [
        Trial(name, suites()[name], project_of(name), MACHINES[target], flags)
        for name, target in itertools.product(names, targets)
        if target in suites()[name].targets
        for flags in suites()[name].builds[: None if target == HOST else 1]
    ]
    if not trials:
        raise Failure("none of these suites runs on these targets")
    table = list(pool.map(lambda trial: trial.outcomes(ledger, settings), trials))
    spares = [it for it in trials if it.name == SPARE_SUITE]
    more = list(pool.map(lambda trial: until_all_fire(trial, ledger, settings), spares))
    print_table(
        ["Runs", *(f"{it.effort} {it.model}" for it in settings), "Stack, for stock's"],
        [
            [
                trial,
                *(FAILED if FAILED in result else f"{len(result)} agree" for result in row),
                deepest_stacks(outcome for result in row for outcome in result.values()),
            ]
            for trial, row in zip(trials, table, strict=True)
        ],
    )
    return not any(FAILED in result for row in table + more for result in row)
