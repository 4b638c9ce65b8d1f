//! The measure of a project: one link of its objects, with unresolved symbols allowed.

use super::{Compiler, Setup, Size, elf};
use anyhow::{Context, Result};
use auspex_corpus::{llvm_tool, process};
use object::{Object, ObjectSymbol};
use std::ffi::OsString;
use std::process::Command;

#[derive(Clone, Copy)]
pub enum Linking<'a> {
    Plain,
    /// Full LTO with `--gc-sections --icf=safe`, keeping these symbols.
    Careful {
        roots: &'a [String],
    },
}

/// What a careful link must keep: a program's `main`, or all that a library defines.
pub fn roots(objects: &[Vec<u8>]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for object in objects {
        for symbol in elf::parse(object)?.symbols() {
            if symbol.is_definition() && symbol.is_global() && !symbol.is_weak() {
                names.push(symbol.name()?.to_owned());
            }
        }
    }
    let is_program = names.iter().filter(|&name| name == "main").count() == 1;
    Ok(if is_program { vec!["main".to_owned()] } else { names })
}

pub fn link(
    compiler: &Compiler,
    objects: &[Vec<u8>],
    setup: &Setup,
    linking: Linking,
) -> Result<Size> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    // A response file, because a project's objects and symbols can outgrow a command line.
    let mut inputs = String::new();
    for (index, object) in objects.iter().enumerate() {
        std::fs::write(scratch.path().join(format!("{index}.o")), object)?;
        inputs += &format!("{index}.o\n");
    }
    let mut command = Command::new(llvm_tool("ld.lld")?);
    command.current_dir(&scratch).args([
        "@inputs",
        "-o",
        "linked",
        "--entry=0",
        "--eh-frame-hdr",
        "-znorelro",
        "--threads=1",
    ]);
    // A build may hold several programs, and calls to absent libraries may be out of range.
    command.args([
        "--unresolved-symbols=ignore-all",
        "--allow-multiple-definition",
        "--noinhibit-exec",
    ]);
    if let Linking::Careful { roots } = linking {
        inputs.extend(roots.iter().map(|root| format!("--undefined={root:?}\n")));
        command.args(["--gc-sections", "--icf=safe"]).args(&setup.flags);
        if setup.loads_plugin() {
            command.arg(OsString::from_iter([
                "--load-pass-plugin=".as_ref(),
                compiler.plugin.as_os_str(),
            ]));
        }
        setup.configure(&mut command, scratch.path())?;
    }
    std::fs::write(scratch.path().join("inputs"), inputs)?;
    process::run(&mut command, compiler.timeout * objects.len().max(1) as u32)?;
    Size::of_object(&std::fs::read(scratch.path().join("linked"))?)
}
