"""Prints the inline logs in a folder. It is also all the Python that a reader of logs needs."""

import json
import sys
from pathlib import Path

for path in sorted(Path(sys.argv[1]).glob("*.inline.jsonl")):
    header, *rows = map(json.loads, path.read_text().splitlines())
    assert (header["format"], header["version"]) == ("auspex-log", 1)
    assert header["decisions"] == len(rows)
    print("log of", header["module"], "in", header["phase"])
    for row in rows:
        line = "{caller} {callee} {ordinal} stock={stock} decision={decision} by={by}".format(**row)
        if row["features"] is not None:
            features = dict(zip(header["features"], row["features"], strict=True))
            line += f" callee_users={features['callee_users']}"
        print(line)
