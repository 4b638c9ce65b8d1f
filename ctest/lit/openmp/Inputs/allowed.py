"""Prints what each region in a folder of logs is allowed to do."""

import json
import sys
from pathlib import Path

for log in sorted(Path(sys.argv[1]).glob("*openmp*")):
    for region in map(json.loads, log.read_text().splitlines()):
        if allowed := region.get("allowed"):
            shrinks = "keeps its schedule" if allowed["smaller_teams"] else "stays"
            function = region["name"].split(":")[1].partition("#")[0]
            print(f"{function}: {'moves' if allowed['schedules'] else shrinks}")
