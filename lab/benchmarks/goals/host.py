"""Times the builds of one program against each other."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lab.workloads.build import Failure, run
from lab.workloads.programs import Program

from .host_builds import Builder, children_seconds
from .results import Result
from .sides import BASE, TWIN, Side

# Gets the name of a build that is left out, and why.
Complain = Callable[[str, Exception], None]


def measure(
    builder: Builder, sides: list[Side], repeats: int, complain: Complain
) -> dict[str, Result]:
    row = {}
    for side in sides:
        try:
            row[side.name] = builder.result(side)
        except Failure as failure:
            complain(side.name, failure)
    if BASE not in row:
        return {}
    row = {BASE: row[BASE], TWIN: replace(row[BASE], samples=[])} | row
    with tempfile.TemporaryDirectory() as scratch:
        # Paths of one length give every build the same stack, and the twin pages of its own.
        copies = {name: Path(scratch, f"{index:03}") for index, name in enumerate(row)}
        for name, copy in copies.items():
            shutil.copy(row[name].executable, copy)
        samples = take_turns(builder.program, copies, repeats, complain)
    results = {name: replace(row[name], samples=seconds) for name, seconds in samples.items()}
    return results if BASE in results else {}


def take_turns(
    program: Program, executables: dict[str, Path], repeats: int, complain: Complain
) -> dict[str, list[float]]:
    """CPU seconds by round. Every run must print what stock prints."""
    try:
        expected = run(program, executables[BASE], program.timed)
    except Failure as failure:
        complain(BASE, failure)
        return {}
    samples: dict[str, list[float]] = {name: [] for name in executables}
    for repeat in range(repeats):
        names = list(samples)
        first = repeat % max(len(names), 1)
        for name in names[first:] + names[:first]:
            try:
                start = children_seconds()
                output = run(program, executables[name], program.timed)
                samples[name].append(children_seconds() - start)
                if output != expected:
                    raise Failure(f"it prints something else than {BASE}")
            except Failure as failure:
                complain(name, failure)
                del samples[name]
    return samples
