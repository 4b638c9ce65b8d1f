"""Compares linked images with the smallest that a stock compiler makes, and runs them all.

python3 -m lab.benchmarks.firmware --target cortex-m4,rust --effort predict,search
"""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from ctest.support.arguments import positive, some_of
from ctest.support.toolchain import EFFORTS

from .build import Build
from .c_builds import GCC_FLAGS, FirmwareBuild, WasmBuild
from .commands import Failure
from .programs import PROGRAMS, RUST_PROGRAMS
from .report import Result, print_sizes, print_summary
from .rust_builds import RustBuild

TARGETS = [*GCC_FLAGS, "wasm32", "rust"]
NAMES = [*PROGRAMS, *RUST_PROGRAMS]


def builds_for(target: str) -> list[Build]:
    if target == "rust":
        return [RustBuild(name, target) for name in RUST_PROGRAMS]
    if target == "wasm32":
        return [WasmBuild(name, target) for name, it in PROGRAMS.items() if not it.needs_setjmp]
    return [FirmwareBuild(name, target) for name in PROGRAMS]


def measure(build: Build, efforts: list[str], settings: list[str]) -> Result | None:
    try:
        stock = build.stock()
        result = Result(build.name, stock, {it: build.ours(it, settings) for it in efforts})
    except Failure as failure:
        print(f"{build.target} {build.name} FAILED: {failure}\n", end="", flush=True)
        return None
    # In one piece, as other threads print too.
    print(f"{build.target} {result}\n", end="", flush=True)
    return result


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=some_of(NAMES), default=NAMES, help=", ".join(NAMES))
    parser.add_argument("--target", type=some_of(TARGETS), default=TARGETS, help=", ".join(TARGETS))
    parser.add_argument("--effort", type=some_of(EFFORTS), default=["predict", "search"])
    parser.add_argument(
        "--stock-only", dest="effort", action="store_const", const=[], help="fills the cache"
    )
    parser.add_argument("--set", action="append", default=[], help="as for `auspex flags`")
    parser.add_argument("--jobs", type=positive, default=os.cpu_count(), help="programs at once")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    builds = [
        build
        for target in options.target
        for build in builds_for(target)
        if build.name in options.program
    ]
    if not builds:
        sys.exit("none of these programs is built for these targets")
    for build in builds:
        build.download()
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda it: measure(it, options.effort, options.set), builds))

    by_target: dict[str, list[Result]] = {}
    failed = []
    for build, result in zip(builds, results, strict=True):
        if result:
            by_target.setdefault(build.target, []).append(result)
        else:
            failed.append(f"{build.name} on {build.target}")
    for target, rows in by_target.items():
        print_sizes(target, rows)
    print_summary(by_target)
    if failed:
        sys.exit(f"Failed, and left out of the tables: {', '.join(failed)}")


main()
