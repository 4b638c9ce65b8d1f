"""The instructions of an object's functions, as llvm-objdump prints them."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from ctest.support.toolchain import llvm_tool

from .workbench import Workbench

SYMBOL = re.compile(r"(?m)^[0-9a-f]+ .* F \S+\t([0-9a-f]+) (?:\.hidden )?(.*)$")
LABEL = re.compile(r"([0-9a-f]+) <(?!\.L|\$)(.*)>:")
INSTRUCTION = re.compile(r" *([0-9a-f]+): *\t(.*)")
# Not those of Arm's literals, which belong to no instruction.
RELOCATION = re.compile(
    r"\t+[0-9a-f]+: +R_(?!RISCV_(?:RELAX|ALIGN)|ARM_ABS32)\w+\t(.+?)([+-]0x[0-9a-f]+)?"
)


@dataclass
class Instruction:
    address: int
    # With single spaces, and without comments.
    text: str
    # The symbol or section that it names, and how far past its start.
    target: str = ""
    offset: int = 0

    def __str__(self) -> str:
        return f"{self.text} {self.target}".strip()


@dataclass
class Routine:
    section: str
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(f"{it}\n" for it in self.instructions)


Routines = dict[str, Routine]


def disassemble(bench: Workbench, files: list[Path]) -> list[Routines]:
    command = [
        llvm_tool("llvm-objdump"),
        "--syms",
        "--disassemble",
        "--reloc",
        "--no-show-raw-insn",
    ]
    listings = re.split(r"(?m)^.*:\tfile format .*$", bench.run([*command, *files]))
    return list(map(parse, listings[1:]))


def parse(listing: str) -> Routines:
    routines: Routines = {}
    sizes = {name: int(size, 16) for size, name in SYMBOL.findall(listing)}
    section, current, end = "", Routine(""), math.inf
    for line in listing.splitlines():
        if heading := re.fullmatch("Disassembly of section (.*):", line):
            section = heading[1]
        elif label := LABEL.fullmatch(line):
            current = routines[label[2]] = Routine(section)
            end = int(label[1], 16) + (sizes.get(label[2]) or math.inf)
        elif found := INSTRUCTION.fullmatch(line):
            # What follows a function is padding, or data that a sanitizer puts before the next.
            if int(found[1], 16) >= end:
                current = Routine(section)
            named = re.search(r"<([^>]+?)(\+0x[0-9a-f]+)?>", found[2])
            text = " ".join(re.split(r"\s(?:<|# |@ |// )", found[2])[0].split())
            target, offset = (named[1], int(named[2] or "0", 16)) if named else ("", 0)
            current.instructions.append(Instruction(int(found[1], 16), text, target, offset))
        elif (found := RELOCATION.fullmatch(line)) and current.instructions:
            last = current.instructions[-1]
            # On x86-64, a displacement counts from the end of its four bytes.
            bias = 4 if re.search("R_X86_64_(PC|PLT)32", line) else 0
            last.target, last.offset = found[1], int(found[2] or "0", 16) + bias
    return routines


def locate(routines: Routines, reference: Instruction) -> tuple[str, int] | None:
    """The routine that an instruction names, if it is among these, and the address there."""
    if reference.target in routines:
        return reference.target, routines[reference.target].instructions[
            0
        ].address + reference.offset
    for name, routine in routines.items():
        addresses = (it.address for it in routine.instructions)
        if routine.section == reference.target and reference.offset in addresses:
            return name, reference.offset
    return None
