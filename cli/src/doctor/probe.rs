//! Builds and runs a small program with the very flags that `auspex flags` prints.

use super::tool::Tool;
use crate::flags::Flags;
use anyhow::{Context, Result, ensure};
use auspex_corpus::llvm_tool;
use auspex_corpus::process::{self, TIME_LIMIT};
use auspex_policy::inline;
use auspex_policy::log::{Decision, Log};
use auspex_policy::sizes::Size;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub const FREESTANDING: &str = "freestanding.c";
const SOURCES: [(&str, &str); 5] = [
    (FREESTANDING, include_str!("freestanding.c")),
    ("main.c", include_str!("main.c")),
    ("sum.c", include_str!("sum.c")),
    ("empty.c", "int unused;\n"),
    ("main.rs", "fn main() { assert_eq!(std::env::args().map(|_| 2).sum::<u8>(), 2); }\n"),
];

pub struct Probe<'a> {
    folder: TempDir,
    pub flags: Flags<'a>,
    /// The folder of the driver.
    linker: PathBuf,
}

impl<'a> Probe<'a> {
    pub fn new(plugin: &'a Path, linker: PathBuf) -> Result<Probe<'a>> {
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        for (name, text) in SOURCES {
            std::fs::write(folder.path().join(name), text)?;
        }
        Ok(Probe { folder, flags: Flags::new(plugin)?, linker })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn link_flags(&self) -> Vec<String> {
        self.flags.link(Some(&self.linker))
    }

    /// Has `host` make bitcode with no plugin, and our clang link that with one.
    pub fn link_only(&self, host: &Tool, target: Option<&[String]>) -> Result<()> {
        let sources = if target.is_some() { &[FREESTANDING][..] } else { &["main.c", "sum.c"] };
        let (flags, mut link) =
            (target.unwrap_or_default(), Tool::new(&llvm_tool("clang")?)?.command());
        for source in sources {
            let object = Path::new(source).with_extension("o");
            self.run(
                host.command().args(flags).args(["-Oz", "-flto", "-c", source, "-o"]).arg(&object),
            )?;
            link.arg(object);
        }
        link.args(flags).args(["-Oz", "-flto"]).args(self.link_flags());
        let decisions =
            if target.is_some() { self.sized(&mut link)?.1 } else { self.build(&mut link)? };
        ensure!(decisions > 0, "the plugin did not run");
        Ok(())
    }

    /// The plugin checks its settings at `-O0` too, where it decides and logs nothing.
    pub fn load(&self, clang: &Tool) -> Result<()> {
        self.run(clang.command().args(self.flags.compile()).args(["-O0", "-c", "empty.c"]))
    }

    /// Without the plugin: does the toolchain work at all?
    pub fn build_stock(&self, clang: &Tool) -> Result<()> {
        self.run(clang.command().args(["-Oz", "main.c", "sum.c", "-o", "program"]))
    }

    pub fn compile(&self, clang: &Tool) -> Result<usize> {
        let mut command = clang.command();
        self.build(command.args(self.flags.compile()).args(["-Oz", "main.c", "sum.c"]))
    }

    /// Only the link is logged, so the decisions are the linker's.
    pub fn link(&self, clang: &Tool, linker: &[String]) -> Result<usize> {
        let lto = ["-Oz", "-flto=thin"];
        let mut compile = clang.command();
        self.run(compile.args(self.flags.compile()).args(lto).args(["-c", "main.c", "sum.c"]))?;
        let mut link = clang.command();
        self.build(
            link.args(self.flags.link(None)).args(linker).args(lto).args(["main.o", "sum.o"]),
        )
    }

    pub fn rustc(&self, rustc: &Tool) -> Result<usize> {
        let mut command = rustc.command();
        command.env("RUSTC_BOOTSTRAP", "1").args(self.flags.rustc(None)?);
        self.build(command.arg("-Copt-level=z").arg(self.folder.path().join("main.rs")))
    }

    /// Builds the program and runs it. Returns how many calls the plugin decided.
    fn build(&self, command: &mut Command) -> Result<usize> {
        let (_, decisions) = self.sized(command)?;
        let mut program = Command::new(self.folder().join("program"));
        self.run(&mut program).context("the probe was built, but did not work")?;
        ensure!(decisions > 0, "the probe was built, but the plugin did not run");
        Ok(decisions)
    }

    /// Builds a program. Returns its bytes, and how many calls the plugin decided.
    pub fn sized(&self, command: &mut Command) -> Result<(u64, usize)> {
        let logs = tempfile::tempdir_in(&self.folder)?;
        let program = self.folder.path().join("program");
        self.run(command.arg("-o").arg(&program).env("AUSPEX_LOG", logs.path()))?;
        let mut decisions = 0;
        for entry in logs.path().read_dir()? {
            let file = entry?.path();
            if file.to_string_lossy().ends_with(".inline.jsonl") {
                let log = Log::<Decision>::parse(&std::fs::read_to_string(file)?, &inline::SCHEMA);
                let log = log.context("the plugin is not from this command's release")?;
                decisions += log.decisions.len();
            }
        }
        Ok((Size::of(&std::fs::read(program)?)?.total(), decisions))
    }

    fn run(&self, command: &mut Command) -> Result<()> {
        process::run(command.current_dir(&self.folder), TIME_LIMIT)
    }
}
