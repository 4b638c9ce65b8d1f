"""What is measured, and the ratios that follow from it."""

import json
import statistics
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from .sides import BASE


@dataclass(frozen=True)
class Result:
    executable: str
    bytes: int
    compile_seconds: float
    rival: str | None
    # CPU seconds in each round, or one count of instructions.
    samples: list[float]


# By program, then by build.
Results = dict[str, dict[str, Result]]
Ratio = Callable[[Result, Result], float]


def paired(ours: Result, base: Result) -> list[float]:
    return [one / other for one, other in zip(ours.samples, base.samples, strict=True)]


def time(ours: Result, base: Result) -> float:
    return statistics.median(paired(ours, base))


def least_time(ours: Result, base: Result) -> float:
    return min(ours.samples) / min(base.samples)


def spread(ours: Result, base: Result) -> float:
    """The median distance of the rounds' ratios from their median, as a share of it."""
    middle = time(ours, base)
    return statistics.median(abs(ratio / middle - 1) for ratio in paired(ours, base))


def size(ours: Result, base: Result) -> float:
    return ours.bytes / base.bytes


def compile_time(ours: Result, base: Result) -> float:
    return ours.compile_seconds / base.compile_seconds


def builds(results: Results) -> list[str]:
    fullest_first = sorted(results.values(), key=len, reverse=True)
    return list(dict.fromkeys(build for row in fullest_first for build in row))


def ratios(results: Results, ratio: Ratio, build: str, base: str = BASE) -> dict[str, float]:
    """For each program that has both builds."""
    rows = {name: row for name, row in results.items() if build in row and base in row}
    return {name: ratio(row[build], row[base]) for name, row in rows.items()}


def geomean(results: Results, ratio: Ratio, build: str) -> float:
    return statistics.geometric_mean(ratios(results, ratio, build).values())


def save(machines: dict[str, Results], path: Path) -> None:
    path.write_text(json.dumps(machines, default=asdict, indent=1) + "\n")


def load(path: Path) -> dict[str, Results]:
    return {
        machine: {
            program: {build: Result(**fields) for build, fields in row.items()}
            for program, row in results.items()
        }
        for machine, results in json.loads(path.read_text()).items()
    }
