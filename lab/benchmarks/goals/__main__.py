"""Compares the size and the speed of Auspex's goals with those of stock builds."""

import argparse
import functools
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ctest.support.arguments import positive, some_of
from ctest.support.toolchain import EFFORTS
from lab.benchmarks.firmware.programs import PROGRAMS
from lab.workloads.programs import programs

from .firmware import TARGETS, CountedBuild, counter
from .host import measure
from .host_builds import Builder
from .plot import plot
from .plugin import Plugin
from .results import Results, load, save
from .sides import SIDES, Side, variant, with_rivals
from .tables import print_results

failed: list[str] = []


def complain(program: str, build: str, reason: Exception) -> None:
    print(f"{program}, {build} FAILED: {reason}", file=sys.stderr)
    failed.append(f"{program}, {build}")


def on_host(options: argparse.Namespace, sides: list[Side], plugin: Plugin) -> dict[str, Results]:
    timed = [name for name, it in programs().items() if it.timed and it.split in options.split]
    results = {}
    for name in options.program or timed:
        print(name, file=sys.stderr)
        builder = Builder(programs()[name], plugin, options.lto, options.jobs, options.fresh)
        if row := measure(builder, sides, options.repeats, functools.partial(complain, name)):
            results[name] = row
    return {"x86-64 with LTO" if options.lto else "x86-64": results}


def on_qemu(options: argparse.Namespace, sides: list[Side], plugin: Plugin) -> dict[str, Results]:
    machines: dict[str, Results] = {}

    def count(build: CountedBuild) -> Results:
        title = f"{build.name} on {build.target}"
        print(title, file=sys.stderr)
        row = build.results(sides, functools.partial(complain, title))
        return {build.name: row} if row else {}

    counter()
    for target in options.target:
        builds = [CountedBuild(name, target, plugin, options.fresh) for name in options.program]
        for build in builds:
            build.download()
        with ThreadPoolExecutor(options.jobs) as pool:
            machines[target] = dict(row for it in pool.map(count, builds) for row in it.items())
    return machines


def compare(options: argparse.Namespace) -> None:
    chosen = [SIDES[name] for name in options.build or ([] if options.set else options.usual)]
    sides = with_rivals([side.under(options.effort) for side in chosen + options.set])
    with tempfile.TemporaryDirectory() as scratch:
        measured = options.measure(options, sides, Plugin(Path(scratch)))
    machines = {machine: results for machine, results in measured.items() if results}
    if options.json:
        save(machines, options.json)
    for machine, results in machines.items():
        print_results(machine, results, machine not in TARGETS)
    if failed:
        sys.exit(f"Failed, and left out of the tables: {'; '.join(failed)}")


def draw(options: argparse.Namespace) -> None:
    machines = load(options.results)
    machine = options.machine or next(iter(machines), None)
    if machine not in machines:
        sys.exit(f"{options.results} has results for: {', '.join(machines) or 'no machine'}")
    options.output.write_text(plot(machine, machines[machine], machine not in TARGETS))


def add_builds(command: argparse.ArgumentParser, known: list[str], usual: list[str]) -> None:
    command.set_defaults(action=compare, usual=usual)
    add = command.add_argument
    add("--build", type=some_of(known), help=f"of {', '.join(known)}; rivals are added")
    variants = "one more build, such as small:disable=merge,effort=verify"
    add("--set", type=variant, action="append", default=[], metavar="BUILD:N=V,...", help=variants)
    add("--effort", choices=EFFORTS)
    add("--fresh", action="store_true", help="build again, for compile times from one run")
    add("--jobs", type=positive, default=1, help="compiles at once")
    add("--json", type=Path, metavar="FILE", help="gets every sample")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m lab.benchmarks.goals", description=__doc__)
    commands = parser.add_subparsers(required=True)

    host = commands.add_parser("host", help="time the workloads on this machine")
    host.set_defaults(measure=on_host)
    host.add_argument("--split", type=some_of(["train", "validation", "test"]), default=["test"])
    timed = [name for name, program in programs().items() if program.timed]
    host.add_argument("--program", type=some_of(timed), help="of any split")
    host.add_argument("--lto", action="store_true")
    host.add_argument("--repeats", type=positive, default=9, help="rounds; default: 9")
    without_gcc = [name for name, side in SIDES.items() if not side.is_gcc]
    add_builds(host, without_gcc, without_gcc)

    firmware = commands.add_parser("firmware", help="count instructions under qemu")
    firmware.set_defaults(measure=on_qemu)
    firmware.add_argument("--target", type=some_of(TARGETS), default=TARGETS)
    firmware.add_argument("--program", type=some_of(list(PROGRAMS)), default=list(PROGRAMS))
    rare = ["Os", "Oz-pgo", "O2-pgo", "balanced-pgo"]
    add_builds(firmware, list(SIDES), [name for name in SIDES if name not in rare])

    picture = commands.add_parser("plot", help="draw size against time")
    picture.set_defaults(action=draw)
    picture.add_argument("results", type=Path, help="from --json")
    picture.add_argument("-o", "--output", type=Path, required=True, metavar="SVG")
    picture.add_argument("--machine", help="default: the file's first")
    return parser.parse_args()


if __name__ == "__main__":
    options = parse_options()
    try:
        options.action(options)
    except OSError as error:
        sys.exit(str(error))
