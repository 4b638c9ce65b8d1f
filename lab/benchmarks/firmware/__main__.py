"""Compares linked firmware images with the smallest that GCC or clang makes, and runs each of ours.

python3 -m lab.benchmarks.firmware --target cortex-m4 --effort predict,search
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ctest.safety.machines import MACHINES, Firmware
from ctest.support.arguments import some_of
from ctest.support.table import print_table
from ctest.support.toolchain import AUSPEX, EFFORTS, PLUGIN, TARGET, llvm_tool

from .programs import PROGRAMS

COMMON = ["-w", "-ffunction-sections", "-fdata-sections", "-fomit-frame-pointer"]
# For GCC, in place of clang's --target.
ARM = ["-mthumb", "-fno-short-enums"]
GCC_FLAGS = {"cortex-m4": ARM, "cortex-m0": ARM, "rv32imc": []}


@dataclass(frozen=True)
class Image:
    bytes: int
    link_seconds: float


def run(command: Sequence[str | Path], folder: Path) -> float:
    """Gives its CPU time, with that of the processes that it waited for."""
    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen(command, cwd=folder, stdout=said, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        said.seek(0)
        if status:
            raise SystemExit(f"{' '.join(map(str, command))}\n{said.read().decode()[-2000:]}")
    return usage.ru_utime + usage.ru_stime


def measure(name: str, target: str, efforts: list[str], settings: list[str]) -> dict[str, Image]:
    program, machine = PROGRAMS[name], MACHINES[target]
    assert isinstance(machine, Firmware)
    sources, flags = program.sources_and_flags()
    flags += COMMON + (["-msave-restore"] if target == "rv32imc" else [])
    clang = [llvm_tool("clang"), "-Oz", *machine.compile_flags(), *flags]
    gcc = [f"{machine.triple}-gcc", "-Os", *machine.flags[1:], *GCC_FLAGS[target], *flags]
    gcc += ["-isystem", f"/usr/lib/picolibc/{machine.triple}/include"]
    lld = ["-fuse-ld=lld", "-Wl,--icf=safe"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def link(driver: list[str]) -> Image:
            objects = sorted(folder.glob("*.o"))
            command = [*driver, *objects, "-Wl,--gc-sections", *machine.link_flags(), "-o", "image"]
            seconds = run(command, folder)
            sizes = subprocess.check_output([llvm_tool("llvm-size"), folder / "image"], text=True)
            return Image(sum(map(int, sizes.splitlines()[1].split()[:2])), seconds)

        images = {}
        for way, compiler, linker in [
            ("GCC", gcc, []),
            ("GCC, LTO", [*gcc, "-flto"], []),
            ("clang", clang, lld),
            ("clang, LTO", [*clang, "-flto"], lld),
        ]:
            run([*compiler, "-c", *sources], folder)
            images[way] = link(compiler + linker)
        for effort in efforts:
            ask = [str(AUSPEX), "flags", "--link", "--lines", f"--plugin={PLUGIN}"]
            ask += [f"--store={TARGET}/store", "--set=goal=smallest", f"--set=effort={effort}"]
            ours = subprocess.check_output([*ask, *settings], text=True).splitlines()
            images[effort] = link([*clang, "-flto", *lld, *ours])
            run(machine.command("image", program.arguments), folder)
        return images


def report(target: str, rows: dict[str, dict[str, Image]], efforts: list[str]) -> None:
    stock = [way for way in next(iter(rows.values())) if way not in efforts]

    def share(images: dict[str, Image], effort: str) -> float:
        return images[effort].bytes / min(images[way].bytes for way in stock)

    def time(images: dict[str, Image], effort: str) -> float:
        return images[effort].link_seconds / images["clang, LTO"].link_seconds

    table: list[list[object]] = [
        [name, *(it[way].bytes for way in stock), *(f"{1 - share(it, e):.1%}" for e in efforts)]
        for name, it in rows.items()
    ]
    shares = [statistics.geometric_mean(share(it, e) for it in rows.values()) for e in efforts]
    times = [statistics.geometric_mean(time(it, e) for it in rows.values()) for e in efforts]
    table.append(["Geomean", *[""] * len(stock), *(f"{1 - it:.1%}" for it in shares)])
    table.append(["CPU time of the link", *[""] * len(stock), *(f"{it:.1f}" for it in times)])
    print_table([target, *stock, *efforts], table)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=some_of(list(PROGRAMS)), default=list(PROGRAMS))
    parser.add_argument("--target", type=some_of(list(GCC_FLAGS)), default=list(GCC_FLAGS))
    parser.add_argument("--effort", type=some_of(EFFORTS), default=["predict", "search"])
    parser.add_argument("--set", action="append", default=[], help="as for `auspex flags`")
    options = parser.parse_args()
    settings = [f"--set={setting}" for setting in options.set]
    for name in options.program:
        PROGRAMS[name].sources_and_flags()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = {
            target: {
                name: pool.submit(measure, name, target, options.effort, settings)
                for name in options.program
            }
            for target in options.target
        }
        for target, rows in jobs.items():
            report(target, {name: job.result() for name, job in rows.items()}, options.effort)


main()
