"""The machines that programs are built for and run on, each with a real C library."""

import functools
import hashlib
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ctest.support.toolchain import TARGET, llvm_tool

RUNTIME = Path(__file__).parent / "runtime"
HOST = "x86-64"


@dataclass(frozen=True, kw_only=True)
class Machine:
    """Linux with glibc and libstdc++, unless a subclass says otherwise."""

    name: str
    # Its name among the `targets` of tune's actions.
    tuned_as: str
    flags: tuple[str, ...]
    # Those of these actions that no function may take there.
    barred: tuple[str, ...] = ()
    # What an instruction's address must be a multiple of.
    code_alignment: int = 2
    emulator: tuple[str, ...] = ()
    gnu_linker: str | None = None
    has_exceptions: bool = True

    def compile_flags(self) -> list[str]:
        return list(self.flags)

    def link_flags(self) -> list[str]:
        """They follow the objects. Static under qemu, which then needs no libraries."""
        return ["-static", "-lm"] if self.emulator else ["-lm"]

    def command(self, program: str, arguments: list[str]) -> list[str]:
        return [*self.emulator, f"./{program}", *arguments]


@dataclass(frozen=True, kw_only=True)
class Wasi(Machine):
    has_exceptions: bool = False

    def compile_flags(self) -> list[str]:
        return [*self.flags, "-nostdlibinc", "-idirafter", "/usr/include/wasm32-wasi"]

    def link_flags(self) -> list[str]:
        return ["-Wl,-zstack-size=1048576", "-Wl,--stack-first"]


@dataclass(frozen=True, kw_only=True)
class Firmware(Machine):
    """Bare metal with picolibc and libgcc, and semihosting for files."""

    triple: str
    # The folder of the libraries for this ABI.
    multilib: str
    flash_start: int
    has_exceptions: bool = False

    def compile_flags(self) -> list[str]:
        headers = f"/usr/lib/picolibc/{self.triple}/include"
        return [*self.flags, "-nostdlibinc", "-idirafter", headers]

    def link_flags(self) -> list[str]:
        return [
            *["-nostdlib", "-static", str(start_up(self)), f"-T{RUNTIME}/firmware.ld"],
            f"-Wl,--defsym=FLASH_START={self.flash_start}",
            f"-L/usr/lib/picolibc/{self.triple}/lib/{self.multilib}",
            f"-L{gcc_libraries(self.triple)}/{self.multilib}",
            *["-Wl,--start-group", "-lc", "-lsemihost", "-lgcc", "-Wl,--end-group"],
        ]


@dataclass(frozen=True, kw_only=True)
class CortexM(Firmware):
    """On a whole emulated board, as qemu-arm cannot start with an M-profile core."""

    triple: str = "arm-none-eabi"
    gnu_linker: str | None = "arm-none-eabi-ld"
    flash_start: int = 0

    def command(self, program: str, arguments: list[str]) -> list[str]:
        words = [f"arg={word.replace(',', ',,')}" for word in [program, *arguments]]
        semihosting = ["-semihosting-config", ",".join(["enable=on", *words])]
        devices = ["-nodefaults", "-display", "none"]
        return [*self.emulator, *devices, *semihosting, "-kernel", program]


@functools.cache
def gcc_libraries(triple: str) -> Path:
    ask = [f"{triple}-gcc", "-print-libgcc-file-name"]
    return Path(subprocess.check_output(ask, text=True).strip()).parent


@functools.cache
def start_up(machine: Firmware) -> Path:
    """It outlives the run, so that a failure's commands can be repeated."""
    compiler = [llvm_tool("clang"), *machine.compile_flags(), "-O1", "-c", "-o", "-"]
    code = subprocess.check_output([*compiler, RUNTIME / "firmware.c"])
    path = TARGET / f"safety/start-up/{hashlib.sha256(code).hexdigest()[:12]}.o"
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as whole:
        whole.write(code)
    return Path(whole.name).rename(path)


# The micro:bit has the one Cortex-M0 in qemu. It gets as much memory as the other board.
MICROBIT = "-global nrf51-soc.flash-size=0x400000 -global nrf51-soc.sram-size=0x2000000"

MACHINES = {
    machine.name: machine
    for machine in [
        Machine(name=HOST, tuned_as="x86-64", flags=(), code_alignment=1, gnu_linker="ld.bfd"),
        Machine(
            name="aarch64",
            tuned_as="aarch64",
            flags=("--target=aarch64-linux-gnu",),
            code_alignment=4,
            emulator=("qemu-aarch64", "-cpu", "max,pauth-impdef=on,sve=off"),
            gnu_linker="aarch64-linux-gnu-ld",
        ),
        CortexM(
            name="cortex-m4",
            tuned_as="thumb",
            barred=("share-fragments",),
            flags=("--target=thumbv7em-none-eabi", "-mcpu=cortex-m4", "-mfloat-abi=soft"),
            multilib="thumb/v7e-m/nofp",
            emulator=("qemu-system-arm", "-machine", "mps2-an386"),
        ),
        CortexM(
            name="cortex-m0",
            tuned_as="thumb",
            barred=("renumber", "simplify-counters"),
            flags=("--target=thumbv6m-none-eabi", "-mcpu=cortex-m0"),
            multilib="thumb/v6-m/nofp",
            emulator=("qemu-system-arm", "-machine", "microbit", *MICROBIT.split()),
        ),
        # qemu has no Cortex-M23. But for atomics, its instructions are among the Cortex-M4's.
        CortexM(
            name="cortex-m23",
            tuned_as="thumb",
            flags=("--target=thumbv8m.base-none-eabi", "-mcpu=cortex-m23"),
            multilib="thumb/v8-m.base/nofp",
            emulator=("qemu-system-arm", "-machine", "mps2-an386"),
        ),
        Firmware(
            name="rv32imc",
            tuned_as="riscv32",
            flags=("--target=riscv32-none-elf", "-march=rv32imc", "-mabi=ilp32"),
            triple="riscv64-unknown-elf",
            multilib="rv32im/ilp32",
            flash_start=0x20000000,
            emulator=("qemu-riscv32", "-cpu", "rv32,a=false,f=false,d=false"),
            gnu_linker="riscv64-unknown-elf-ld",
        ),
        Wasi(
            name="wasm32",
            tuned_as="wasm32",
            flags=("--target=wasm32-wasi",),
            emulator=("node", "--no-warnings", str(RUNTIME / "run_wasi.js")),
        ),
        Firmware(
            name="cortex-a7",
            tuned_as="thumb",
            barred=("share-fragments", "echo-runs", "repeat-constants"),
            flags=("--target=arm-none-eabi", "-mcpu=cortex-a7", "-mfloat-abi=soft"),
            triple="arm-none-eabi",
            multilib="thumb/v7-a/nofp",
            flash_start=0x10000,
            emulator=("qemu-arm", "-cpu", "cortex-a7"),
        ),
        Firmware(
            name="rv64imac",
            tuned_as="riscv32",
            flags=("--target=riscv64-none-elf", "-march=rv64imac", "-mabi=lp64"),
            triple="riscv64-unknown-elf",
            multilib="rv64imac/lp64",
            flash_start=0x20000000,
            emulator=("qemu-riscv64",),
        ),
        Machine(
            name="thumbv7",
            tuned_as="thumb",
            barred=("share-fragments", "echo-runs", "spare-helpers"),
            flags=("--target=arm-linux-gnueabihf", "-march=armv7-a", "-mthumb"),
            emulator=("qemu-arm",),
        ),
        Machine(
            name="riscv64",
            tuned_as="riscv32",
            # A function with an unwind entry takes no hop.
            barred=("spare-helpers", "near-calls"),
            flags=("--target=riscv64-linux-gnu",),
            emulator=("qemu-riscv64",),
        ),
    ]
}
