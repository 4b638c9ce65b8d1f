#!/usr/bin/env python3
"""Measures what the plugin costs a compile, as ratios to stock clang in the same run.

    make benchmark
    python3 benchmarks/speed.py scaling --sites 500
    python3 benchmarks/speed.py projects --project lua --repeats 5

AUSPEX_* settings are passed on, so AUSPEX_MODELS times another model.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from projects import commands_of, test_projects
from shapes import SHAPES
from timing import TARGET, compare

PARTS = ["startup", "scaling", "projects"]


def startup(scratch: Path, repeats: int) -> None:
    print("Start-up on an empty file (target: at most 10% added)")
    (scratch / "empty.c").touch()
    stock, auspex = compare([["-Oz", "empty.c"]], scratch, repeats)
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
            stock, auspex = compare([["-Oz", "-emit-llvm", "shape.c"]], scratch, repeats)
            result = [stock.cpu, auspex.cpu, auspex.cpu - stock.cpu]
            result += [stock.mib, auspex.mib - stock.mib]
            print(row(name, count, *(f"{value:.3f}" for value in result)))
            results.append(result)
        print(row("", "growth", *map(growth, *results)))


def projects(repeats: int, chosen: list[str]) -> None:
    print("Compile CPU time of the test projects, from source (target: at most 1.05 times stock)")
    row = "  {:16}{:>6}{:>10}{:>10}{:>8}".format
    print(row("project", "files", "stock s", "Auspex s", "ratio"))
    ratios = []
    for name in chosen or test_projects():
        root, commands = commands_of(name, TARGET / "benchmark-sources")
        stock, auspex = compare(commands, root, repeats)
        ratios.append(auspex.cpu / stock.cpu)
        print(
            row(name, len(commands), f"{stock.cpu:.2f}", f"{auspex.cpu:.2f}", f"{ratios[-1]:.3f}")
        )
    print(row("geomean", "", "", "", f"{statistics.geometric_mean(ratios):.3f}"))


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", nargs="?", choices=PARTS, help="default: all")
    parser.add_argument("--repeats", type=positive, help="default: 100 for startup, else 3")
    parser.add_argument("--sites", type=positive, default=1000, help="in the smaller module")
    parser.add_argument(
        "--project", action="append", default=[], choices=test_projects(), help="default: all"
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
            projects(options.repeats or 3, options.project)


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"speed.py: {error}")
