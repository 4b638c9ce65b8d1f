"""Makes copies of a program's bitcode that behave alike, link together, and do not merge."""

import random
import re
from pathlib import Path

from ctest.support.toolchain import llvm_tool

from .commands import cached_output, run

FUNCTION = re.compile(r"^define .*?^}$", re.MULTILINE | re.DOTALL)
# Another instruction may always stand before one of these.
PLACE = re.compile(r"  (%\S+ = )?(load|store|call|tail call|br|ret) ")
PLACES_PER_MARK = 12
MEMORY_EFFECTS = re.compile(r" memory\([^)]*\)")


def whole_program(objects: list[Path]) -> str:
    """As one module's text, in which only `main` is visible."""
    linked = cached_output([llvm_tool("llvm-link"), *objects], [], "linked.bc")
    hide = ["-S", "-passes=internalize,globaldce", "-internalize-public-api-list=main"]
    return cached_output([llvm_tool("opt"), *hide, linked], [], "whole.ll").read_text()


def marked(function: str, draws: random.Random) -> str:
    """With volatile stores at random places. Only the very smallest functions get none."""
    lines = function.split("\n")
    places = [index for index, line in enumerate(lines) if PLACE.match(line)]
    for index in draws.sample(places, (len(places) + PLACES_PER_MARK - 3) // PLACES_PER_MARK):
        lines[index] = f"  store volatile i8 {draws.randrange(128)}, ptr @copy.mark\n{lines[index]}"
    return "\n".join(lines)


def make_copy(program: str, entry: str, folder: Path) -> Path:
    """Its `main` is named `entry`, which also seeds what sets it apart."""
    draws = random.Random(entry)
    text = FUNCTION.sub(lambda function: marked(function[0], draws), program)
    # The marks make these untrue. The link works them out again.
    text = MEMORY_EFFECTS.sub("", text)
    source = folder / f"{entry}.ll"
    source.write_text(text.replace("@main(", f"@{entry}(") + "@copy.mark = internal global i8 0\n")
    run([llvm_tool("llvm-as"), source], folder)
    source.unlink()
    return source.with_suffix(".bc")
