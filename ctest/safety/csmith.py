"""Compares Csmith programs, a batch at a time, between stock clang and the plugin."""

import functools
import itertools
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from ctest.support.table import print_table

from . import generate
from .build import PLUGIN_FLAGS
from .comparison import NOT_COUNTED, check_needs
from .freestanding import TARGETS, is_checksum
from .ledger import FAILED, Ledger, Outcomes
from .machines import MACHINES
from .objects import read_objects
from .sizes import check_no_larger, object_bytes
from .workbench import Failure, Setting, Workbench

# Most programs that take longer never end.
STOCK_LIMIT_MS = 50
AUSPEX_LIMIT_MS = 5000
# A search costs up to forty compiles, so it gets few of the batches.
EFFORT_CYCLE = ["predict", "verify", "search", *(["predict"] * 7 + ["verify"]) * 4]
SAME, CHANGED = "same object", "same checksum"


@dataclass(frozen=True)
class Batch:
    seeds: range
    target: str
    setting: Setting

    def __str__(self) -> str:
        return f"csmith-{self.seeds[0]}-{self.seeds[-1]}-{self.target}-{self.setting}"


def schedule(
    first_seed: int, size: int, targets: list[str], efforts: list[str], models: list[str]
) -> Iterator[Batch]:
    """Every target with every model at one effort, and then at the next, without end."""
    starts = itertools.count(first_seed, size)
    for effort in itertools.cycle(effort for effort in EFFORT_CYCLE if effort in efforts):
        for turn, (place, target) in itertools.product(range(len(models)), enumerate(targets)):
            # Models change from batch to batch too, so that even a short run meets them all.
            start, model = next(starts), models[(turn + place) % len(models)]
            yield Batch(range(start, start + size), target, Setting(effort, model, start))


def varied_flags(dice: random.Random) -> list[str]:
    odds = {"-Os": 0.2, "-g": 0.1, "-ffunction-sections": 0.5, "-fdata-sections": 0.3}
    return ["-Oz", *(flag for flag, chance in odds.items() if dice.random() < chance)]


def compare(batch: Batch, runtime: list[Path], bench: Workbench) -> Outcomes:
    target, dice = TARGETS[batch.target], random.Random(batch.seeds[0])
    programs = [generate.program(bench, seed) for seed in batch.seeds]
    programs.append(generate.twin(programs[0], dice))
    names = [*map(str, batch.seeds), f"{batch.seeds[0]}'s twin"]
    (bench.folder / "batch.c").write_text(generate.translation_unit(programs))
    compiler = [*target.compiler(), *varied_flags(dice), "batch.c"]

    def run(name: str, indices: list[int], limit_ms: int) -> dict[int, str]:
        target.link(bench, name, runtime)
        return target.run(bench, name, indices, limit_ms)

    stock, auspex = bench.folder / "stock.o", bench.folder / "auspex.o"
    bench.run([*compiler, "-o", stock])
    command = [*compiler, *PLUGIN_FLAGS, "-o", str(auspex)]
    bench.run_counting(command, bench.prepare(batch.setting), target.machine)
    expected = run("stock", list(range(len(programs))), STOCK_LIMIT_MS)
    finished = [index for index, result in expected.items() if is_checksum(result)]
    unfit = {index: result for index, result in expected.items() if index not in finished}
    for index, result in run("auspex", finished, AUSPEX_LIMIT_MS).items():
        if result == expected[index]:
            continue
        # If stock's own builds disagree, the program has no one right result.
        bench.run([*compiler, "-O0", "-o", "unoptimised.o"])
        if run("unoptimised", [index], AUSPEX_LIMIT_MS)[index] == expected[index]:
            name = f"p{index}_main (seed {names[index]})"
            raise Failure(f"{name} gives {result}, and with stock {expected[index]}")
        unfit[index] = "another result at -O0"
    check_needs(auspex.name, MACHINES[target.machine], *read_objects(bench, [stock, auspex]))
    if batch.setting.effort != "predict":
        check_no_larger(bench, auspex, object_bytes(bench, stock))

    verdict = SAME if stock.read_bytes() == auspex.read_bytes() else CHANGED
    return {
        str(seed): f"{NOT_COUNTED}: stock gives {unfit[index]}" if index in unfit else verdict
        for index, seed in enumerate(batch.seeds)
    }


def campaign(
    ledger: Ledger, pool: Executor, batches: Iterator[Batch], programs: int, size: int
) -> bool:
    """Runs batches until `programs` are compared, prints the counts, and says if all agreed."""
    runtimes: dict[str, list[Path]] = {}

    def outcomes_of(batch: Batch) -> Outcomes:
        return ledger.outcomes(
            str(batch), functools.partial(compare, batch, runtimes[batch.target])
        )

    results: list[tuple[Batch, Outcomes]] = []
    total: Counter[str] = Counter()
    while (missing := programs - total[SAME] - total[CHANGED] - total[FAILED]) > 0:
        if total[NOT_COUNTED] > 100 + programs:
            raise Failure(f"most of stock's programs do not finish; see {ledger.folder}")
        wave = list(itertools.islice(batches, math.ceil(missing / size)))
        for target in {batch.target for batch in wave} - runtimes.keys():
            bench = Workbench(ledger.folder / f"runtime-{target}")
            runtimes[target] = TARGETS[target].build_runtime(bench)
        for batch, outcomes in zip(wave, pool.map(outcomes_of, wave), strict=True):
            results.append((batch, outcomes))
            total += tally(batch, outcomes)
    report(results)
    return total[FAILED] == 0


def tally(batch: Batch, outcomes: Outcomes) -> Counter[str]:
    if FAILED in outcomes:
        return Counter({FAILED: len(batch.seeds)})
    return Counter(outcome.partition(":")[0] for outcome in outcomes.values())


def report(results: list[tuple[Batch, Outcomes]]) -> None:
    """Counts for each combination, for each target, effort and model, and for all."""
    groups: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for batch, outcomes in results:
        parts = [batch.target, batch.setting.effort, batch.setting.model]
        for group in enumerate([" ".join(parts), *parts, "All"]):
            groups[group] += tally(batch, outcomes)
    print_table(
        ["Programs", "Agree", "Of those, in a changed object", "In a failed batch", "Not counted"],
        [
            [name, count[SAME] + count[CHANGED], count[CHANGED], count[FAILED], count[NOT_COUNTED]]
            for (_, name), count in sorted(groups.items())
        ],
    )
    everything = Counter(outcome for _, outcomes in results for outcome in outcomes.values())
    for outcome, count in everything.most_common():
        if outcome.startswith(NOT_COUNTED):
            print(f"{count} {outcome}")
