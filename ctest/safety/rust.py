"""Builds a crate's tests for the host. rustc's objects are not compared."""

from pathlib import Path

from ctest.support.projects import Project
from ctest.support.toolchain import PLUGIN

from .build import Build

REMARKS = ["-Cremark=auspex-tune", "-Cremark=auspex-merge"]


def build_tests(build: Build, crate: str, project: Project, sources: list[str]) -> list[Path]:
    """The crate's root among `sources` stands for its unit tests."""

    def rustc(*arguments: str | Path) -> None:
        command = ["env", "RUSTC_BOOTSTRAP=1", "rustc", "--cap-lints=allow", "-Cpanic=unwind"]
        plugin = [f"-Zllvm-plugins={PLUGIN}", *REMARKS]
        build.execute([*command, *build.flags, *arguments], plugin)

    name = crate.replace("-", "_")
    rustc(f"--crate-name={name}", "--crate-type=lib", project.root / project.files[0])
    outputs = [build.bench.folder / f"program{index}" for index in range(len(sources))]
    for source, output in zip(sources, outputs, strict=True):
        rustc("--test", f"--extern={name}=lib{name}.rlib", project.root / source, "-o", output)
    return outputs
