"""The ways to build a program that the matrix draws from."""

from dataclasses import dataclass, field, replace
from typing import Any

from .machines import HOST, MACHINES, Machine

X86, A64, M4, M0, RV32, WASM = HOST, "aarch64", "cortex-m4", "cortex-m0", "rv32imc", "wasm32"
ELF = tuple(name for name in MACHINES if name != WASM)
LINUX = (X86, A64, "thumbv7", "riscv64")


@dataclass(frozen=True)
class Option:
    flags: str
    on: tuple[str, ...] = tuple(MACHINES)
    # Otherwise no emulator or library here supports it, and the program is only linked.
    runs: bool = True
    # Flags that it cannot go with, by how they start.
    excludes: tuple[str, ...] = ()
    # For an ABI, the fields of the machine that differ. Its flags then join the machine's.
    abi: dict[str, Any] | None = field(default=None, compare=False)

    def applied_to(self, machine: Machine) -> Machine:
        if self.abi is None:
            return machine
        return replace(machine, flags=(*machine.flags, *self.flags.split()), **self.abi)


def cortex(flags: str, multilib: str, runs: bool = True) -> Option:
    return Option(flags, (M4,), runs, abi={"multilib": f"thumb/{multilib}"})


def rv32(march: str, multilib: str, runs: bool = True) -> Option:
    fields = {
        "multilib": multilib,
        "code_alignment": 2 if "c" in march.partition("_")[0] else 4,
        "emulator": ("qemu-riscv32",),
    }
    return Option(f"-march={march} -mabi={multilib.partition('/')[2]}", (RV32,), runs, abi=fields)


# It stands for the machine's own GNU ld.
GNU_LD = "-fuse-ld=bfd"
FULL_LTO = Option("-flto=full", excludes=("-fuse-ld",))
# Sanitizers with a runtime need a dynamic program.
STATIC = ("-static",)

# Each of these can keep an action from firing, and so hide what another would show. So each is
# also tried with no other.
FOREGROUND = {
    "abi": [
        Option("-mno-red-zone", (X86,)),
        Option("-mcmodel=medium -mlarge-data-threshold=16", (X86,)),
        # With a section for each function, stock's exceptions are not caught.
        Option("-mcmodel=large", (X86,), excludes=("-ffunction-sections",)),
        Option("-mcmodel=tiny", (A64,), excludes=("-fuse-ld",)),
        Option("-march=x86-64-v3", (X86,)),
        Option("-march=armv8.5-a -mstrict-align -ffixed-x18", (A64,)),
        cortex("-mfloat-abi=hard -mfpu=fpv4-sp-d16", "v7e-m+fp/hard"),
        cortex("-mfloat-abi=softfp -mfpu=fpv4-sp-d16", "v7e-m+fp/softfp"),
        cortex("-mcpu=cortex-m3", "v7-m/nofp"),
        cortex("-mcpu=cortex-m33 -mfloat-abi=hard", "v8-m.main+fp/hard", runs=False),
        Option("-mlong-calls -DFAR_CALLS -ffixed-r9", (M4, M0)),
        rv32("rv32i", "rv32i/ilp32"),
        rv32("rv32ec", "rv32e/ilp32e"),
        rv32("rv32imc", "rv32em/ilp32e"),
        rv32("rv32imafdc_zba_zbb_zbs", "rv32imafdc/ilp32d"),
        rv32("rv32imc_zcb_zcmp", "rv32im/ilp32", runs=False),
        Option("-mcmodel=medany -mno-relax", (RV32,)),
        Option("-msave-restore", (RV32, "rv64imac", "riscv64")),
        Option("-marm", ("thumbv7",)),
        Option("-mcpu=cortex-a7 -mfpu=neon-vfpv4", ("thumbv7",)),
        Option("-mthumb", ("cortex-a7",)),
        Option("-msimd128 -mtail-call", (WASM,)),
    ],
    "defence": [
        Option("-mretpoline", (X86,)),
        Option("-mharden-sls=all", (X86, A64)),
        Option("-fzero-call-used-regs=all-gpr", (X86, A64)),
        Option("-fzero-call-used-regs=used-gpr", (X86,)),
        Option("-fcf-protection=full", (X86,)),
        Option("-mbranch-protection=standard", (A64,)),
        Option("-mbranch-protection=pac-ret+leaf", (A64,)),
        Option("-fstack-protector-strong", (X86, M4, RV32)),
        Option("-fstack-protector-all", (X86, A64)),
        Option("-fstack-clash-protection", (X86, A64)),
        Option("-fsanitize=shadow-call-stack -ffixed-x18", (A64,), runs=False),
        Option("-fsanitize=shadow-call-stack", (RV32,), runs=False),
        Option("-mexecute-only", (M4,)),
    ],
    "level": [Option("-Os"), Option("-Os -ffunction-sections", (M4, RV32))],
    "restraint": [
        Option("-mno-outline", (X86, A64, M4, RV32)),
        Option("-mno-save-restore", (RV32,), excludes=("-msave-restore",)),
        Option("-fno-omit-frame-pointer -fno-jump-tables", (X86, M4)),
    ],
    "instrumentation": [
        Option("-fsanitize=address", (X86,), excludes=STATIC),
        Option("-fsanitize=undefined -fsanitize-trap=all", (X86, M4)),
        Option("-fprofile-instr-generate -fcoverage-mapping", (X86,)),
        Option("--coverage", (X86,)),
    ],
    "assembler": [Option("-save-temps=obj", (X86, A64, M4, RV32), excludes=("-flto", "-g"))],
    "lto": [
        # On riscv64, stock gives some of ThinLTO's objects another ABI, and cannot link them.
        Option("-flto=thin", tuple(set(MACHINES) - {"riscv64"}), excludes=("-fuse-ld",)),
        FULL_LTO,
    ],
}

BACKGROUND = {
    "sections": [Option("-ffunction-sections -fdata-sections -Wl,--gc-sections")],
    "fortification": [Option("-D_FORTIFY_SOURCE=2", ELF), Option("-D_FORTIFY_SOURCE=3", LINUX)],
    "debug": [Option("-g")],
    "unwinding": [
        Option("-fexceptions", ELF),
        Option("-fno-asynchronous-unwind-tables", LINUX),
    ],
    "addresses": [
        Option("-fPIC", LINUX),
        Option("-fno-pic -no-pie", (X86,)),
        Option("-static", (X86,)),
    ],
    "linker": [
        Option(GNU_LD, (X86, A64, M4, M0)),
        # Debian's crashes on clang's debug information, and takes ilp32e only with RV32E.
        Option(GNU_LD, (RV32,), excludes=("-g", "-mabi=ilp32e")),
    ],
}


def go_together(options: list[Option]) -> bool:
    flags = [flag for option in options for flag in option.flags.split()]
    return not any(flag.startswith(option.excludes) for option in options for flag in flags)
