"""Searches for a better plain rule of `tune`, and for new recipes.

  python3 -m lab.benchmarks.rules --corpus corpus --group 'C riscv32'

It measures each single change on some training modules, and breeds the best recipes. Those that
gain are measured again on validation modules. A winner still needs its argument and its tests.
"""

import argparse
import random
import subprocess
from pathlib import Path

from ctest.support.arguments import positive
from ctest.support.table import print_table

from .candidates import offspring, single_changes
from .sample import Sample

TARGETS = {
    "C": "x86-64",
    "C thumbv7em": "thumb",
    "C thumbv6m": "thumb",
    "C riscv32": "riscv32",
    "C aarch64": "aarch64",
}
PARENTS = 3
# In percent.
LEAST_GAIN = 0.04


def search(options: argparse.Namespace) -> None:
    training = Sample(options.corpus, options.group, "train", options.modules)
    changes = single_changes(TARGETS[options.group], "".join(it.ir for it in training.modules))
    gains = {change: training.gain(change) for change in changes}
    draws = random.Random(options.seed)
    for _ in range(options.offspring):
        recipes = sorted((it for it in gains if it.recipe), key=gains.__getitem__, reverse=True)
        child = offspring(recipes[:PARENTS], draws)
        gains[child] = gains.get(child) or training.gain(child)

    winners = [it for it, (gain, error) in gains.items() if gain > max(LEAST_GAIN, error)]
    winners.sort(key=gains.__getitem__, reverse=True)
    validation = Sample(options.corpus, options.group, "validation", options.modules)
    rows = [
        [str(winner), *(f"{gain:+.2f}% ± {error:.2f}" for gain, error in figures)]
        for winner in winners
        for figures in [(gains[winner], validation.gain(winner))]
    ]
    print(f"{len(winners)} of {len(gains)} candidates gain on {options.group}:\n")
    print_table(["Change", "Training, ± standard error", "Validation"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python3 -m lab.benchmarks.rules",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--corpus", type=Path, required=True, help="the standard corpus")
    parser.add_argument("--group", choices=TARGETS, default="C")
    parser.add_argument("--modules", type=positive, default=12, help="of each split")
    parser.add_argument("--offspring", type=positive, default=3, help="recipes to breed")
    parser.add_argument("--seed", type=positive, default=1)
    try:
        search(parser.parse_args())
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"error: {error}") from error


if __name__ == "__main__":
    main()
