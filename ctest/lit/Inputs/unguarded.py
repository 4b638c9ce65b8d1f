"""unguarded.py FOLDER: fails if an exported function in its Rust sources has no guard."""

import re
import sys
from pathlib import Path

text = "\n".join(file.read_text() for file in sorted(Path(sys.argv[1]).rglob("*.rs")))
hooks = re.findall(r"#\[unsafe\(no_mangle\)\]\n.*?fn (\w+)(.*?)\n}\n", text, re.DOTALL)
assert len(hooks) == text.count("no_mangle") > 20
bare = [name for name, body in hooks if not re.search(r"guarded\w*\(|handle\s*\.with\(", body)]
sys.exit(f"no guard in {bare}" if bare else 0)
