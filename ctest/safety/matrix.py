"""Compares a few programs with stock's under many combinations of flags."""

import functools
import hashlib
import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

from ctest.support.projects import Project
from ctest.support.table import print_table

from .actions import SPARE_ROUNDS
from .build import Build
from .comparison import AGREES, NOT_COUNTED, check_objects, check_run, deepest_stacks
from .defences import check_defences
from .ledger import FAILED, Ledger, Outcomes
from .machines import HOST, MACHINES, Machine
from .options import BACKGROUND, FOREGROUND, FULL_LTO, GNU_LD, WASM, Option, go_together
from .placement import check_placement
from .suites import Suite, Trial, project_of, suites
from .workbench import Failure, Setting, Workbench

PROGRAMS = Path(__file__).parent / "programs"
OWN, LINKED = "own", "linked, not run"
# Candidates for each mixed draw. The one with the most pairs that are still untried wins.
CANDIDATES = 40


@dataclass(frozen=True)
class Draw:
    program: str
    target: str
    options: tuple[Option, ...]
    setting: Setting
    # Then stock must build and run it: nothing in it could clash.
    is_plain: bool

    def __str__(self) -> str:
        digest = hashlib.sha256(self.flags.encode()).hexdigest()[:6]
        return f"matrix-{self.program}-{self.target}-{self.setting}-{digest}"

    @property
    def flags(self) -> str:
        return " ".join(option.flags for option in self.options)

    def trial(self) -> Trial:
        machine = MACHINES[self.target]
        for option in self.options:
            machine = option.applied_to(machine)
        # Which products are fused with a sum is the optimiser's to choose.
        flags = ["-ffp-contract=off", *(["-fstack-usage"] if self.target == HOST else [])]
        flags += [it.flags for it in self.options if it.abi is None and it.flags != GNU_LD]
        linker = machine.gnu_linker if GNU_LD in self.flags else None
        if self.program == OWN:
            suite, project = own_program(machine)
        else:
            suite, project = suites()[self.program], project_of(self.program)
        return Trial(self.program, suite, project, machine, " ".join(flags), linker)


def own_program(machine: Machine) -> tuple[Suite, Project]:
    patterns = ["*.c", "*.cpp"] if machine.has_exceptions else ["*.c"]
    files = sorted(file.name for pattern in patterns for file in PROGRAMS.glob(pattern))
    flags = ["-Oz", *(["-DHAS_CXX"] if machine.has_exceptions else [])]
    return Suite(project=OWN, programs=[[]]), Project("C", PROGRAMS, flags, files)


def some_of(dimensions: dict[str, list[Option]], target: str, dice: random.Random) -> list[Option]:
    """One option or none from each dimension."""
    offered = ([it for it in options if target in it.on] for options in dimensions.values())
    return [dice.choice(options) for options in offered if options and dice.random() < 0.5]


def plain_draws(targets: list[str], settings: list[tuple[str, str]], seed: int) -> Iterator[Draw]:
    """Each target with each option of the foreground alone, and in every setting with none."""
    for target in targets:
        dice = random.Random(f"{seed} {target}")
        alone = [[it] for options in FOREGROUND.values() for it in options if target in it.on]
        first_seed = 2 * dice.randrange(1, 10**6)
        nothing: list[Option] = []
        for turn, chosen in enumerate([*[nothing] * len(settings), *alone]):
            # Even a harmless option can leave the inliner nothing to decide.
            around = BACKGROUND if chosen else {}
            while not go_together(options := chosen + some_of(around, target, dice)):
                pass
            lap, place = divmod(turn, len(settings))
            setting = Setting(*settings[place], first_seed + lap)
            yield Draw(OWN, target, tuple(options), setting, True)


def spare_draws(ledger: Ledger, draws: list[Draw]) -> Iterator[list[Draw]]:
    """Rounds of forced draws, for each machine on which an action is still idle."""

    def options(target: str) -> tuple[Option, ...]:
        # Thumb-1 has fragments only there, and RISC-V near calls.
        needs_link = set(ledger.fired.idle_on(target)) <= {"share-fragments", "near-calls"}
        return (FULL_LTO,) if needs_link else ()

    forced = {it.target: it.setting for it in draws if it.setting.model == "forced"}
    for lap in range(SPARE_ROUNDS):
        yield [
            Draw(OWN, target, options(target), replace(setting, seed=setting.seed + 1 + lap), True)
            for target, setting in forced.items()
            if ledger.fired.idle_on(target)
        ]


def mixed_draws(
    programs: list[str], targets: list[str], settings: list[tuple[str, str]], seed: int
) -> Iterator[Draw]:
    dice, tried = random.Random(seed), set[tuple[str, ...]]()

    def candidate(target: str) -> Draw:
        while not go_together(options := some_of(FOREGROUND | BACKGROUND, target, dice)):
            pass
        fitting = [it for it in programs if it == OWN or target in suites()[it].targets]
        setting = Setting(*dice.choice(settings), dice.randrange(1, 10**6))
        return Draw(dice.choice(fitting or [OWN]), target, tuple(options), setting, False)

    def pairs(draw: Draw) -> set[tuple[str, ...]]:
        flags = [it.flags for it in draw.options]
        return {(draw.target, *it) for it in itertools.combinations([draw.program, *flags], 2)}

    # A target gets draws in proportion to its options.
    weights = [sum(it in one.on for each in FOREGROUND.values() for one in each) for it in targets]
    while True:
        [target] = dice.choices(targets, weights)
        draws = [candidate(target) for _ in range(CANDIDATES)]
        best = max(draws, key=lambda it: len(pairs(it) - tried) / (len(it.options) + 1))
        tried |= pairs(best)
        yield best


def compare(draw: Draw, bench: Workbench) -> Outcomes:
    trial, runs = draw.trial(), all(option.runs for option in draw.options)
    try:
        stock, programs = trial.build(bench, None)
        expected = trial.run_stock(stock, programs) if runs else {}
    except Failure as failure:
        if draw.is_plain:
            raise Failure(f"with {draw.flags}, stock fails: {failure}") from None
        return {draw.program: f"{NOT_COUNTED}: {failure}"}
    try:
        auspex, programs = trial.build(bench, draw.setting)
        found, varies = trial.run(auspex, programs) if runs else {}, trial.suite.varies
        outcomes = {name: check_run(name, expected[name], found[name], varies) for name in found}
        check_objects(stock, auspex)
        if draw.target != WASM:
            check_defences(stock, auspex)
            if "-ffunction-sections" in auspex.flags and not (auspex.may_outline or auspex.has_lto):
                flags = [*auspex.flags, "-O0"]
                unoptimised = Build(bench.within("unoptimised"), trial.machine, flags)
                trial.compile(unoptimised)
                check_placement(unoptimised, auspex)
    except Failure as failure:
        raise Failure(f"with {draw.flags or 'no options'}: {failure}") from None
    return outcomes or {draw.program: LINKED}


def campaign(ledger: Ledger, pool: Executor, draws: list[Draw]) -> bool:
    """Runs the draws, prints the counts for each target, and says if all agreed."""
    for program in {draw.program for draw in draws} - {OWN}:
        project_of(program)

    def outcomes_of(draw: Draw) -> Outcomes:
        return ledger.outcomes(str(draw), functools.partial(compare, draw))

    results: list[tuple[Draw, Outcomes]] = []
    for wave in itertools.chain([draws], spare_draws(ledger, draws)):
        results += zip(wave, pool.map(outcomes_of, wave), strict=True)
    verdicts: dict[str, Counter[str]] = defaultdict(Counter)
    details: dict[str, list[str]] = defaultdict(list)
    for draw, outcomes in results:
        verdict = FAILED if FAILED in outcomes else min(outcomes.values()).partition(":")[0]
        for group in (draw.target, "All"):
            verdicts[group][verdict] += 1
        details[draw.target] += outcomes.values()
    kinds = [AGREES, LINKED, FAILED, NOT_COUNTED]
    print_table(
        ["Draws", "Agree", "Linked, not run", "Failed", "Stock fails", "Stack, for stock's"],
        [
            [group, *(verdicts[group][kind] for kind in kinds), deepest_stacks(details[group])]
            for group in [*MACHINES, "All"]
            if group in verdicts
        ],
    )
    return not verdicts["All"][FAILED]
