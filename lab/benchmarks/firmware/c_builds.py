"""Builds the C programs for microcontrollers and for WebAssembly."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path

from ctest.safety.machines import MACHINES, RUNTIME, Firmware, Machine, start_up
from ctest.support.archives import NpmPackage
from ctest.support.toolchain import llvm_tool

from .build import Build
from .commands import (
    Command,
    Image,
    auspex_flags,
    cached_output,
    run,
    run_test,
    text_and_data,
)
from .programs import DRIVERS, PROGRAMS, Program, fetch

START = Path(__file__).with_name("start.c")
SECTIONS = ["-ffunction-sections", "-fdata-sections"]
# What GCC needs for clang's ABI, in the place of its --target.
ARM = ["-mthumb", "-fno-short-enums"]
GCC_FLAGS = {"cortex-m4": ARM, "cortex-m0": ARM, "rv32imc": [], "cortex-a7": ARM, "rv64imac": []}
FOR_SIZE = {"rv32imc": ["-msave-restore"], "rv64imac": ["-msave-restore"], "cortex-a7": ["-mthumb"]}
# Not from PATH, where clang would find it too, and run it at every other link.
BINARYEN = NpmPackage(
    "binaryen", "132.0.0", "6543555fb29bb92548f325c7dc18e9ab7dbb1215edda25993d1e3f71d85b8618"
)


class CBuild(Build):
    @property
    def program(self) -> Program:
        return PROGRAMS[self.name]

    @property
    def machine(self) -> Machine:
        return MACHINES[self.target]

    def download(self) -> None:
        fetch(self.program.origin)

    def clang(self) -> list[str]:
        return [llvm_tool("clang"), "-Oz", *self.machine.compile_flags()]

    def sources(self) -> list[Path]:
        return self.program.sources()

    def compile(self, compiler: list[str], sources: list[Path]) -> list[Path]:
        flags = ["-w", *SECTIONS, "-fomit-frame-pointer", *self.program.compile_flags()]
        folders = [Path(flag[2:]) for flag in flags if flag.startswith("-I")]
        headers = sorted(file for folder in folders for file in folder.glob("*.h"))
        return [
            cached_output(
                [*compiler, *flags, "-c", source],
                [source, *headers, *shared_headers(source)],
                f"{source.stem}.o",
            )
            for source in sources
        ]

    @abstractmethod
    def link_flags(self) -> list[str]: ...

    def link_of(self, objects: list[Path], driver: list[str]) -> Command:
        return [*driver, *objects, "-Wl,--gc-sections", *self.link_flags()]

    def link(self, compiler: list[str], linker: list[str]) -> Command:
        return self.link_of(self.compile(compiler, self.sources()), compiler + linker)

    @abstractmethod
    def lld(self) -> list[str]: ...

    def stock_links(self) -> dict[str, Command]:
        return {
            "clang": self.link(self.clang(), self.lld()),
            "clang, LTO": self.link([*self.clang(), "-flto"], self.lld()),
        }

    def our_link(self, effort: str, settings: Sequence[str]) -> Command:
        return self.link([*self.clang(), "-flto"], [*self.lld(), *auspex_flags(effort, settings)])


def shared_headers(source: Path) -> list[Path]:
    return [DRIVERS / "check.h"] if source.is_relative_to(DRIVERS) else []


class FirmwareBuild(CBuild):
    @property
    def machine(self) -> Firmware:
        machine = MACHINES[self.target]
        assert isinstance(machine, Firmware)
        return machine

    def for_size(self) -> list[str]:
        return FOR_SIZE.get(self.target, [])

    def clang(self) -> list[str]:
        return [*super().clang(), *self.for_size()]

    def gcc(self) -> list[str]:
        triple = self.machine.triple
        flags = [*self.machine.flags[1:], *GCC_FLAGS[self.target], *self.for_size()]
        return [f"{triple}-gcc", "-Os", *flags, "-isystem", f"/usr/lib/picolibc/{triple}/include"]

    def lld(self) -> list[str]:
        return ["-fuse-ld=lld", "-Wl,--icf=safe"]

    def sources(self) -> list[Path]:
        return super().sources() + ([] if self.program.has_console else [START])

    def link_flags(self) -> list[str]:
        flags = self.machine.link_flags()
        if not self.program.has_console:
            flags.remove(str(start_up(self.machine)))
        # Not for all: lld would keep it where nothing calls it, and GNU ld would not.
        if self.program.prints_integers:
            flags.insert(0, "-Wl,--defsym=vfprintf=__i_vfprintf")
        return flags

    def link_inputs(self) -> list[Path]:
        return [RUNTIME / "firmware.ld"]

    def stock_links(self) -> dict[str, Command]:
        return {
            "GCC": self.link(self.gcc(), []),
            "GCC, LTO": self.link([*self.gcc(), "-flto"], []),
            **super().stock_links(),
        }

    def measure(self, link: Command, folder: Path) -> Image:
        cost = run([*link, "-o", "image"], folder)
        run_test(self.machine.command("image", self.program.arguments), folder)
        return Image(text_and_data(folder / "image"), cost)


class WasmBuild(CBuild):
    def download(self) -> None:
        super().download()
        BINARYEN.fetch()

    def clang(self) -> list[str]:
        return [*super().clang(), *self.program.wasi_flags]

    def lld(self) -> list[str]:
        return ["--no-wasm-opt"]

    def link_flags(self) -> list[str]:
        return self.machine.link_flags()

    def link_inputs(self) -> list[Path]:
        return [BINARYEN.fetch() / "package.json"]

    def measure(self, link: Command, folder: Path) -> Image:
        cost = run([*link, "-o", "linked"], folder)
        custom_sections = ["--strip-debug", "--strip-producers", "--strip-target-features"]
        wasm_opt: Command = ["node", BINARYEN.fetch() / "bin/wasm-opt", "-Oz", *custom_sections]
        run([*wasm_opt, "linked", "-o", "image"], folder)
        run_test(self.machine.command("image", self.program.arguments), folder)
        return Image((folder / "image").stat().st_size, cost)
