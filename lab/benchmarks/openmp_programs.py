"""Measures the OpenMP pass on whole real programs, as ratios to stock clang in the same run.

    python3 -m lab.benchmarks.openmp_programs
    python3 -m lab.benchmarks.openmp_programs amgcl tsne --models DIR --repeats 9

  Auspex      the plugin, with a file from `auspex machine`
  no machine  the plugin alone
  threshold   the plugin with that file and AUSPEX_DECIDER=stock: a plain work threshold
  auto        no plugin, schedule(runtime) on each loop that has no chunks, and OMP_SCHEDULE=auto
  guided      the same with OMP_SCHEDULE=guided
  serial      the stock program on one thread

Other AUSPEX_* and OMP_* settings are passed on.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ctest.support.arguments import positive, some_of
from ctest.support.pypi import read_recipes
from ctest.support.table import print_table
from ctest.support.toolchain import AUSPEX

from .openmp_builds import (
    Build,
    CompileTime,
    Settings,
    build,
    build_for_omp_schedule,
    time_compiler,
)
from .timing import STOCK, Job

RECIPES = read_recipes(Path(__file__).parent / "workloads/openmp/programs.toml")
MODEL, NO_MACHINE, THRESHOLD, SERIAL = "Auspex", "no machine", "threshold", "serial"
PLUGIN_SIDES = [MODEL, NO_MACHINE, THRESHOLD]
SCHEDULE_SIDES = ["auto", "guided"]

# For each side, the wall seconds of each round.
Rounds = dict[str, list[float]]


@dataclass(frozen=True)
class Result:
    builds: dict[str, Build]
    by_input: dict[str, Rounds]
    by_file: dict[str, CompileTime]


def settings_by_side(machine: Path) -> dict[str, Settings]:
    described = {"AUSPEX_MACHINE": str(machine.resolve())}
    threshold = described | {"AUSPEX_DECIDER": "stock"}
    return {STOCK: None, MODEL: described, NO_MACHINE: {}, THRESHOLD: threshold}


def time_runs(
    builds: dict[str, Build], obedient: Path, arguments: str, scratch: Path, repeats: int
) -> Rounds:
    """The sides take turns and change who goes first.

    Every run must print what stock prints, but those of `obedient`, which follows OMP_SCHEDULE: any
    schedule may round a sum in another way.
    """
    output = scratch / "output"

    def job(program: Path, variables: dict[str, str]) -> Job:
        return Job([str(program), *arguments.split()], scratch, variables, stdout=output)

    jobs = {side: job(built.program, {}) for side, built in builds.items()}
    jobs |= {side: job(obedient, {"OMP_SCHEDULE": side}) for side in SCHEDULE_SIDES}
    jobs[SERIAL] = job(builds[STOCK].program, {"OMP_NUM_THREADS": "1"})
    jobs[STOCK].run()
    expected = output.read_bytes()
    sides = list(jobs)
    rounds: Rounds = {side: [] for side in sides}
    for repeat in range(repeats):
        first = repeat % len(sides)
        for side in sides[first:] + sides[:first]:
            rounds[side].append(jobs[side].run().wall)
            if side not in SCHEDULE_SIDES and output.read_bytes() != expected:
                raise RuntimeError(f"{side}: {jobs[side].command} does not print what stock does")
    return rounds


def measure(name: str, machine: Path, scratch: Path, repeats: int, compiles: int) -> Result:
    recipe = RECIPES[name]
    recipe.fetch()
    print(f"Measuring {name}", file=sys.stderr)
    settings = settings_by_side(machine)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        obedient = pool.submit(build_for_omp_schedule, recipe, scratch / f"{name}-obedient")
        built = pool.map(lambda it: build(recipe, settings[it], scratch / f"{name}-{it}"), settings)
        builds = dict(zip(settings, built, strict=True))
    by_input = {
        size: time_runs(builds, obedient.result(), arguments, scratch, repeats)
        for size, arguments in recipe.inputs.items()
    }
    by_file = {it: time_compiler(recipe, settings[MODEL], it, compiles) for it in recipe.files}
    return Result(builds, by_input, by_file)


def speedup(rounds: Rounds, side: str) -> tuple[float, float]:
    """The median of the rounds' ratios, and their median absolute deviation."""
    ratios = [stock / other for stock, other in zip(rounds[STOCK], rounds[side], strict=True)]
    median = statistics.median(ratios)
    return median, statistics.median(abs(ratio - median) for ratio in ratios)


def print_speedups(results: dict[str, Result]) -> None:
    print("Speedup over stock, ± the median absolute deviation of the rounds")
    sides = [*PLUGIN_SIDES, *SCHEDULE_SIDES, SERIAL]
    runs = {
        f"{name} {size}": rounds
        for name, result in results.items()
        for size, rounds in result.by_input.items()
    }
    rows = [
        [
            run,
            f"{statistics.median(rounds[STOCK]):.2f}",
            *("{:.2f} ± {:.2f}".format(*speedup(rounds, side)) for side in sides),
        ]
        for run, rounds in runs.items()
    ]
    medians = [[speedup(rounds, side)[0] for rounds in runs.values()] for side in sides]
    rows.append(["geomean", "", *(f"{statistics.geometric_mean(it):.2f}" for it in medians)])
    rows.append(["worst", "", *(f"{min(it):.2f}" for it in medians)])
    titles = [f"OMP_SCHEDULE={side}" if side in SCHEDULE_SIDES else side for side in sides]
    print_table(["Run", "stock s", *titles], rows)


def print_compile_times(results: dict[str, Result]) -> None:
    print(f"\nCompile CPU time, {MODEL} over stock (target: at most 1.15)")
    rows = []
    for name, result in results.items():
        times = result.by_file.values()
        whole = CompileTime(sum(it.stock for it in times), sum(it.auspex for it in times))
        file, worst = max(result.by_file.items(), key=lambda item: item[1].ratio)
        worst_file = f"{worst.ratio:.2f} ({Path(file).name}, {worst.stock:.2f} s)"
        rows.append([name, f"{whole.stock:.1f}", f"{whole.ratio:.2f}", worst_file])
    print_table(["Program", "stock s", "whole program", "worst file"], rows)


def print_regions(results: dict[str, Result]) -> None:
    print("\nRegions changed / left alone")
    rows = []
    for name, result in results.items():
        builds = [result.builds[side] for side in PLUGIN_SIDES]
        rows.append([name, *(f"{it.changed} / {it.left_alone}" for it in builds)])
    print_table(["Program", *PLUGIN_SIDES], rows)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m lab.benchmarks.openmp_programs",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("programs", nargs="*", type=some_of(list(RECIPES)), help=", ".join(RECIPES))
    parser.add_argument("--models", type=Path, metavar="DIR", help="instead of the built-in ones")
    parser.add_argument("--machine", type=Path, metavar="FILE", help="instead of measuring anew")
    parser.add_argument("--repeats", type=positive, default=5, help="rounds of runs (default 5)")
    parser.add_argument("--compiles", type=positive, default=1, help="of each file (default 1)")
    return parser.parse_args()


def run(options: argparse.Namespace, scratch: Path) -> None:
    # These two tell the sides apart.
    for variable in ["AUSPEX_MACHINE", "AUSPEX_DECIDER"]:
        os.environ.pop(variable, None)
    if options.models:
        os.environ["AUSPEX_MODELS"] = str(options.models.resolve())
    machine = options.machine or scratch / "machine"
    if not options.machine:
        subprocess.run([AUSPEX, "machine", "-o", machine], stdout=sys.stderr, check=True)
    names = dict.fromkeys(name for names in options.programs for name in names) or RECIPES
    results = {
        name: measure(name, machine, scratch, options.repeats, options.compiles) for name in names
    }
    print_speedups(results)
    print_compile_times(results)
    print_regions(results)


def main() -> None:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            run(options, Path(scratch))
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
