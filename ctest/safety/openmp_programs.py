"""Runs OpenMP code that others wrote on 1 to 8 threads, beside stock."""

import argparse
import re
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

from ctest.support.arguments import some_of
from ctest.support.gcc import gcc_sources
from ctest.support.pypi import Recipe, read_recipes
from ctest.support.toolchain import REPOSITORY, llvm_tool

from .ledger import Ledger, Outcomes
from .openmp_builds import CHANGED, RUNTIME, THREADS, build_with_plugin, prepare, report
from .workbench import Failure, Setting, Workbench

RECIPES = read_recipes(REPOSITORY / "lab/benchmarks/workloads/openmp/programs.toml")
LIBGOMP = "libgomp"
PROGRAMS = [*RECIPES, LIBGOMP]
LIBGOMP_FOLDERS = ["libgomp.c", "libgomp.c++", "libgomp.c-c++-common"]
# Such a test needs a device, a special environment, or other files.
UNSUITED = re.compile(
    r"dg-(do (compile|link)|set-target-env-var|additional-sources|shouldfail)|omp (declare )?target"
)
HAS_LOOP = re.compile(r"omp (parallel )?(for|loop)")
TEST_SECONDS = 120
# A driver takes a size and a number of rounds. More would only repeat the same calls.
ROUNDS = 10


def run(bench: Workbench, command: Sequence[str], threads: int) -> tuple[int, bytes]:
    variables = RUNTIME | {"OMP_NUM_THREADS": str(threads)}
    result = bench.attempt(command, variables, seconds=TEST_SECONDS)
    return result.returncode, result.stdout


def compare_project(recipe: Recipe, setting: Setting, bench: Workbench) -> Outcomes:
    """Each run must print what stock prints on some number of threads."""
    root = recipe.fetch()
    flags = [f"-I{root / flag[2:]}" if flag.startswith("-I") else flag for flag in recipe.flags]
    command: list[str | Path] = [llvm_tool("clang++"), "-O2", "-fopenmp", "-w", *flags]
    command += [*(root / file for file in recipe.files), *recipe.link_flags]
    bench.run([*command, "-o", "stock"])
    counts = build_with_plugin(bench, [*command, "-o", "auspex"], prepare(bench, setting))
    arguments = [recipe.inputs["small"].split()[0], str(ROUNDS)]
    expected = {run(bench, ["./stock", *arguments], threads) for threads in THREADS}
    if any(status != 0 or not output for status, output in expected):
        raise Failure("stock's build fails, or prints nothing")
    for threads in THREADS:
        if run(bench, ["./auspex", *arguments], threads) not in expected:
            raise Failure(f"on {threads} threads, it prints what stock never does")
    return counts


def compare_test(source: Path, setting: Setting, bench: Workbench) -> Outcomes:
    """A test checks itself. It counts if a region changes, and stock passes it on some team."""
    clang = llvm_tool("clang" if source.suffix == ".c" else "clang++")
    command: list[str | Path] = [clang, "-O2", "-fopenmp", "-w", source, "-lm"]
    try:
        counts = build_with_plugin(bench, [*command, "-o", "auspex"], prepare(bench, setting))
    except Failure:
        if bench.attempt([*command, "-o", "stock"]).returncode != 0:
            return {}
        raise
    if counts[CHANGED] == "0":
        return {}
    bench.run([*command, "-o", "stock"])
    passing = [threads for threads in THREADS if run(bench, ["./stock"], threads)[0] == 0]
    for threads in passing:
        if run(bench, ["./auspex"], threads)[0] != 0:
            raise Failure(f"it fails on {threads} threads, where stock passes")
    return counts if passing else {}


def libgomp_tests() -> list[Path]:
    """Those that hold a loop which a team shares."""
    folders = [gcc_sources() / "libgomp/testsuite" / folder for folder in LIBGOMP_FOLDERS]
    sources = sorted(path for folder in folders for path in folder.glob("*.[cC]"))
    texts = ((source, source.read_text(errors="replace")) for source in sources)
    return [it for it, text in texts if HAS_LOOP.search(text) and not UNSUITED.search(text)]


def add_options(command: argparse.ArgumentParser) -> None:
    text = f"some of {','.join(PROGRAMS)}; default: all"
    command.add_argument("--program", type=some_of(PROGRAMS), default=PROGRAMS, help=text)


def campaign(options: argparse.Namespace, ledger: Ledger, pool: Executor) -> bool:
    settings = [Setting("predict", model, options.seed) for model in options.model]
    jobs: list[tuple[str, str, Callable[[Setting, Workbench], Outcomes]]] = []
    for name in options.program:
        if name == LIBGOMP:
            tests = libgomp_tests()
            jobs += [
                (name, f"{it.parent.name}-{it.name}", partial(compare_test, it)) for it in tests
            ]
        else:
            RECIPES[name].fetch()
            jobs.append((name, name, partial(compare_project, RECIPES[name])))
    runs = [
        (
            f"{name}, {setting.model}",
            pool.submit(ledger.outcomes, f"openmp-{job}-{setting}", partial(compare, setting)),
        )
        for name, job, compare in jobs
        for setting in settings
    ]
    return report(((row, run.result()) for row, run in runs), [CHANGED])
