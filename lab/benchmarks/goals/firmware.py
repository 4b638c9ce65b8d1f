"""Links the firmware benchmark's programs with LTO, and counts the instructions that they run."""

import functools
from dataclasses import dataclass
from pathlib import Path

from ctest.support.toolchain import llvm_tool
from lab.benchmarks.firmware import commands
from lab.benchmarks.firmware.c_builds import FirmwareBuild
from lab.benchmarks.firmware.commands import Command, cached_output, run, run_test, text_and_data
from lab.workloads.build import Failure

from .cache import cached, digest
from .host import Complain
from .host_builds import merge_profiles
from .plugin import Plugin
from .results import Result
from .sides import BASE, Side

TARGETS = ["cortex-m4", "cortex-m0", "rv32imc"]
HERE = Path(__file__).parent
# Lua would seed its hashes and its sort from the clock and from addresses.
REPEATABLE = {"lua": ["-Dluai_makeseed(L)=0", "-Dl_randomizePivot()=0"]}
# Profiles of values need more of a runtime than write_profile.c.
NO_VALUES = ["-mllvm", "-disable-vp"]


@functools.cache
def counter() -> Path:
    source = HERE / "count.c"
    command: Command = [llvm_tool("clang"), "-O2", "-shared", "-fPIC", source]
    return cached_output(command, [source], "count.so")


@dataclass(frozen=True)
class CountedBuild(FirmwareBuild):
    plugin: Plugin
    fresh: bool

    def compiler(self, side: Side) -> list[str]:
        for_size = ["-Os", "-Oz", *(self.for_size() if side.level == "2" else [])]
        flags = [it for it in (self.gcc() if side.is_gcc else self.clang()) if it not in for_size]
        return [*flags, f"-O{side.level}", *REPEATABLE.get(self.name, [])]

    def key(self, link: Command) -> object:
        """The paths of the objects are digests already."""
        scripts = [Path(word) for word in self.program.arguments if word.startswith("/")]
        return link, self.program.arguments, digest([*self.link_inputs(), *scripts])

    def profile(self, side: Side) -> Path:
        """From the very run that is counted, since each program has only one."""
        compiler = self.compiler(side)
        objects = self.compile([*compiler, "-fprofile-generate", *NO_VALUES], self.sources())
        objects += self.compile(compiler, [HERE / "write_profile.c"])
        wrap = "-Wl,--wrap=sys_semihost_exit_extended"
        link = self.link_of(objects, [*compiler, "-fuse-ld=lld", wrap])

        def make(folder: Path) -> None:
            self.measure(link, folder)
            merge_profiles(folder)

        name = f"{self.target}/{self.name}/profile-O{side.level}"
        return cached(name, self.key(link), make) / "profile"

    def result(self, side: Side) -> Result:
        compiler = [*self.compiler(side), "-flto"]
        use = [f"-fprofile-use={self.profile(side)}", *NO_VALUES] if side.has_profile else []
        objects = self.compile(compiler + use, self.sources())
        link = self.link_of(objects, compiler + ([] if side.is_gcc else self.lld()))

        def make(folder: Path) -> None:
            variables = [f"{name}={value}" for name, value in side.settings.items()]
            flags = self.plugin.link_flags(side)
            cost = run(["env", *variables, *link, *flags, "-o", "image"], folder)
            qemu, *arguments = self.machine.command("image", self.program.arguments)
            run_test([qemu, "-plugin", counter(), *arguments], folder)
            (folder / "seconds").write_text(str(cost.cpu_seconds))

        name = f"{self.target}/{self.name}/{side.name.partition(':')[0]}"
        key = self.key(link), counter(), self.plugin.key(side, at_link=True)
        folder = cached(name, key, make, self.fresh)
        seconds, count = (float((folder / it).read_text()) for it in ["seconds", "instructions"])
        image = folder / "image"
        return Result(str(image), text_and_data(image), seconds, side.rival, [count])

    def results(self, sides: list[Side], complain: Complain) -> dict[str, Result]:
        row = {}
        for side in sides:
            try:
                row[side.name] = self.result(side)
            except (Failure, commands.Failure) as failure:
                complain(side.name, failure)
        return row if BASE in row else {}
