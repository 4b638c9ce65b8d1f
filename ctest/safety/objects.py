"""The sections and symbols of an object, as LLVM's own tools read them."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ctest.support.toolchain import llvm_tool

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
class Object:
    """Of WebAssembly, only `needs` and `offers` are known."""

    needs: set[str]
    offers: set[str]
    sections: list[CodeSection] = field(default_factory=list)
    functions: dict[str, CodeSection] = field(default_factory=dict)
    # The sections that each section refers to.
    leads_to: dict[str, set[str]] = field(default_factory=dict)


def read_objects(bench: Workbench, files: list[Path]) -> list[Object]:
    """All at once, as a tool takes longer to start than to read."""
    if files[0].read_bytes().startswith(b"\0asm"):
        command = [llvm_tool("llvm-nm"), "--extern-only", "--format=posix", "--print-file-name"]
        lines = re.findall(r"(?m)^(.*): (\S+) (\S)", bench.run([*command, *files]))
        tables = [{name: kind for at, name, kind in lines if at == str(it)} for it in files]
        return list(map(from_wasm, tables))
    parts = ["--sections", "--symbols", "--relocations", "--elf-output-style=JSON"]
    return list(map(from_elf, json.loads(bench.run([llvm_tool("llvm-readobj"), *parts, *files]))))


def from_wasm(kinds: dict[str, str]) -> Object:
    needs = {name for name, kind in kinds.items() if kind == "U"}
    return Object(needs, {name for name, kind in kinds.items() if kind not in "Uwv"})


def from_elf(elf: dict[str, Any]) -> Object:
    headers = {it["Section"]["Index"]: it["Section"] for it in elf["Sections"]}
    symbols = [it["Symbol"] for it in elf["Symbols"]]
    uses: dict[int, set[str]] = defaultdict(set)
    leads_to: dict[str, set[str]] = defaultdict(set)
    for table in elf["Relocations"]:
        user = headers[table["SectionIndex"]]["Info"]
        for relocation in table["Relocs"]:
            symbol = symbols[relocation["Relocation"]["Symbol"]["Value"]]
            uses[user].add(symbol["Name"]["Name"])
            leads_to[headers[user]["Name"]["Name"]].add(symbol["Section"]["Name"])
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
    found = Object(set(), set(), list(sections.values()), {}, leads_to)
    for symbol in symbols:
        name, binding = symbol["Name"]["Name"], symbol["Binding"]["Name"]
        index = symbol["Section"]["Value"]
        if index == 0 and binding == "Global":
            found.needs.add(name)
        elif index != 0 and binding != "Local":
            found.offers.add(name)
        if symbol["Type"]["Name"] == "Function" and index in sections:
            found.functions[name] = sections[index]
    return found
