"""Measures what the plugin costs, as ratios to stock clang in the same run.

    make benchmark
    python3 -m lab.benchmarks.speed scaling --sites 500
    python3 -m lab.benchmarks.speed projects --project lua,sqlite --effort predict,verify

AUSPEX_* settings are passed on, so AUSPEX_MODELS times another model.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from ctest.support.arguments import positive, some_of
from ctest.support.projects import fetch, test_projects
from ctest.support.table import print_table
from ctest.support.toolchain import EFFORTS

from .shapes import SHAPES
from .timing import STOCK, Cost, compare, compile_job

PARTS = ["startup", "scaling", "projects"]


def stock_and_predict(arguments: list[str], folder: Path, repeats: int) -> tuple[Cost, Cost]:
    nowhere, sides = Path(os.devnull), [STOCK, "predict"]
    costs = compare({it: [compile_job(it, arguments, folder, nowhere)] for it in sides}, repeats)
    return costs[STOCK], costs["predict"]


def startup(scratch: Path, repeats: int) -> None:
    print("Start-up on an empty file (target: at most 10% added)")
    (scratch / "empty.c").touch()
    stock, auspex = stock_and_predict(["-Oz", "empty.c"], scratch, repeats)
    for clock, before, after in [("CPU", stock.cpu, auspex.cpu), ("wall", stock.wall, auspex.wall)]:
        added = after / before - 1
        print(f"  {clock:5}{before * 1e3:7.1f} ms stock{after * 1e3:7.1f} ms Auspex{added:+8.1%}")


def growth(small: float, large: float) -> str:
    """A difference of two timings can vanish in noise, or the model can save the compiler work."""
    return f"{large / small:.1f}x" if small > 0 and large > 0 else "-"


def scaling(scratch: Path, repeats: int, sites: int) -> None:
    print("Ten times the call sites (target: the CPU time and memory added grow about tenfold)")
    row = ("  {:14}{:>8}" + "{:>11}" * 5).format
    print(row("shape", "sites", "stock s", "Auspex s", "added s", "stock MiB", "added MiB"))
    for name, generate in SHAPES.items():
        results = []
        for count in [sites, 10 * sites]:
            (scratch / "shape.c").write_text(generate(count))
            # Without code generation, whose time would drown the plugin's.
            stock, auspex = stock_and_predict(["-Oz", "-emit-llvm", "shape.c"], scratch, repeats)
            result = [stock.cpu, auspex.cpu, auspex.cpu - stock.cpu]
            result += [stock.mib, auspex.mib - stock.mib]
            print(row(name, count, *(f"{value:.3f}" for value in result)))
            results.append(result)
        print(row("", "growth", *map(growth, *results)))


def print_ratios(title: str, measure: str, costs: dict[str, dict[str, Cost]]) -> None:
    """For each project, stock's `measure` and each effort's ratio to it."""
    efforts = [side for side in next(iter(costs.values())) if side != STOCK]
    rows, ratios = [], []
    for name, sides in costs.items():
        stock = getattr(sides[STOCK], measure)
        ratios.append([getattr(sides[effort], measure) / stock for effort in efforts])
        rows.append([name, f"{stock:.2f}", *(f"{ratio:.3f}" for ratio in ratios[-1])])
    means = [statistics.geometric_mean(column) for column in zip(*ratios, strict=True)]
    rows.append(["geomean", "", *(f"{mean:.3f}" for mean in means)])
    print(f"\n{title}")
    print_table(["Project", "Stock MiB" if measure == "mib" else "Stock s", *efforts], rows)


def projects(scratch: Path, names: list[str], efforts: list[str], repeats: int) -> None:
    compiles = {}
    for name in names:
        project = fetch(name)
        jobs = {
            side: [
                compile_job(side, [*project.flags, file], project.root, scratch / "object.o")
                for file in project.files
            ]
            for side in [STOCK, *efforts]
        }
        compiles[name] = compare(jobs, repeats)
    targets = "targets: 1.15 for predict, 4 for verify, 40 for search"
    print_ratios(f"Compile CPU time over stock, from source ({targets})", "cpu", compiles)
    targets = "targets: 1.3 for predict, 3 for search"
    print_ratios(f"Peak memory over stock ({targets})", "mib", compiles)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", nargs="?", choices=PARTS, help="default: all")
    parser.add_argument("--repeats", type=positive, help="default: 100 for startup, else 3")
    parser.add_argument("--sites", type=positive, default=1000, help="in the smaller module")
    parser.add_argument(
        "--project",
        type=some_of([*test_projects(), "sqlite"]),
        default=test_projects(),
        help="a comma list of test projects and sqlite; default: the test projects",
    )
    parser.add_argument(
        "--effort", type=some_of(EFFORTS), default=["predict"], help="a comma list, for projects"
    )
    options = parser.parse_args()
    parts = [options.part] if options.part else PARTS

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if "startup" in parts:
            startup(scratch, options.repeats or 100)
        if "scaling" in parts:
            scaling(scratch, options.repeats or 3, options.sites)
        if "projects" in parts:
            projects(scratch, options.project, options.effort, options.repeats or 3)


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, OSError, RuntimeError) as error:
        sys.exit(f"speed.py: {error}")
