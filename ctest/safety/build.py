"""One side of a comparison: stock's build of some programs, or the plugin's."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ctest.support.toolchain import AUSPEX, PLUGIN, TARGET, llvm_tool

from .actions import REMARKS
from .machines import Firmware, Machine, Wasi
from .workbench import Failure, Setting, Workbench

RUN_LIMIT_SECONDS = 300
TERSE = ["-fno-caret-diagnostics", "-fno-crash-diagnostics"]
PLUGIN_FLAGS = [f"-fpass-plugin={PLUGIN}", f"-Rpass={REMARKS}", *TERSE]
STORE = TARGET / "safety/store"
CXX_SUFFIXES = {".C", ".cc", ".cpp", ".cxx"}


@dataclass(frozen=True)
class Run:
    status: int
    output: bytes
    # In bytes, and only on bare metal.
    deepest_stack: int | None = None


class Build:
    """Without a setting it is stock's. `flags` go to every compile and link; lld is the default."""

    def __init__(
        self,
        bench: Workbench,
        machine: Machine,
        flags: Sequence[str],
        setting: Setting | None = None,
        linker: str | None = None,
    ) -> None:
        self.bench = bench.within("auspex" if setting else "stock")
        self.machine, self.flags, self.setting, self.linker = machine, list(flags), setting, linker
        self.variables = self.bench.prepare(setting) if setting else {}
        self.has_lto = any(flag.startswith("-flto") for flag in flags)
        levels = [flag for flag in flags if flag.startswith("-O")]
        self.may_outline = levels[-1:] == ["-Oz"] and "-mno-outline" not in flags
        self.has_cxx = False
        # The native objects: those of the compiles, or with LTO those of the links.
        self.objects: list[Path] = []
        self.compiled = self.linked = self.ran = 0

    def compile(self, source: str | Path, flags: Sequence[str] = ()) -> Path:
        output = self.bench.folder / f"{self.compiled}-{Path(source).stem}.o"
        self.compiled += 1
        self.has_cxx |= Path(source).suffix in CXX_SUFFIXES or "-xc++" in [*self.flags, *flags]
        command = [llvm_tool("clang"), "-w", "-c", *self.machine.compile_flags(), *self.flags]
        self.execute([*command, *flags, source, "-o", output], PLUGIN_FLAGS)
        if not self.has_lto:
            self.objects.append(output)
        return output

    def link(self, objects: Sequence[Path], flags: Sequence[str] = ()) -> Path:
        output = self.bench.folder / f"program{self.linked}"
        self.linked += 1
        driver = llvm_tool("clang++" if self.has_cxx else "clang")
        command = [driver, "-w", *self.machine.flags, *self.flags]
        plugin = []
        if self.has_lto and self.setting:
            ask = [AUSPEX, "flags", "--link", "--lines", "--plugin", PLUGIN, "--store", STORE]
            plugin = self.bench.run([*map(str, ask)], self.variables).splitlines()
            plugin.append(f"-Wl,-mllvm,-pass-remarks={REMARKS}")
        elif not isinstance(self.machine, Wasi):
            linker = shutil.which(self.linker) if self.linker else llvm_tool("ld.lld")
            command.append(f"--ld-path={linker or self.linker}")
        if self.has_lto:
            command += ["-Wl,--threads=1", f"-Wl,--lto-obj-path={output}-lto.o"]
        self.execute([*command, *objects, *flags, *self.machine.link_flags(), "-o", output], plugin)
        native = sorted(self.bench.folder.glob(f"{output.name}-lto.o*"))
        self.objects += [file for file in native if file.stat().st_size]
        return output

    def execute(self, command: Sequence[str | Path], plugin: list[str]) -> None:
        """`plugin` has the flags that stock's command lacks."""
        if self.setting and plugin:
            self.bench.run_counting([*command, *plugin], self.variables, self.machine.name)
        else:
            self.bench.succeed(command)

    def run(
        self,
        program: Path,
        arguments: Sequence[str] = (),
        stdin: Path | None = None,
        seconds: float = RUN_LIMIT_SECONDS,
    ) -> Run:
        """Keeps all that it printed in `outputN`."""
        command = self.machine.command(program.name, list(arguments))
        process = self.bench.attempt(command, stdin=stdin, seconds=seconds)
        (self.bench.folder / f"output{self.ran}").write_bytes(process.stdout + process.stderr)
        self.ran += 1
        if not isinstance(self.machine, Firmware):
            return Run(process.returncode, process.stdout)
        depth = re.search(rb"deepest stack: (\d+)\Z", process.stderr)
        if process.returncode == 0 and not depth:
            raise Failure(f"{program} ended without a word on its stack")
        return Run(process.returncode, process.stdout, int(depth[1]) if depth else None)
