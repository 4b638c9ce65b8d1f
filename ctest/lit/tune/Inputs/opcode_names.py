"""opcode_names.py FOLDER LIBLLVM: LLVM must have each opcode that the folder's readers name."""

import re
import sys
from pathlib import Path

folder, library = Path(sys.argv[1]), Path(sys.argv[2]).read_bytes()
unknown = []
# The x86 reader names the stems of opcodes, which go on with a width.
for file, before, after in [
    ("thumb", "t2", ["\0"]),
    ("riscv", "", ["\0"]),
    ("x86", "", ["64r", "\0"]),
]:
    names = set(re.findall(r'"([A-Z]\w+)"', (folder / f"{file}.rs").read_text()))
    assert len(names) > 9, f"{file}.rs names few opcodes"
    for name in names:
        if not any(f"{before}{name}{end}".encode() in library for end in after):
            unknown.append(f"{file}.rs names {name}")
sys.exit("\n".join(unknown) or 0)
