"""Checks that programs behave with the plugin as they do with stock clang.

    python3 -m ctest.safety csmith --programs 300 --model random,always
    python3 -m ctest.safety suites --suite bzip2,lua --target aarch64 --effort predict,verify

Results are kept, so a run that is started again goes on where it stopped.
"""

import argparse
import itertools
import os
import resource
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

from ctest.support.arguments import positive, some_of
from ctest.support.toolchain import EFFORTS, TARGET

from . import csmith, gcc, gcc_tests, matrix, openmp, openmp_programs, suites
from .freestanding import MAX_PROGRAMS, TARGETS
from .ledger import Ledger
from .machines import HOST, MACHINES
from .workbench import MODELS, Failure, Setting


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m ctest.safety",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def add_list(command: argparse.ArgumentParser, option: str, known: Iterable[str]) -> None:
        names = list(known)
        text = f"some of {','.join(names)}; default: all"
        command.add_argument(option, type=some_of(names), default=names, help=text)

    def add_command(name: str, text: str, targets: Iterable[str]) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=text)
        add_list(command, "--target", targets)
        add_list(command, "--effort", EFFORTS)
        add_list(command, "--model", MODELS)
        command.add_argument("--seed", type=positive, default=1, help="the first seed")
        command.add_argument("--jobs", type=positive, default=len(os.sched_getaffinity(0)))
        command.add_argument("--results", type=Path, default=TARGET / "safety", metavar="DIR")
        command.add_argument(
            "--allow-idle", action="store_true", help="pass even if some action never fired"
        )
        return command

    generated = add_command("csmith", "generated programs", TARGETS)
    generated.add_argument("--programs", type=positive, default=10_000, help="how many to compare")
    generated.add_argument(
        "--batch",
        type=int,
        choices=range(1, MAX_PROGRAMS),
        default=20,
        metavar="N",
        help="programs in each translation unit",
    )
    add_list(add_command("suites", "the projects' own tests", MACHINES), "--suite", suites.suites())
    flags = add_command("matrix", "a few programs under many flags", MACHINES)
    flags.add_argument(
        "--mixed",
        type=positive,
        metavar="N",
        help="draw N combinations of options, in place of each option alone",
    )
    flags.add_argument(
        "--program",
        type=some_of([matrix.OWN, *suites.in_c_or_cxx()]),
        default=[matrix.OWN],
        help=f"with --mixed, names of suites in C or C++; default: {matrix.OWN}",
    )
    borrowed = add_command("gcc", "the tests of GCC and libstdc++", MACHINES)
    add_list(borrowed, "--suite", gcc_tests.SUITES)
    borrowed.add_argument(
        "--batches", type=positive, metavar="N", help="at most so many of each suite on each target"
    )
    openmp.add_options(add_command("openmp", "generated OpenMP loops", [HOST]))
    openmp_programs.add_options(add_command("openmp-programs", "others' OpenMP code", [HOST]))
    return parser.parse_args()


def campaign(options: argparse.Namespace, ledger: Ledger, pool: Executor) -> bool:
    if options.command == "openmp":
        return openmp.campaign(options, ledger, pool)
    if options.command == "openmp-programs":
        return openmp_programs.campaign(options, ledger, pool)
    if options.command == "csmith":
        batches = csmith.schedule(
            options.seed, options.batch, options.target, options.effort, options.model
        )
        return csmith.campaign(ledger, pool, batches, options.programs, options.batch)
    ways = list(itertools.product(options.effort, options.model))
    if options.command == "matrix":
        if options.mixed:
            endless = matrix.mixed_draws(options.program, options.target, ways, options.seed)
            return matrix.campaign(ledger, pool, list(itertools.islice(endless, options.mixed)))
        draws = matrix.plain_draws(options.target, ways, options.seed)
        return matrix.campaign(ledger, pool, list(draws))
    if options.command == "gcc":
        scheduled = gcc.schedule(options.suite, options.target, ways, options.seed, options.batches)
        return gcc.campaign(ledger, pool, scheduled)
    settings = [
        Setting(effort, model, options.seed) for effort in options.effort for model in options.model
    ]
    return suites.campaign(ledger, pool, options.suite, options.target, settings)


def main() -> bool:
    options = parse_arguments()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ledger = Ledger(options.results)
    with ThreadPoolExecutor(options.jobs) as pool:
        agrees = campaign(options, ledger, pool)
    all_fired = ledger.fired.report()
    return agrees and (all_fired or options.allow_idle)


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except (Failure, subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"safety: {error}")
