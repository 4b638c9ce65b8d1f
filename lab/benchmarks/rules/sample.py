"""Some modules of one group, optimised once under the plain rules, so that a candidate costs only
their back ends."""

import itertools
import json
import math
import os
import random
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ctest.support.toolchain import PLUGIN, llvm_tool

from .candidates import Candidate

# Smaller ones cost mostly the compiler's start, and larger ones would outweigh the rest.
BITCODE_BYTES = range(25_000, 200_000)
SETTINGS = {"AUSPEX_GOAL": "smallest", "AUSPEX_DECIDER": "stock"}
LINK = ["--unresolved-symbols=ignore-all", "--entry=0", "--static", "--noinhibit-exec"]


def run(command: list[str], text: str | None = None) -> str:
    return subprocess.run(
        command, input=text, env=SETTINGS, text=True, capture_output=True, check=True
    ).stdout


def modules_of(corpus: Path, group: str, split: str, count: int) -> list[Path]:
    """Each project has a turn before any has two."""
    description = json.loads((corpus / "corpus_description.json").read_text())
    draws, projects = random.Random(1), []
    for project in description["auspex_projects"]:
        if (project["group"], project["split"]) == (group, split):
            files = [corpus / f"{module}.bc" for module in project["modules"]]
            projects.append([file for file in files if file.stat().st_size in BITCODE_BYTES])
            draws.shuffle(projects[-1])
    turns = itertools.chain.from_iterable(itertools.zip_longest(*projects))
    return [module for module in turns if module][:count]


class Module:
    def __init__(self, bitcode: Path) -> None:
        flags = bitcode.with_suffix(".cmd").read_text().strip("\0").split("\0")
        self.clang = [llvm_tool("clang"), *flags, f"-fpass-plugin={PLUGIN}", "-x", "ir"]
        to_text = [flag.replace("-emit-obj", "-emit-llvm") for flag in self.clang]
        self.ir = run([*to_text, str(bitcode), "-o", "-"])
        self.plain_bytes = self.linked_bytes(Candidate())

    def linked_bytes(self, candidate: Candidate) -> int:
        ir = candidate.marked(self.ir)
        if candidate.recipe:
            ir = run([llvm_tool("opt"), "-S", f"-passes={','.join(candidate.recipe)}"], ir)
        option = ["-mllvm", f"-{candidate.option}"] if candidate.option else []
        with tempfile.TemporaryDirectory() as folder:
            code, image = f"{folder}/code.o", f"{folder}/image"
            run([*self.clang, "-disable-llvm-passes", *option, "-", "-o", code], ir)
            run([llvm_tool("ld.lld"), *LINK, code, "-o", image])
            text, data = run([llvm_tool("llvm-size"), image]).splitlines()[1].split()[:2]
        return int(text) + int(data)


class Sample:
    def __init__(self, corpus: Path, group: str, split: str, count: int) -> None:
        self.pool = ThreadPoolExecutor(os.cpu_count())
        self.modules = list(self.pool.map(Module, modules_of(corpus, group, split, count)))

    def gain(self, candidate: Candidate) -> tuple[float, float]:
        """The mean percentage saved over the plain rule, and its standard error."""

        def saved(module: Module) -> float:
            return 100 * (1 - module.linked_bytes(candidate) / module.plain_bytes)

        try:
            gains = list(self.pool.map(saved, self.modules))
        except subprocess.CalledProcessError:
            return -math.inf, 0
        return statistics.mean(gains), statistics.stdev(gains) / math.sqrt(len(gains))
