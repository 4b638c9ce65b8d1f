"""Times every variant of a kernel, and finds the best stock one at each size."""

import json
import os
import subprocess
from dataclasses import dataclass
from statistics import geometric_mean, median

from .kernels import HARNESS
from .variants import DEFAULT, Variant, cores

ORACLE = "oracle"
Samples = dict[str, list[float]]


@dataclass(frozen=True)
class Case:
    """One kernel at one size."""

    kernel: str
    size: int
    trips: int
    # The time of a call, for each variant and for ORACLE.
    ns: dict[str, float]
    # The oracle's pick from each half of the samples.
    best: list[str]
    # Variants whose results differ from the serial copy's.
    wrong: list[str]

    def speedup(self, side: str, over: str = DEFAULT) -> float:
        return self.ns[over] / self.ns[side]


def score(samples: Samples, stock: list[str]) -> tuple[dict[str, float], list[str]]:
    """The oracle picks on each half and is scored on the other, so luck earns it nothing."""
    halves = [{name: median(ns[start::2]) for name, ns in samples.items()} for start in (0, 1)]
    searched = [name for name in stock if name in samples]
    best = [min(searched, key=half.__getitem__) for half in halves]
    ns = {name: geometric_mean(half[name] for half in halves) for name in samples}
    ns[ORACLE] = geometric_mean([halves[1][best[0]], halves[0][best[1]]])
    return ns, best


def measure(
    kernel: str, size: str, rounds: int, stock: list[Variant], others: list[Variant]
) -> list[Case]:
    """`size` is one size, or a time such as `3ms` at which growing sizes stop.

    The oracle searches `stock`, and never `others`.
    """
    subjects = [*stock[:2], *others]
    variants = [*subjects, *stock[2:]]
    command = [
        *(str(HARNESS / "openmp-compare"), kernel, size, str(rounds), str(len(subjects))),
        *(f"{variant.threads}:{variant.library}" for variant in variants),
    ]
    # Thread i keeps one CPU whatever the size of the team.
    team = {"KMP_AFFINITY": "granularity=fine,scatter", "OMP_NUM_THREADS": str(cores())}
    output = subprocess.check_output(command, env=os.environ | team, text=True)
    rows = [json.loads(line) for line in output.splitlines()]

    cases: list[Case] = []
    for n, trips in dict.fromkeys((row["size"], row["trips"]) for row in rows):
        by_name = {variants[row["variant"]].name: row for row in rows if row["size"] == n}
        samples = {name: row["ns"] for name, row in by_name.items()}
        ns, best = score(samples, [variant.name for variant in stock])
        if cases:
            # A variant that was pruned as hopeless keeps its last ratio to the default.
            last = cases[-1]
            ns = {name: ns[DEFAULT] / last.speedup(name) for name in last.ns} | ns
        wrong = [name for name, row in by_name.items() if row["wrong"]]
        cases.append(Case(kernel, n, trips, ns, best, wrong))
    return cases
