//! Measures this machine: its cores, its caches and the costs of OpenMP.

use anyhow::{Context, Result, ensure};
use auspex_corpus::process;
use auspex_policy::machine::Machine;
use std::path::Path;
use std::process::{Command, Stdio};

pub fn measure(clang: Command) -> Result<Machine> {
    measure_team(clang, None)
}

pub fn measure_team(clang: Command, threads: Option<u32>) -> Result<Machine> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let probe = scratch.path().join("probe");
    build_probe(clang, &probe)?;
    let team = threads.map(|threads| ("OMP_NUM_THREADS", threads.to_string()));
    let answer = process::output(Command::new(&probe).envs(team).stderr(Stdio::inherit()))
        .context("cannot run the probe")?;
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
