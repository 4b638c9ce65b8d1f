"""every_action.py ACTIONS.json TARGET COMPILE...: each action must change the target's object.

An action that names a pass or an option which LLVM lacks would do nothing, and say nothing.
"""

import functools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

description, target, *command = sys.argv[1:]
actions = [
    it for it in json.loads(Path(description).read_text())["actions"] if target in it["targets"]
]
# ../../link has the tests of these.
FOR_A_LINK = [("thumb", "share-fragments"), ("riscv32", "near-calls")]
actions = [it for it in actions if (target, it["name"]) not in FOR_A_LINK]
assert len(actions) > 15, f"few actions on {target}"
only = str(Path(__file__).with_name("only.sh"))


@functools.cache
def build(policies, actions, *flags):
    words = ["env", f"POLICIES={policies}", "bash", only, actions, *command, *flags]
    return subprocess.run([*words, "-c", "-o", "-"], check=True, stdout=subprocess.PIPE).stdout


def changes_code(name):
    # Some do what stock does at -Oz anyway, or make up for an early action.
    settings = [("",), ("", "-Os"), ("no-reassociate",)]
    # These shift the advice of regalloc.
    policies = "tune,regalloc" if "-values" in name else "tune"
    return any(
        build(policies, f"{name},{base}", *flags) != build(policies, base, *flags)
        for base, *flags in settings
    )


problems = []
# Without a plugin, nothing stands between the passes and this list of them.
stock = [word for word in command if "pass-plugin" not in word]
stock += [
    "-c",
    "-o",
    os.devnull,
    "-mllvm",
    "-opt-bisect-limit=-1",
    "-Xclang",
    "-fdebug-pass-manager",
]
listing = subprocess.run(stock, check=True, capture_output=True, text=True).stderr
passes = set(re.findall(r"unning pass(?: \(\d+\)|:) (.*?) on ", listing))
options = subprocess.run(["llc", "--help-list-hidden"], check=True, capture_output=True, text=True)
options = set(re.findall(r"^  --?([\w-]+)", options.stdout, re.MULTILINE))

for action in actions:
    name = action["name"]
    if action["skips"] and not passes.intersection(action["skips"]):
        problems.append(f"{name} skips no pass that runs")
    for option in filter(None, [action["sets"], *action["yields_to"]]):
        if option not in options:
            problems.append(f"{name} names the unknown option {option}")
    if not changes_code(name):
        problems.append(f"{name} changes nothing")
sys.exit("\n".join(problems) or 0)
