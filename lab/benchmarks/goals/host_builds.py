"""Builds the workloads for this machine, each only once."""

import functools
import resource
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from ctest.support.toolchain import llvm_tool
from lab.benchmarks.firmware.commands import text_and_data, version
from lab.workloads.build import build, call, expand, run
from lab.workloads.programs import DRIVERS, Program

from .cache import cached, digest
from .plugin import Plugin
from .results import Result
from .sides import Side


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@functools.cache
def rust_libraries() -> str:
    return subprocess.check_output(["rustc", "--print=target-libdir"], text=True).strip()


def merge_profiles(folder: Path) -> None:
    raw = sorted(folder.glob("*.profraw"))
    call([llvm_tool("llvm-profdata"), "merge", *raw, "-o", "profile"], folder, {})


@dataclass(frozen=True)
class Builder:
    program: Program
    plugin: Plugin
    lto: bool
    jobs: int
    fresh: bool

    @property
    def is_rust(self) -> bool:
        return self.program.language == "Rust"

    @functools.cached_property
    def source_key(self) -> object:
        program = self.program
        drivers = [DRIVERS / driver for driver in program.drivers]
        headers = sorted({file for driver in drivers for file in driver.parent.glob("*.h")})
        files = [*(program.root / file for file in program.files()), *drivers, *headers]
        compiler = version("rustc" if self.is_rust else llvm_tool("clang"))
        return replace(program, kind="", runs=(), timed=()), digest(files), compiler

    def stock_flags(self, level: str, lto: bool) -> tuple[list[str], list[str]]:
        """For each file, and for the link."""
        if not self.is_rust:
            flags = [f"-O{level}", *(["-flto"] if lto else [])]
            return flags, [*flags, "-Wl,--gc-sections"]
        flags = [f"-Copt-level={level}", "-Ccodegen-units=1"]
        # A panic's location must not make a size depend on where the sources lie.
        flags.append(f"--remap-path-prefix={DRIVERS}=")
        # Without LTO no side can change the standard library, so it stays outside, as libc does.
        shared = ["-Cprefer-dynamic", f"-Clink-arg=-Wl,-rpath,{rust_libraries()}"]
        return flags, ["-Clto=fat"] if lto else shared

    def profile(self, level: str) -> Path:
        """Each level has its own, as inlining comes before the counters. LTO comes after."""
        flags, link_flags = self.stock_flags(level, lto=False)
        generate = "-Cprofile-generate" if self.is_rust else "-fprofile-generate"
        flags.append(generate)
        link_flags += [] if self.is_rust else [generate]

        def make(folder: Path) -> None:
            executable = build(self.program, folder, flags, link_flags, jobs=self.jobs)
            for index, arguments in enumerate(self.program.runs):
                variables = {"LLVM_PROFILE_FILE": f"{folder}/{index}.profraw"}
                run(self.program, executable, arguments, variables)
            merge_profiles(folder)

        words = [expand(self.program, word) for words in self.program.runs for word in words]
        inputs = digest(Path(word.lstrip("<")) for word in words if word.lstrip("<")[:1] == "/")
        key = self.source_key, flags, link_flags, words, inputs
        return cached(f"host/{self.program.name}/profile-O{level}", key, make) / "profile"

    def result(self, side: Side) -> Result:
        """It has no samples yet."""
        flags, link_flags = self.stock_flags(side.level, self.lto)
        if side.has_profile:
            flags.append(f"-{'C' if self.is_rust else 'f'}profile-use={self.profile(side.level)}")
        key = self.source_key, flags, link_flags, self.plugin.key(side, self.lto)

        def make(folder: Path) -> None:
            load, link = [], []
            if self.lto:
                link = self.plugin.link_flags(side, *(["--rustc"] if self.is_rust else []))
            elif side.settings:
                option = "-Zllvm-plugins" if self.is_rust else "-fpass-plugin"
                load = [f"{option}={self.plugin.library}"]
            variables = side.settings | {"RUSTC_BOOTSTRAP": "1"}
            start = children_seconds()
            build(self.program, folder, flags + load, link_flags + link, variables, jobs=self.jobs)
            (folder / "seconds").write_text(str(children_seconds() - start))

        name = f"host/{self.program.name}/{side.name.partition(':')[0]}"
        folder = cached(name, key, make, self.fresh)
        executable, seconds = folder / self.program.name, float((folder / "seconds").read_text())
        return Result(str(executable), text_and_data(executable), seconds, side.rival, [])
