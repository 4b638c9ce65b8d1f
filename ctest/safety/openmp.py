"""Compares generated OpenMP loops with stock: their results, and that those repeat."""

import argparse
import filecmp
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

from ctest.support.arguments import positive
from ctest.support.toolchain import PLUGIN, llvm_tool

from . import openmp_loops
from .ledger import Ledger, Outcomes
from .openmp_builds import CHANGED, COLUMNS, RUNTIME, build_with_plugin, prepare, report
from .workbench import Failure, Setting, Workbench

HEADERS = Path(__file__).parent / "runtime"
LOOPS = len(openmp_loops.EFFECTS)
# Programs take these in turn.
FLAGS = ["-O2", "-O2 -ffast-math", "-O1 -g", "-O3 -fno-math-errno", "-O2 -fno-strict-aliasing"]
SANITIZERS = [
    "-fsanitize=thread",
    "-fsanitize=address",
    "-fsanitize-coverage=trace-pc",
    "-fsanitize=undefined -fsanitize-trap=all",
    "-fsanitize=memory",
    "-fsanitize=dataflow",
    "-fsanitize=realtime",
    "-fsanitize=type",
    "-fsanitize=hwaddress",
    "-fsanitize=fuzzer-no-link",
    "-fsanitize=local-bounds",
]

# What the repeats of each call left behind.
Digests = dict[str, set[str]]


def digests(bench: Workbench, program: str, **variables: str) -> Digests:
    lines = map(str.split, bench.run([f"./{program}"], RUNTIME | variables).splitlines())
    return {call: set(repeats) for call, *repeats in lines}


def compare_results(found: Digests, expected: Digests, alone: Digests) -> None:
    if not expected or found.keys() != expected.keys():
        raise Failure("the two builds do not make the same calls")
    for call, repeats in found.items():
        if len(expected[call]) > 1:
            raise Failure(f"{call}: stock disagrees with itself, so the loop is not conforming")
        if len(repeats) > 1:
            raise Failure(f"{call}: stock repeats its result, and the plugin does not")
        if repeats not in [expected[call], alone[call]]:
            raise Failure(f"{call}: stock gives another result, with this team and with one thread")


def is_same(bench: Workbench, first: str, second: str) -> bool:
    return filecmp.cmp(bench.folder / first, bench.folder / second, shallow=False)


def compare(setting: Setting, bench: Workbench) -> Outcomes:
    clang = [llvm_tool("clang"), "-fopenmp", "-w", f"-I{HEADERS}"]
    clang += FLAGS[(setting.seed - 1) % len(FLAGS)].split()
    variables = prepare(bench, setting)
    (bench.folder / "loops.c").write_text(openmp_loops.program(setting.seed, LOOPS))
    bench.run([*clang, "loops.c", "-lm", "-o", "stock"])
    counts = build_with_plugin(bench, [*clang, "loops.c", "-lm", "-o", "auspex"], variables)
    every_choice = [*clang, f"-fpass-plugin={PLUGIN}", "loops.c", "-lm", "-o", "every-choice"]
    bench.run(every_choice, variables | {"AUSPEX_SURVEY": "openmp"})
    if is_same(bench, "stock", "every-choice"):
        raise Failure("no region has any choice")
    expected, alone = digests(bench, "stock"), digests(bench, "stock", OMP_THREAD_LIMIT="1")
    for program in ["auspex", "every-choice"]:
        compare_results(digests(bench, program), expected, alone)

    sanitizer = SANITIZERS[(setting.seed - 1) % len(SANITIZERS)]
    (bench.folder / "few.c").write_text(openmp_loops.program(setting.seed, 4))
    clang += [*sanitizer.split(), "-c", "few.c"]
    bench.run([*clang, "-o", "stock.o"])
    bench.run([*clang, f"-fpass-plugin={PLUGIN}", "-o", "auspex.o"], {"AUSPEX_DECIDER": "stock"})
    if not is_same(bench, "stock.o", "auspex.o"):
        raise Failure(f"with {sanitizer}, the object is not stock's")
    return counts


def add_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("--programs", type=positive, default=110, help=f"of {LOOPS} loops each")


def campaign(options: argparse.Namespace, ledger: Ledger, pool: Executor) -> bool:
    def outcomes(setting: Setting) -> tuple[str, Outcomes]:
        return setting.model, ledger.outcomes(f"openmp-{setting}", partial(compare, setting))

    models, seeds = options.model, range(options.seed, options.seed + options.programs)
    settings = [Setting("predict", models[seed % len(models)], seed) for seed in seeds]
    return report(pool.map(outcomes, settings), [CHANGED] if options.allow_idle else COLUMNS)
