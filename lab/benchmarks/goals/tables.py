"""Prints one machine's results."""

import statistics

from ctest.support.table import print_table

from .results import Ratio, Results, builds, compile_time, least_time, ratios, size, spread, time
from .sides import BASE, TWIN


def mean(values: dict[str, float]) -> str:
    return f"{statistics.geometric_mean(values.values()):.3f}" if values else "-"


def worst(values: dict[str, float]) -> str:
    return "{1:.3f} {0}".format(*max(values.items(), key=lambda it: it[1])) if values else "-"


def summary(results: Results, build: str, is_timed: bool) -> dict[str, str]:
    times, sizes = ratios(results, time, build), ratios(results, size, build)
    rival = next(row[build].rival for row in results.values() if build in row)
    cells = {"Build": build, "Programs": str(len(sizes))}
    cells |= {"Size": mean(sizes), "Worst size": worst(sizes)}
    cells |= {"Time" if is_timed else "Instructions": mean(times), "Worst": worst(times)}
    if is_timed:
        cells["By minima"] = mean(ratios(results, least_time, build))
        cells["Spread"] = f"{statistics.median(ratios(results, spread, build).values()):.1%}"
    against_speed = ratios(results, time, build, "O2")
    cells |= {"Over O2": mean(against_speed), "Worst over O2": worst(against_speed)}
    cost = mean(ratios(results, compile_time, build, rival or BASE))
    cells["Compile" if is_timed else "Link"] = "" if build == TWIN else f"{cost} of {rival or BASE}"
    return cells


def print_programs(results: Results, measures: list[Ratio], unit: str) -> None:
    others = [build for build in builds(results) if build != BASE]
    rows = []
    for name, row in results.items():
        base = row[BASE]
        middle = statistics.median(base.samples)
        cells = [
            " / ".join(f"{ratio(row[build], base):.3f}" for ratio in measures)
            if build in row
            else "failed"
            for build in others
        ]
        rows.append([name, f"{middle:,.{3 if unit == 's' else 0}f}", f"{base.bytes:,}", *cells])
    print_table(["Program", f"{BASE} {unit}", f"{BASE} bytes", *others], rows)


def print_results(machine: str, results: Results, is_timed: bool) -> None:
    print(f"\n{machine}: geomeans of ratios to {BASE}\n")
    rows = [summary(results, build, is_timed) for build in builds(results)]
    print_table(list(rows[0]), [list(row.values()) for row in rows])
    if is_timed:
        print(f"\n{machine}: time / time by minima / size\n")
        print_programs(results, [time, least_time, size], "s")
    else:
        print(f"\n{machine}: instructions / size\n")
        print_programs(results, [time, size], "instructions")
