"""Builds the workloads and runs them, to count blocks or to check that they work."""

import argparse
import shutil
import sys
import time
from pathlib import Path

from ctest.support.toolchain import PLUGIN, TARGET

from .build import Failure, build, run
from .programs import Program, programs

BUILDS = TARGET / "workloads"


def stock_flags(program: Program) -> list[str]:
    return ["-Copt-level=z", "-Ccodegen-units=1"] if program.language == "Rust" else ["-Oz"]


def count(program: Program, options: argparse.Namespace) -> str:
    is_rust = program.language == "Rust"
    if is_rust and options.lto:
        return "left out, as --lto is for C and C++"
    name = program.name + ("@lto" if options.lto else "")
    log = options.output.absolute() / program.split / name
    shutil.rmtree(log, ignore_errors=True)
    log.mkdir(parents=True)
    variables = {"AUSPEX_SURVEY": options.survey, "AUSPEX_LOG": str(log), "RUSTC_BOOTSTRAP": "1"}
    # So that what is learnt here depends on no other model.
    variables["AUSPEX_DECIDER"] = "stock"
    stock = stock_flags(program)
    flags = [*stock, f"-Zllvm-plugins={PLUGIN}" if is_rust else f"-fpass-plugin={PLUGIN}"]
    link_flags = ["-Oz", "-flto", f"-Wl,--load-pass-plugin={PLUGIN}"] if options.lto else []
    executable = build(
        program,
        BUILDS / "count" / name,
        [*flags, "-flto"] if options.lto else flags,
        link_flags,
        variables,
        # A Rust driver holds the library's generic code.
        driver_flags=None if options.lto or is_rust else stock,
        jobs=options.jobs,
        cache=True,
    )
    for arguments in program.runs if options.survey == "heat" else []:
        run(program, executable, arguments, variables)
    return str(log)


def check(program: Program, options: argparse.Namespace) -> str:
    start = time.monotonic()
    folder = BUILDS / "check" / program.name
    executable = build(program, folder, stock_flags(program), jobs=options.jobs, cache=True)
    report = f"build {time.monotonic() - start:.1f} s, runs"

    def measure(arguments: tuple[str, ...]) -> tuple[bytes, str]:
        start = time.monotonic()
        return run(program, executable, arguments), f" {time.monotonic() - start:.2f}"

    report += "".join(measure(arguments)[1] for arguments in program.runs)
    if program.timed:
        (first, _), (second, seconds) = measure(program.timed), measure(program.timed)
        if first != second:
            raise Failure("two timed runs printed different things")
        report += ", timed" + seconds
    return report


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m lab.workloads", description=__doc__)
    commands = parser.add_subparsers(required=True)
    counter = commands.add_parser("count", help="count how often each block runs")
    counter.add_argument("-o", "--output", type=Path, required=True, metavar="RUNS")
    counter.add_argument("--lto", action="store_true", help="count the code of a full LTO link")
    counter.add_argument("--survey", choices=["heat", "speed"], default="heat")
    checker = commands.add_parser("check", help="build with stock -Oz, and run everything")
    for command, action in [(counter, count), (checker, check)]:
        command.set_defaults(action=action)
        command.add_argument("--split", default="train,validation,test", help="default: all")
        command.add_argument("--program", default=",".join(programs()), help="default: all")
        command.add_argument("--jobs", type=int, default=1, help="files to compile at once")
    options = parser.parse_args()
    for given, known in [
        (options.program, programs()),
        (options.split, ["train", "validation", "test"]),
    ]:
        if unknown := set(given.split(",")) - set(known):
            parser.error(f"{', '.join(sorted(unknown))}: not among {', '.join(known)}")
    return options


def main() -> None:
    options = parse()
    failed = []
    for name in options.program.split(","):
        program = programs()[name]
        if program.split not in options.split.split(","):
            continue
        try:
            print(f"{name}: {options.action(program, options)}", flush=True)
        except Failure as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
