"""How far what a model learns carries to other code.

  python3 -m lab.benchmarks.generalisation corpus-size --corpus corpus --policy inline --group C++
  python3 -m lab.benchmarks.generalisation releases --corpus corpus

`corpus-size` trains from new weights on ever more of one group's training projects, and measures
the group's test projects. `releases` trains on an old release of a project, and measures a new one.
"""

import argparse
import json
import math
import random
import subprocess
from pathlib import Path
from typing import Any

from ctest.support.arguments import positive
from ctest.support.table import print_table
from ctest.support.toolchain import AUSPEX, TARGET

DESCRIPTION = "corpus_description.json"
# Each old release, and the project of the standard corpus that it became.
RELEASES = {"lua-5.4.8": "lua", "zlib-1.3.1": "zlib", "lua-5.1": "lua", "zlib-1.2.8": "zlib"}
RELEASES |= {"tree-sitter-0.1": "tree-sitter"}
# One survey of each module, or as many trials of `inline`.
COMPILES_PER_MODULE = 12
# For each module: a search and its judging, and the judging before and after the rounds.
COMPILES_PER_ROUND = 36 + 1
JUDGINGS = 5

Project = dict[str, Any]


def auspex(*arguments: object) -> str:
    return subprocess.check_output([AUSPEX, *map(str, arguments)], text=True)


def saved(work: Path, corpus: Path, *options: object) -> str:
    """Under the last `--also` among the options, if there is one."""
    text = auspex("evaluate", *options, "--corpus", corpus, "--json", "--cache", work / "cache")
    report = json.loads(text)
    return f"{[report['saved_percent'], *report['other_saved_percent']][-1]:.2f}%"


def train(work: Path, corpus: Path, models: Path, *options: object) -> None:
    auspex("train", *options, "--corpus", corpus, "-o", models, "--cache", work / "cache")


def projects_in(corpus: Path) -> list[Project]:
    return list(json.loads((corpus / DESCRIPTION).read_text())["auspex_projects"])


def module_count(projects: list[Project]) -> int:
    return sum(len(project["modules"]) for project in projects)


def write_part(corpus: Path, projects: list[Project], folder: Path) -> Path:
    """A corpus of these projects alone, whose files stay where they are."""
    folder.mkdir(parents=True, exist_ok=True)
    for project in projects:
        link = folder / project["name"]
        link.unlink(missing_ok=True)
        link.symlink_to(corpus.resolve() / project["name"])
    description = json.loads((corpus / DESCRIPTION).read_text())
    description["auspex_projects"] = projects
    description["modules"] = [module for project in projects for module in project["modules"]]
    (folder / DESCRIPTION).write_text(json.dumps(description))
    return folder


def corpus_size(corpus: Path, work: Path, policy: str, group: str, seed: int) -> None:
    projects = [project for project in projects_in(corpus) if project["group"] == group]
    training = [project for project in projects if project["split"] == "train"]
    judged = [project for project in projects if project["split"] == "validation"]
    if not training or not judged:
        raise SystemExit(f"the group '{group}' lacks training or validation projects")
    random.Random(seed).shuffle(training)

    test = (policy, "--group", group)
    rule = saved(work, corpus, *test, "--also", f"policies={policy};decider=stock")
    rows: list[list[object]] = [["The plain rule", 0, rule]]
    for count in sorted({math.ceil(len(training) / share) for share in (8, 4, 2, 1)}):
        chosen, models = training[:count], work / f"{policy}-{group}-{seed}-{count}"
        judging = module_count(judged)
        budget = 3 * judging + max(COMPILES_PER_MODULE * module_count(chosen), judging + 8)
        part = write_part(corpus, chosen + judged, models / "corpus")
        train(work, part, models, policy, "--from-stock", "--budget", budget, "--seed", seed)
        rows.append([count, module_count(chosen), saved(work, corpus, *test, "--models", models)])
    print_table(["Training projects", "Modules", "Saved on test"], rows)


def releases(corpus: Path, work: Path, seed: int, names: list[str], rounds: int) -> None:
    rows = []
    for old in names:
        new = RELEASES[old]
        own, models = work / old / "corpus", work / old / "models"
        auspex("corpus", "--standard", "--project", old, "-o", own)
        budget = (rounds * COMPILES_PER_ROUND + JUDGINGS) * module_count(projects_in(own))
        train(work, own, models, "all", "--budget", budget, "--seed", seed)
        rows.append(
            [
                old,
                saved(work, own),
                saved(work, own, "--models", models),
                saved(work, corpus, "--project", new),
                saved(work, corpus, "--project", new, "--models", models),
            ]
        )
    print_table(["Trained on", "Old: embedded", "trained", "New: embedded", "trained"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python3 -m lab.benchmarks.generalisation",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("experiment", choices=["corpus-size", "releases"])
    parser.add_argument("--corpus", type=Path, required=True, help="the standard corpus")
    parser.add_argument("--policy", choices=["inline", "tune", "merge"], default="tune")
    parser.add_argument("--group", default="C thumbv7em")
    parser.add_argument("--release", choices=RELEASES, action="append", help="default: all")
    parser.add_argument("--rounds", type=positive, default=1, help="of searches, on a release")
    parser.add_argument("--seed", type=positive, default=1)
    parser.add_argument("--work", type=Path, default=TARGET / "generalisation", metavar="DIR")
    options = parser.parse_args()
    try:
        if options.experiment == "releases":
            names = options.release or list(RELEASES)
            releases(options.corpus, options.work, options.seed, names, options.rounds)
        else:
            corpus_size(options.corpus, options.work, options.policy, options.group, options.seed)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"error: {error}") from error


if __name__ == "__main__":
    main()
