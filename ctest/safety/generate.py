"""Joins Csmith programs into one translation unit."""

import random
import re

from .workbench import Workbench

# Small programs, so that ten thousand take under half an hour. A pointer into a
# packed struct would be misaligned, and so undefined.
OPTIONS = [
    *["--max-funcs", "5", "--max-block-depth", "2", "--max-expr-complexity", "6"],
    *["--max-array-dim", "2", "--max-array-len-per-dim", "5"],
    *["--no-packed-struct", "--no-argc", "--no-hash-value-printf", "--concise"],
]
INCLUDE = '#include "csmith.h"'
FILE_SCOPE_NAME = re.compile(r"\b(g_\d+|func_\d+|[SU]\d+|main)\b")
# Csmith writes indices and loop bounds in decimal, and relies on no value that it writes in hex.
FREE_DIGIT = re.compile(r"(?<=\b0x)[0-9A-F]")


def program(bench: Workbench, seed: int) -> str:
    text = bench.run(["csmith", "--seed", str(seed), *OPTIONS]).replace(INCLUDE, "")
    # External functions outlive inlining, and external variables are not folded away.
    return re.sub(r"(?m)^static (?!long __undefined)", "", text) if seed % 2 else text


def twin(text: str, dice: random.Random) -> str:
    """The same program with a few other constants, which gives the merger something to merge."""
    return FREE_DIGIT.sub(lambda it: it[0] if dice.random() > 0.05 else dice.choice("123"), text)


def translation_unit(programs: list[str]) -> str:
    renamed = [FILE_SCOPE_NAME.sub(rf"p{index}_\1", text) for index, text in enumerate(programs)]
    table = ", ".join(f"p{index}_main" for index in range(len(programs)))
    return "\n".join([INCLUDE, *renamed, f"int (*const programs[])(void) = {{{table}}};\n"])
