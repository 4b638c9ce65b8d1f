"""Builds and runs a batch of programs without a C library, which starts in no time."""

import signal
import struct
from dataclasses import dataclass
from pathlib import Path

from ctest.support.toolchain import llvm_tool

from .machines import MACHINES, RUNTIME
from .workbench import Workbench

CSMITH_HEADERS = "/usr/include/csmith"
# The request that start.c reads has one bit for each.
MAX_PROGRAMS = 32


@dataclass(frozen=True)
class Target:
    machine: str
    flags: list[str]
    runner: list[str]

    def compiler(self) -> list[str]:
        # Csmith's programs may loop for ever, and reach union members through pointers.
        defined = ["-fno-finite-loops", "-fno-strict-aliasing"]
        headers = ["-nostdlibinc", f"-I{RUNTIME}", "-idirafter", CSMITH_HEADERS]
        return [llvm_tool("clang"), "-w", "-c", *self.flags, *defined, *headers]

    def build_runtime(self, bench: Workbench) -> list[Path]:
        sources = [RUNTIME / "start.c", RUNTIME / "builtins.c"]
        bench.run([*self.compiler(), "-O1", "-ffreestanding", *sources])
        return [bench.folder / f"{source.stem}.o" for source in sources]

    def link(self, bench: Workbench, name: str, runtime: list[Path]) -> None:
        if self.machine == "wasm32":
            resources = bench.run([llvm_tool("clang"), "-print-resource-dir"]).strip()
            builtins = f"{resources}/lib/wasi/libclang_rt.builtins-wasm32.a"
            linker = [llvm_tool("wasm-ld"), "--no-entry", "--export=run_program", builtins]
            linker.append("-zstack-size=1048576")
        else:
            linker = [llvm_tool("ld.lld")]
        bench.run([*linker, "--threads=1", f"{name}.o", *runtime, "-o", name])

    def run(self, bench: Workbench, name: str, indices: list[int], limit_ms: int) -> dict[int, str]:
        """Each program's checksum in hex, or how it ended."""
        results: dict[int, str] = {}
        while pending := [index for index in indices if index not in results]:
            request = Path(f"{name}-request-{len(results)}")
            chosen = sum(1 << index for index in pending)
            (bench.folder / request).write_bytes(struct.pack("<II", limit_ms, chosen))
            process = bench.attempt([*self.runner, f"./{name}"], stdin=request)
            checksums = struct.iter_unpack("<Q", process.stdout)
            found = [f"0x{value:016x}" if value else "an empty checksum" for (value,) in checksums]
            is_late = process.returncode == -signal.SIGVTALRM
            found.append("a timeout" if is_late else f"status {process.returncode}")
            results.update(zip(pending, found, strict=False))
        return results


def is_checksum(result: str) -> bool:
    return result.startswith("0x")


def on(name: str, runner: list[str], *more_flags: str) -> Target:
    return Target(name, [*MACHINES[name].flags, *more_flags], runner)


TARGETS = {
    "x86-64": on("x86-64", []),
    "no-unwind": on("x86-64", [], "-fno-asynchronous-unwind-tables"),
    "aarch64": on("aarch64", ["qemu-aarch64"]),
    "cortex-m4": on("cortex-m4", ["qemu-arm"]),
    "rv32imc": on("rv32imc", ["qemu-riscv32"]),
    "wasm32": on("wasm32", ["node", str(RUNTIME / "run_wasm.js")]),
}
