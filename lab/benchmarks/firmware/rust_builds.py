"""Builds the Rust programs for the host."""

from collections.abc import Sequence
from pathlib import Path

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
from .programs import RUST_DRIVERS, RUST_PROGRAMS, fetch


class RustBuild(Build):
    """Stock LTO happens inside rustc, so on both sides the link is the whole of its last run."""

    @property
    def crate(self) -> str:
        return self.name.replace("-", "_")

    @property
    def main(self) -> Path:
        return RUST_DRIVERS / f"{self.crate}.rs"

    def download(self) -> None:
        fetch(RUST_PROGRAMS[self.name].origin)

    def link(self, flags: list[str]) -> Command:
        program = RUST_PROGRAMS[self.name]
        project = fetch(program.origin)
        rustc = ["rustc", "-Copt-level=z", "-Ccodegen-units=1", "-Cpanic=abort"]
        # A panic's location must not make a size depend on where the sources lie.
        rustc += [f"--remap-path-prefix={folder}=" for folder in [project.root, RUST_DRIVERS]]
        # With LTO, cargo gives this flag to each library, on both sides.
        library = ["-Clinker-plugin-lto", "--crate-type=lib", f"--crate-name={self.crate}"]
        library += ["--cap-lints=allow", *project.flags, *program.flags]
        compile_library: Command = [*rustc, *library, project.root / "src/lib.rs"]
        rlib = cached_output(compile_library, [], f"lib{self.crate}.rlib")
        binary = ["--edition=2021", "--crate-name=program", f"--extern={self.crate}={rlib}"]
        return [*rustc, "-Clto=fat", *flags, *binary, self.main]

    def link_inputs(self) -> list[Path]:
        return [self.main]

    def stock_links(self) -> dict[str, Command]:
        return {"rustc, LTO": self.link([])}

    def our_link(self, effort: str, settings: Sequence[str]) -> Command:
        return self.link(auspex_flags(effort, settings, "--rustc"))

    def measure(self, link: Command, folder: Path) -> Image:
        cost = run([*link, "-o", "image"], folder)
        run_test(["./image"], folder)
        return Image(text_and_data(folder / "image"), cost)
