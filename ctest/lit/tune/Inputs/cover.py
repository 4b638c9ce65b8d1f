"""cover.py TUNE.json SOURCE PLUGIN TARGET TRIPLE FLAGS...: the flags must cover its features."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

description, source, plugin, target, triple, *builds = sys.argv[1:]
missing = set(json.loads(Path(description).read_text())["target_features"][target])
for flags in builds:
    clang = ["clang", "-Oz", triple, *flags.split(), source]
    ir = subprocess.run([*clang, "-S", "-emit-llvm", "-O0", "-o-"], check=True, capture_output=True)
    missing -= set(re.findall(r'[",]\+([\w.-]+)', ir.stdout.decode()))
    tuned = [*clang, f"-fpass-plugin={plugin}", "-Rpass-missed=auspex-tune", "-c", "-o", os.devnull]
    result = subprocess.run(tuned, capture_output=True, text=True)
    if result.returncode or "left alone" in result.stderr:
        sys.exit(f"{flags}: {result.stderr}")
sys.exit(f"no build has {sorted(missing)}" if missing else 0)
