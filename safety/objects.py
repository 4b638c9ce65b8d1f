"""The sections and symbols of an object, as LLVM's own tools read them."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from support.toolchain import llvm_tool

from .workbench import Workbench

SHF_EXECINSTR, SHF_GROUP = 0x4, 0x200


@dataclass(frozen=True)
class CodeSection:
    name: str
    alignment: int
    is_comdat: bool
    # The symbols that its relocations name.
    uses: set[str]


@dataclass(frozen=True)
class Function:
    section: CodeSection
    offset: int


@dataclass(frozen=True)
class Object:
    """Of WebAssembly, only `needs` and `offers` are known."""

    needs: set[str]
    offers: set[str]
    sections: list[CodeSection] = field(default_factory=list)
    functions: dict[str, Function] = field(default_factory=dict)


def read_object(bench: Workbench, file: Path) -> Object:
    if file.read_bytes().startswith(b"\0asm"):
        lines = bench.run([llvm_tool("llvm-nm"), "--extern-only", "--format=posix", file])
        kinds = dict(line.split()[:2] for line in lines.splitlines())
        needs = {name for name, kind in kinds.items() if kind == "U"}
        return Object(needs, {name for name, kind in kinds.items() if kind not in "Uwv"})

    parts = ["--sections", "--symbols", "--relocations", "--elf-output-style=JSON"]
    [elf] = json.loads(bench.run([llvm_tool("llvm-readobj"), *parts, file]))
    headers = {it["Section"]["Index"]: it["Section"] for it in elf["Sections"]}
    uses: dict[int, set[str]] = defaultdict(set)
    for table in elf["Relocations"]:
        names = {it["Relocation"]["Symbol"]["Name"] for it in table["Relocs"]}
        uses[headers[table["SectionIndex"]]["Info"]] |= names
    sections = {
        index: CodeSection(
            header["Name"]["Name"],
            header["AddressAlignment"],
            bool(header["Flags"]["Value"] & SHF_GROUP),
            uses[index],
        )
        for index, header in headers.items()
        if header["Flags"]["Value"] & SHF_EXECINSTR and header["Size"]
    }
    found = Object(set(), set(), list(sections.values()))
    for symbol in (it["Symbol"] for it in elf["Symbols"]):
        name, binding = symbol["Name"]["Name"], symbol["Binding"]["Name"]
        index = symbol["Section"]["Value"]
        if index == 0 and binding == "Global":
            found.needs.add(name)
        elif index != 0 and binding != "Local":
            found.offers.add(name)
        if symbol["Type"]["Name"] == "Function" and index in sections:
            # The lowest bit of an address marks Thumb code.
            is_arm = elf["FileSummary"]["Arch"] in ("arm", "thumb")
            found.functions[name] = Function(sections[index], symbol["Value"] & ~int(is_arm))
    return found
