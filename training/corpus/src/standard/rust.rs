//! Compiles a Rust crate that has no dependencies to unoptimised bitcode.

use crate::cc1;
use crate::driver::Clang;
use crate::layout::Compiled;
use crate::process::{self, TIME_LIMIT};
use crate::tools::major_version;
use anyhow::{Context, Result, ensure};
use auspex_policy::LLVM_VERSION;
use std::fs;
use std::path::Path;
use std::process::Command;

pub const FLAGS: &[&str] = &[
    "--crate-type=lib",
    "--cap-lints=allow",
    "--emit=llvm-bc",
    "-Copt-level=z",
    "-Ccodegen-units=1",
    "-Cno-prepopulate-passes",
    "-Cpasses=name-anon-globals",
];

/// Makes clang's back end work as rustc's does.
const BACK_END: &str = "-Oz -fPIC -ffunction-sections -fdata-sections -ffile-compilation-dir=.";

pub fn compile(clang: &Clang, arguments: &[String], root: &Path) -> Result<Compiled> {
    check_llvm_version()?;
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let bitcode = scratch.path().join("module.bc");
    let mut rustc = Command::new("rustc");
    rustc.args(arguments).arg(format!("--remap-path-prefix={}=.", root.display()));
    process::run(rustc.arg("-o").arg(&bitcode).current_dir(root), TIME_LIMIT)?;

    let stand_in = BACK_END.split(' ').chain(["-xc", "-"]);
    let command = clang.cc1_command(&stand_in.map(String::from).collect::<Vec<_>>(), root)?;
    let flags = cc1::back_end_flags(&command, root);
    Ok(Compiled { bitcode: fs::read(bitcode)?, flags, dropped: Vec::new() })
}

/// LLVM reads older bitcode, but not newer.
fn check_llvm_version() -> Result<()> {
    let output = Command::new("rustc").arg("-vV").output().context("cannot run rustc")?;
    let text = String::from_utf8_lossy(&output.stdout);
    let theirs = text.split_once("LLVM version:").and_then(|(_, rest)| major_version(rest));
    let theirs = theirs.context("`rustc -vV` names no LLVM version")?;
    ensure!(
        theirs.parse::<u32>()? <= LLVM_VERSION.parse()?,
        "rustc writes bitcode for LLVM {theirs}, which LLVM {LLVM_VERSION} cannot read; \
         choose an older one with RUSTUP_TOOLCHAIN"
    );
    Ok(())
}
