"""Builds a suite's test programs for Linux, with clang or rustc."""

from dataclasses import dataclass
from pathlib import Path

from support.projects import Project
from support.toolchain import PLUGIN, llvm_tool

from .workbench import Workbench

HOST = "x86-64"


@dataclass(frozen=True)
class System:
    flags: list[str]
    runner: list[str]


SYSTEMS = {
    HOST: System([], []),
    "thumbv7": System(["--target=arm-linux-gnueabihf", "-march=armv7-a", "-mthumb"], ["qemu-arm"]),
    "aarch64": System(["--target=aarch64-linux-gnu"], ["qemu-aarch64"]),
    "riscv64": System(["--target=riscv64-linux-gnu"], ["qemu-riscv64"]),
}


@dataclass(frozen=True)
class Built:
    objects: list[Path]
    programs: list[Path]


def with_clang(
    bench: Workbench,
    project: Project,
    programs: list[list[str]],
    link_flags: list[str],
    system: System,
    variables: dict[str, str],
) -> Built:
    """Without `variables`, this is a stock build."""
    compiler = [llvm_tool("clang"), "-w", "-c", f"-working-directory={project.root}"]
    compiler += [*system.flags, *project.flags]
    compiler += [f"-fpass-plugin={PLUGIN}"] if variables else []
    objects: dict[str, Path] = {}
    for source in [*project.files, *(source for program in programs for source in program)]:
        objects[source] = bench.folder / f"{len(objects)}-{Path(source).stem}.o"
        bench.run([*compiler, source, "-o", objects[source]], variables)

    # Static, so that qemu needs no libraries.
    linker = [llvm_tool("clang++"), *system.flags, "-fuse-ld=lld", "-static", *link_flags]
    outputs = [bench.folder / f"program{index}" for index in range(len(programs))]
    for program, output in zip(programs, outputs, strict=True):
        bench.run([*linker, *(objects[it] for it in project.files + program), "-o", output])
    return Built(list(objects.values()), outputs)


def with_rustc(
    bench: Workbench,
    crate: str,
    project: Project,
    programs: list[list[str]],
    variables: dict[str, str],
) -> Built:
    """Without `variables`, this is a stock build. rustc's objects are not compared."""
    compiler = ["rustc", "--cap-lints=allow", *project.flags]
    compiler += [f"-Zllvm-plugins={PLUGIN}"] if variables else []
    variables = {**variables, "RUSTC_BOOTSTRAP": "1"}
    library = [f"--crate-name={crate}", "--crate-type=lib", project.root / project.files[0]]
    bench.run([*compiler, *map(str, library)], variables)
    outputs = [bench.folder / f"program{index}" for index in range(len(programs))]
    for [source], output in zip(programs, outputs, strict=True):
        test = ["--test", f"--extern={crate}=lib{crate}.rlib", str(project.root / source)]
        bench.run([*compiler, *test, "-o", output], variables)
    return Built([], outputs)
