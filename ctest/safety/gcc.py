"""Compares GCC's own tests between stock builds and the plugin's, many of them to a module."""

import contextlib
import functools
import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from ctest.support.table import print_table

from .build import Build
from .comparison import AGREES, NOT_COUNTED, check_objects, check_run
from .gcc_module import Part, front_end, join, set_apart
from .gcc_tests import SUITES, Test
from .ledger import FAILED, Ledger, Outcomes
from .machines import MACHINES, Firmware, Machine, Wasi
from .workbench import Failure, Setting, Workbench

NOT_BUILT = f"{NOT_COUNTED}: stock does not build it"
NOT_PASSED = f"{NOT_COUNTED}: it fails with stock"
STOCK_LIMIT_SECONDS = 10
# A test that needs what is missing here then fails alone. Needs are compared between the objects.
LINK_FLAGS = ["-Wl,--unresolved-symbols=ignore-all"]
# So many tests of a batch are there twice, for the merger. A twin is compared but not counted.
TWINS = 2


@dataclass(frozen=True)
class Member:
    number: int
    test: Test
    part: Part
    is_twin: bool


@dataclass(frozen=True)
class Batch:
    suite: str
    machine: Machine
    tests: list[Test]
    flags: list[str]
    # Empty, or one flag.
    lto: list[str]
    is_static: bool
    setting: Setting

    def __str__(self) -> str:
        return f"gcc-{self.suite}-{self.machine.name}-{self.setting}"

    def compare(self, bench: Workbench) -> Outcomes:
        members: list[Member] = []
        for index, test in enumerate(self.tests):
            flags = [*self.machine.compile_flags(), *self.flags, *test.flags]
            with contextlib.suppress(Failure):
                code = front_end(bench, test.source, flags)
                for is_twin in [False, True][: 1 + (index < TWINS)]:
                    number = len(members)
                    members.append(Member(number, test, set_apart(bench, code, number), is_twin))
        return dict.fromkeys(map(str, self.tests), NOT_BUILT) | self.together(bench, members)

    def program(self, build: Build, sources: list[Path]) -> Path:
        build.has_cxx = self.tests[0].source.suffix != ".c"
        return build.link([build.compile(source) for source in sources], LINK_FLAGS)

    def together(self, outer: Workbench, members: list[Member]) -> Outcomes:
        """Where stock cannot build them as one, each half is tried."""
        if not members:
            return {}
        bench = outer.within(f"tests-{members[0].number}-{members[-1].number}")
        stock = Build(bench, self.machine, self.flags + self.lto)
        try:
            sources = join(bench, [member.part for member in members], self.is_static)
            stock_program = self.program(stock, sources)
        except Failure:
            half = len(members) // 2
            halves = [members[:half], members[half:]] if half else []
            return {name: it for part in halves for name, it in self.together(outer, part).items()}

        auspex = Build(bench, self.machine, stock.flags, self.setting)
        program, outcomes = self.program(auspex, sources), {}
        for member in members:
            name, number, outcome = str(member.test), [str(member.number)], NOT_PASSED
            try:
                expected = stock.run(stock_program, number, seconds=STOCK_LIMIT_SECONDS)
            except Failure:
                expected = None
            if expected and expected.status == 0:
                found = auspex.run(program, number, seconds=10 * STOCK_LIMIT_SECONDS)
                varies = "" if member.test.output_matters else "(?s).+"
                outcome = check_run(f"{name} (test {member.number})", expected, found, varies)
            if not member.is_twin:
                outcomes[name] = outcome
        check_objects(stock, auspex)
        return outcomes


def batches(
    suite: str, machine: Machine, ways: list[tuple[str, str]], seed: int
) -> Iterator[Batch]:
    """Every test of the suite once, in a seeded order. Each batch draws its own flags."""
    dice, size = random.Random(f"{suite} {machine.name} {seed}"), SUITES[suite].batch_size
    tests = suite_tests(suite)
    tests = sorted(dice.sample(tests, len(tests)), key=lambda test: test.is_special)
    odds = {"-Os": 0.2, "-g": 0.1, "-ffunction-sections": 0.4, "-fdata-sections": 0.3}
    if not isinstance(machine, Firmware | Wasi):
        odds["-fPIC"] = 0.2
    starts = range(0, len(tests), size)
    for index, start in enumerate(dice.sample(starts, len(starts))):
        flags = ["-Oz", *(flag for flag, chance in odds.items() if dice.random() < chance)]
        has_lto = dice.random() < 0.2 and not isinstance(machine, Wasi)
        lto = [dice.choice(["-flto=thin", "-flto=full"])] if has_lto else []
        # Some actions for firmware are taken only there.
        if isinstance(machine, Firmware) and dice.random() < 0.4:
            lto = ["-flto=full"]
        setting = Setting(*dice.choice(ways), 1000 * seed + index)
        is_static = dice.random() < 0.4
        yield Batch(suite, machine, tests[start : start + size], flags, lto, is_static, setting)


@functools.cache
def suite_tests(suite: str) -> list[Test]:
    return SUITES[suite].tests()


def schedule(
    suites: list[str], targets: list[str], ways: list[tuple[str, str]], seed: int, most: int | None
) -> list[Batch]:
    """`most` limits the batches of each suite on each target."""
    return [
        batch
        for suite, target in itertools.product(suites, targets)
        if target in SUITES[suite].targets
        for batch in itertools.islice(
            batches(suite, MACHINES[target], ways, seed), most or SUITES[suite].most_batches
        )
    ]


def campaign(ledger: Ledger, pool: Executor, scheduled: list[Batch]) -> bool:
    """Prints a table, and says if all agreed, and some test counted in each row."""
    if not scheduled:
        raise Failure("none of these suites runs on these targets")
    results = pool.map(lambda batch: ledger.outcomes(str(batch), batch.compare), scheduled)
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for batch, outcomes in zip(scheduled, results, strict=True):
        kinds = (AGREES if it.startswith(AGREES) else it for it in outcomes.values())
        rows[f"{batch.suite} {batch.machine.name}"].update(
            [FAILED] if FAILED in outcomes else kinds
        )
    columns = [AGREES, FAILED, NOT_BUILT, NOT_PASSED]
    print_table(
        ["Tests", "Agree", "Batches that failed", "Stock does not build", "Fail with stock"],
        [[name, *(row[column] for column in columns)] for name, row in rows.items()],
    )
    return all(row[AGREES] and not row[FAILED] for row in rows.values())
