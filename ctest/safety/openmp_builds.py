"""Builds OpenMP code with and without the plugin, and counts what became of its regions."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from ctest.support.table import print_table
from ctest.support.toolchain import PLUGIN, REPOSITORY

from .ledger import FAILED, Outcomes
from .workbench import Setting, Workbench

THREADS = range(1, 9)
# Eight threads may share two cores. With a fixed order of combining, stock's sums are repeatable.
RUNTIME = {"OMP_WAIT_POLICY": "passive", "KMP_DETERMINISTIC_REDUCTION": "true"}
MACHINE = REPOSITORY / "lab/tables/openmp/libomp-22/machine.json"

REGIONS, CHANGED = "Regions", "Changed"
# What a changed region's remark says when it may run in each way.
WAYS = {
    "Serial": "serial, like",
    "Static chunks": "schedule(static",
    "Dynamic": ":dynamic",
    "Guided": ":guided",
    "Smaller team": "num_threads(",
    "Memory tested": "only if the guard",
}
COLUMNS = [REGIONS, CHANGED, *WAYS]


def prepare(bench: Workbench, setting: Setting) -> dict[str, str]:
    """Without a machine of several cores, few regions would get another schedule or team."""
    machine = bench.folder / "machine.json"
    machine.write_text(json.dumps(json.loads(MACHINE.read_text()) | {"cores": max(THREADS)}))
    return bench.prepare(setting) | {"AUSPEX_MACHINE": str(machine)}


def build_with_plugin(
    bench: Workbench, command: Sequence[str | Path], variables: dict[str, str]
) -> Outcomes:
    """How many regions there are of each of `COLUMNS`."""
    flags = [f"-fpass-plugin={PLUGIN}", "-Rpass=auspex-openmp", "-Rpass-missed=auspex-openmp"]
    errors = bench.succeed([*command, *flags, "-fno-caret-diagnostics"], variables).stderr
    remarks = [it for it in errors.decode(errors="replace").splitlines() if "auspex openmp:" in it]
    changed = [remark for remark in remarks if "left alone:" not in remark]
    counts = {way: sum(text in remark for remark in changed) for way, text in WAYS.items()}
    counts |= {REGIONS: len(remarks), CHANGED: len(changed)}
    return {column: str(count) for column, count in counts.items()}


def report(results: Iterable[tuple[str, Outcomes]], needed: Iterable[str]) -> bool:
    """Prints a row for each name. Says if all agree, and some region is in each needed column."""
    rows: dict[str, Counter[str]] = {}
    for name, outcomes in results:
        row = rows.setdefault(name, Counter())
        row["Differ" if FAILED in outcomes else "Agree" if outcomes else "Not counted"] += 1
        row.update({column: int(outcomes.get(column, 0)) for column in COLUMNS})
    columns = ["Agree", "Differ", "Not counted", *COLUMNS]
    print_table(
        ["", *columns], [[name, *(row[it] for it in columns)] for name, row in rows.items()]
    )
    total = sum(rows.values(), Counter[str]())
    if missing := [column for column in needed if not total[column]]:
        print(f"No region counts as: {', '.join(missing)}")
    return not total["Differ"] and not missing
