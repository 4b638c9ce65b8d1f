"""Changes to the plain rule of `tune`: its own actions, options of LLVM, and recipes of passes."""

import json
import random
import re
import subprocess
from dataclasses import dataclass

from ctest.support.toolchain import AUSPEX

# Those that no action sets, and that LLVM's sources say might bear on size.
OPTIONS = {
    "": """split-spill-mode=size split-threshold-for-reg-with-hint=0 enable-local-reassign
        regalloc-eviction-max-interference-cutoff=100 join-globalcopies=false terminal-rule=false
        twoaddr-reschedule=false disable-postra-machine-sink disable-cgp-select2branch
        disable-complex-addr-modes enable-andcmp-sinking=false combiner-store-merging=false
        jump-is-expensive disable-early-taildup""",
    "x86-64": """tail-merge-size=1 tail-merge-size=2 enable-misched=false
        fixup-byte-word-insts=false""",
    "thumb": "arm-load-store-opt=false enable-misched=true disable-ifcvt-diamond",
    "riscv32": "tail-merge-size=1 tail-merge-size=2 riscv-enable-sink-fold=false",
}
# LLVM runs each of these on some target.
PASSES = [
    "instcombine<no-verify-fixpoint>",
    "simplifycfg<hoist-common-insts;sink-common-insts>",
    "simplifycfg<switch-range-to-icmp;forward-switch-cond>",
    "jump-threading",
    "correlated-propagation",
    "early-cse<memssa>",
    "mldst-motion",
    "dse",
    "slsr",
    "nary-reassociate",
    "mergereturn",
    "constraint-elimination",
]
MARK = re.compile(r'"auspex-tune"="([^"]*)"')


@dataclass(frozen=True)
class Candidate:
    """The default is the plain rule as it stands."""

    toggled: str = ""
    takes: bool = False
    option: str = ""
    recipe: tuple[str, ...] = ()

    def __str__(self) -> str:
        action = ("with " if self.takes else "without ") + self.toggled if self.toggled else ""
        return action or (self.option and f"-{self.option}") or ",".join(self.recipe)

    def marked(self, ir: str) -> str:
        def change(mark: re.Match[str]) -> str:
            names = [name for name in mark[1].split(",") if name != self.toggled]
            return '"auspex-tune"="{}"'.format(",".join(names + [self.toggled] * self.takes))

        return MARK.sub(change, ir) if self.toggled else ir


def single_changes(target: str, ir: str) -> list[Candidate]:
    """`ir` shows which actions the plain rule takes."""
    taken = ",".join(MARK.findall(ir)).split(",")
    listing = subprocess.check_output([AUSPEX, "features", "--policy", "tune", "--json"])
    toggles = [
        Candidate(toggled=action["name"], takes=action["name"] not in taken)
        for action in json.loads(listing)["actions"]
        if target in action["targets"] and action["kind"].startswith("backend")
    ]
    options = (OPTIONS[""] + " " + OPTIONS.get(target, "")).split()
    return [
        *toggles,
        *(Candidate(option=option) for option in options),
        *(Candidate(recipe=(name,)) for name in PASSES),
    ]


def offspring(parents: list[Candidate], draws: random.Random) -> Candidate:
    """One of the best recipes so far, with the passes of another put into it."""
    first, second = draws.sample(parents, 2)
    place = draws.randint(0, len(first.recipe))
    return Candidate(recipe=first.recipe[:place] + second.recipe + first.recipe[place:])
