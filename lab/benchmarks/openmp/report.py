"""The benchmark's figures and tables."""

from dataclasses import dataclass
from statistics import geometric_mean

from ctest.support.table import print_table

from .cases import ORACLE, Case
from .variants import CONTROL, DEFAULT, PLUGIN_BUILDS, RIVALS, SERIAL, PluginBuild

WORST_CASES = 10


@dataclass(frozen=True)
class Summary:
    side: str
    speedup: float
    share_of_oracle: float
    worst_kernel: str
    worst_kernel_speedup: float
    worst_case: str
    worst_case_speedup: float


def by_kernel(cases: list[Case], side: str, over: str = DEFAULT) -> dict[str, float]:
    """The geomean over each kernel's sizes, so that kernels with many sizes count no more."""
    speedups: dict[str, list[float]] = {}
    for case in cases:
        speedups.setdefault(case.kernel, []).append(case.speedup(side, over))
    return {kernel: geometric_mean(values) for kernel, values in speedups.items()}


def summarise(cases: list[Case], side: str, label: str) -> Summary:
    speedups = by_kernel(cases, side)
    worst_kernel = min(speedups, key=speedups.__getitem__)
    worst_case = min(cases, key=lambda case: case.speedup(side))
    return Summary(
        side=label,
        speedup=geometric_mean(speedups.values()),
        share_of_oracle=geometric_mean(by_kernel(cases, side, ORACLE).values()),
        worst_kernel=worst_kernel,
        worst_kernel_speedup=speedups[worst_kernel],
        worst_case=f"{worst_case.kernel} at {worst_case.size}",
        worst_case_speedup=worst_case.speedup(side),
    )


def summarise_sides(cases: list[Case], stock: list[str]) -> list[Summary]:
    """The best fixed setting is picked on these same cases, which can only flatter it."""
    fixed = max(stock, key=lambda name: geometric_mean(by_kernel(cases, name).values()))
    return [
        summarise(cases, DEFAULT, DEFAULT),
        summarise(cases, CONTROL, CONTROL),
        summarise(cases, fixed, f"best fixed ({fixed})"),
        *(summarise(cases, side, side) for side in [*RIVALS, *PLUGIN_BUILDS, ORACLE]),
    ]


def print_summaries(summaries: list[Summary]) -> None:
    rows = [
        [
            summary.side,
            f"{summary.speedup:.2f}",
            f"{summary.share_of_oracle:.1%}",
            f"{summary.worst_kernel_speedup:.2f} ({summary.worst_kernel})",
            f"{summary.worst_case_speedup:.2f} ({summary.worst_case})",
        ]
        for summary in summaries
    ]
    print_table(["Side", "Speedup", "Share of oracle", "Worst kernel", "Worst size"], rows)


def print_cases(cases: list[tuple[str, Case]]) -> None:
    sides = [SERIAL, *RIVALS, *PLUGIN_BUILDS, ORACLE]
    rows = [
        [
            label,
            case.size,
            f"{case.ns[DEFAULT] / 1000:.2f}",
            *(f"{case.speedup(side):.2f}" for side in sides),
            " or ".join(dict.fromkeys(case.best)),
        ]
        for label, case in cases
    ]
    print_table(["Kernel", "Size", "Default, µs", *sides, "Oracle's pick"], rows)


def print_worst_cases(cases: list[Case], side: str) -> None:
    for over in [DEFAULT, ORACLE]:
        print(f"\nWhere {side} does worst against the {over}, as speedups over the default:\n")
        worst = sorted(cases, key=lambda case: case.speedup(side, over))[:WORST_CASES]
        print_cases([(case.kernel, case) for case in worst])


def untouched(build: PluginBuild, kernels: list[str]) -> list[str]:
    return [kernel for kernel in kernels if kernel not in build.changed]


def print_coverage(builds: list[PluginBuild], kernels: list[str]) -> None:
    for build in builds:
        names = untouched(build, kernels)
        marked = [name if name in build.left_alone else f"{name} (no remark)" for name in names]
        ending = f": {', '.join(marked)}" if names else ""
        print(f"{build.variant.name} leaves {len(names)} of {len(kernels)} kernels alone{ending}.")
