//! `auspex machine`: describes this machine for `AUSPEX_MACHINE`.

use crate::named_output::{self, Kind};
use anyhow::Result;
use auspex_corpus::llvm_tool;
use auspex_policy::files::write_whole;
use auspex_training::host::probe;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

const MACHINE_FILE: Kind = Kind { name: "a machine file", endings: &[".json"], start: b"{" };

#[derive(clap::Args)]
pub struct Options {
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The clang whose OpenMP runtime is timed [default: the one for the plugin's LLVM]
    #[arg(long, value_name = "FILE")]
    clang: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let clang = options.clang.clone().map_or_else(|| llvm_tool("clang"), Ok)?;
    if let Some(file) = &options.output {
        named_output::check(file, &MACHINE_FILE, [&*clang])?;
    }
    let json = probe::measure(Command::new(clang))?.to_json();
    match &options.output {
        Some(file) => write_whole(file, json.as_bytes()),
        None => Ok(std::io::stdout().write_all(json.as_bytes())?),
    }
}
