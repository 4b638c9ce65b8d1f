"""Counts how often each action fired, so that agreement with stock means something."""

import functools
import json
import random
import re
import subprocess
import threading
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from ctest.support.table import print_table
from ctest.support.toolchain import AUSPEX

from .machines import MACHINES, Firmware

# The passes whose remarks `Fired.count` needs.
REMARKS = "auspex-(tune|merge)"
INLINED, DECLINED = "inlined, unlike stock", "not inlined, unlike stock"
MERGES = ["merge-identical", "merge-similar", "outline"]
EVERYWHERE = [INLINED, DECLINED, *MERGES, "narrow-tables"]
SPEED = ["inline-hot", "split-cold", "build-brisk", "build-fast", "widen-loops"]
ADVICE, ECHOES = "advise-ranges", "echo-runs"
# While an action is idle, a run tries up to this many more seeds.
SPARE_ROUNDS = 12
# A log has no line for the first, and has the others even where they find nothing to do.
BY_REMARK = {
    "narrow-tables": re.compile(r"auspex merge: narrowed table"),
    "fold-loops": re.compile(r"auspex tune: \d+ loops of .* fold to constants"),
    "spare-helpers": re.compile(r"auspex tune: \d+ places in .* do without a helper"),
    "delay-steps": re.compile(r"auspex tune: \d+ loops of .* step later"),
    "repeat-constants": re.compile(r"auspex tune: .* makes constants again"),
    "near-calls": re.compile(r"auspex tune: calls come near, with [1-9]"),
    "share-fragments": re.compile(r"auspex tune: \d+ places share \d+ fragments"),
}


@functools.cache
def tune_actions() -> dict[str, list[str]]:
    """The targets of each."""
    listing = subprocess.check_output([AUSPEX, "features", "--policy", "tune", "--json"])
    return {action["name"]: action["targets"] for action in json.loads(listing)["actions"]}


def applicable(machine: str) -> list[str]:
    target, barred = MACHINES[machine].tuned_as, MACHINES[machine].barred
    offered = [name for name, targets in tune_actions().items() if target in targets]
    offered += [] if target == "wasm32" else [ADVICE, ECHOES]
    return EVERYWHERE + [name for name in offered if name not in barred]


def taking(actions: list[str]) -> str:
    """A replay file."""
    return "".join(json.dumps({"action": name, "decision": True}) + "\n" for name in actions)


def forced_decisions(seed: int) -> str:
    """A replay file that takes every merge and half of tune's actions.

    An even seed and the next take opposite halves.
    """
    dice = random.Random(seed // 2)
    chosen = MERGES + [name for name in tune_actions() if dice.getrandbits(1) == seed % 2]
    return taking(chosen)


def taken_in(log: Path) -> Counter[str]:
    taken: Counter[str] = Counter()
    header, *lines = map(json.loads, log.read_bytes().splitlines())
    for line in lines:
        if header["policy"] == "inline" and line["decision"] != line["stock"]:
            taken[INLINED if line["decision"] else DECLINED] += 1
        elif "action" in line and line["decision"] and line["action"] not in BY_REMARK:
            taken[line["action"]] += 1
    return taken


class Fired:
    def __init__(self) -> None:
        self.by_machine: dict[str, Counter[str]] = defaultdict(Counter)
        self.lock = threading.Lock()

    def add(self, counts: Mapping[str, Mapping[str, int]]) -> None:
        with self.lock:
            for machine, actions in counts.items():
                self.by_machine[machine].update(actions)

    def count(self, machine: str, logs: Path, remarks: str) -> None:
        taken = Counter({name: len(it.findall(remarks)) for name, it in BY_REMARK.items()})
        self.add({machine: sum(map(taken_in, logs.glob("*.jsonl")), taken)})

    def applicable(self, machine: str) -> list[str]:
        """Those of `speed` count only in a run that has the goal `balanced`."""
        is_balanced = any(counts["build-brisk"] for counts in self.by_machine.values())
        splits = not isinstance(MACHINES[machine], Firmware)
        for_speed = [it for it in SPEED if is_balanced and (splits or it != "split-cold")]
        return applicable(machine) + for_speed

    def idle_on(self, machine: str) -> list[str]:
        return [name for name in self.applicable(machine) if not self.by_machine[machine][name]]

    def report(self) -> bool:
        """Prints the counts, and says if each action fired on each machine where it applies."""
        counts = {name: self.by_machine[name] for name in MACHINES if name in self.by_machine}
        if not counts:
            return True
        applies = {machine: self.applicable(machine) for machine in counts}
        rows = [
            [action, *(counts[it][action] if action in applies[it] else "" for it in counts)]
            for action in [*EVERYWHERE, *tune_actions(), ADVICE, ECHOES, *SPEED]
        ]
        print()
        print_table(["Times fired", *counts], [row for row in rows if set(row[1:]) != {""}])
        idle = {machine: self.idle_on(machine) for machine in counts}
        for machine, actions in idle.items():
            if actions:
                print(f"Never fired on {machine}: {'; '.join(actions)}")
        return not any(idle.values())
