//! `auspex machine`: describes this machine for `AUSPEX_MACHINE`.

use crate::named_output::{self, Kind};
use anyhow::{Context, Result, ensure};
use auspex_corpus::{llvm_tool, process};
use auspex_policy::files::write_whole;
use auspex_policy::machine::Machine;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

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
    let json = measure(Command::new(clang))?.to_json();
    match &options.output {
        Some(file) => write_whole(file, json.as_bytes()),
        None => Ok(std::io::stdout().write_all(json.as_bytes())?),
    }
}

pub fn measure(clang: Command) -> Result<Machine> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let probe = scratch.path().join("probe");
    build_probe(clang, &probe)?;
    let answer =
        Command::new(&probe).stderr(Stdio::inherit()).output().context("cannot run the probe")?;
    ensure!(answer.status.success(), "the probe failed ({})", answer.status);
    Machine::parse(&String::from_utf8_lossy(&answer.stdout))
        .context("cannot use the probe's answer")
}

/// The probe is a program that prints the file of the machine that it runs on.
pub fn build_probe(mut clang: Command, probe: &Path) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let source = scratch.path().join("probe.c");
    std::fs::write(&source, include_str!("probe.c"))?;
    clang.args(["-O2", "-fopenmp"]).arg(source).arg("-o").arg(probe);
    process::run(&mut clang, process::TIME_LIMIT)
        .context("cannot build the probe, which needs clang with libomp")
}

/// The name that the probe would give this machine.
pub fn processor_name() -> String {
    let description = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let line = description.lines().find(|line| line.starts_with("model name"));
    line.and_then(|line| line.split_once(':')).map_or("", |(_, name)| name.trim()).into()
}
