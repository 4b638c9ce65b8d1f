"""Times the `openmp` policy against the default and an exhaustive search, on held-out kernels.

Run it on a quiet machine: python3 -m lab.benchmarks.openmp_kernels
"""

import argparse
import json
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from ctest.support.arguments import positive
from ctest.support.toolchain import AUSPEX, PLUGIN

from .openmp import report
from .openmp.cases import measure
from .openmp.compile_time import cpu_ratio
from .openmp.kernels import Kernel, build_catalog
from .openmp.variants import (
    CONTROL,
    cores,
    joined_source,
    plugin_builds,
    rival_variants,
    stock_variants,
)

TARGETS = {
    "short cheap loop": ("short_cheap_loop", 96),
    "the same, large": ("short_cheap_loop", 200_000),
    "the same, larger": ("short_cheap_loop", 2_000_000),
    "triangular loop": ("triangular_loop", 2000),
}
TARGET_ROUNDS = 30


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python3 -m lab.benchmarks.openmp_kernels", description=__doc__
    )
    add = parser.add_argument
    add("kernels", nargs="*", help="any kernels, in place of the held-out ones")
    add("--validation", action="store_true", help="use a fixed fifth of the training kernels")
    add("--models", type=Path, metavar="DIR", help="models to use in place of the embedded ones")
    add("--json", type=Path, metavar="FILE", help="also write the figures and every time here")
    add("--rounds", type=int, default=10, choices=range(2, 65), metavar="N", help="samples a size")
    add("--limit-ms", type=positive, default=2, help="sizes grow until a call takes this long")
    return parser


def choose(catalog: dict[str, Kernel], names: list[str], validation: bool) -> list[Kernel]:
    if names:
        return [catalog[name] for name in dict.fromkeys(names)]
    if validation:
        return [kernel for kernel in catalog.values() if kernel.is_for_validation]
    return [kernel for kernel in catalog.values() if kernel.split == "held-out"]


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    if not (AUSPEX.exists() and PLUGIN.exists()):
        parser.error("run `cargo build --release` first")
    catalog = build_catalog()
    if unknown := [name for name in options.kernels if name not in catalog]:
        parser.error(f"no kernel is named {', '.join(unknown)}")
    kernels = choose(catalog, options.kernels, options.validation)
    names = [kernel.name for kernel in kernels]
    target_kernels = [k for k in catalog.values() if k.split == "target" and k not in kernels]
    source = joined_source(kernels + target_kernels)

    stock = stock_variants(source)
    with tempfile.TemporaryDirectory() as scratch:
        builds = plugin_builds(source, options.models, Path(scratch))
        subjects = [*(build.variant for build in builds), replace(stock[1], name=CONTROL)]
        subjects += rival_variants(source)
        cases = []
        for done, name in enumerate(names):
            print(f"[{done + 1}/{len(names)}] {name}", file=sys.stderr)
            cases += measure(name, f"{options.limit_ms}ms", options.rounds, stock, subjects)
        targets = {
            label: measure(name, str(size), TARGET_ROUNDS, stock, subjects)[0]
            for label, (name, size) in TARGETS.items()
        }
        joined = Path(scratch) / "joined.c"
        joined.write_text(source)
        compile_ratios = {
            "a file each": cpu_ratio([kernel.source for kernel in kernels], options.models),
            "all in one file": cpu_ratio([joined], options.models),
        }

    summaries = report.summarise_sides(cases, [variant.name for variant in stock])
    print(f"{len(names)} kernels at {len(cases)} sizes on {cores()} cores, against the default:\n")
    report.print_summaries(summaries)
    print("\nThe named targets, as speedups over the default:\n")
    report.print_cases(list(targets.items()))
    report.print_worst_cases(cases, "auspex")
    print()
    report.print_coverage(builds, names)
    for layout, ratio in compile_ratios.items():
        print(f"Compile CPU time, {layout}: {ratio:.2f} times stock's.")

    if options.json:
        figures = {
            "cores": cores(),
            "sides": [asdict(summary) for summary in summaries],
            "targets": {label: asdict(case) for label, case in targets.items()},
            "left_alone": {build.variant.name: report.untouched(build, names) for build in builds},
            "compile_cpu": compile_ratios,
            "cases": [asdict(case) for case in cases],
        }
        options.json.write_text(json.dumps(figures, indent=1) + "\n")

    wrong = [
        f"{case.kernel} at {case.size} differs from its serial copy in {', '.join(case.wrong)}"
        for case in [*cases, *targets.values()]
        if case.wrong
    ]
    if wrong:
        sys.exit("\n".join(wrong))
    print("Every checked result matches the serial copy's.")


if __name__ == "__main__":
    main()
