//! Times a program's OpenMP regions under every setting.
//!
//! A sweep is a folder that holds the program, its plan and `run.sh`. It is run where it was
//! built, or packed and run elsewhere, and then read.

mod archive;
mod bundle;
mod plan;
mod recorder;
mod results;
mod samples;

pub use archive::Archive;
pub use bundle::folder_name;

use super::Program;
use super::build::{PROGRAM, build};
use super::unfinished::{Unfinished, stage};
use crate::host::probe;
use crate::measure::Compiler;
use anyhow::{Context, Result, ensure};
use auspex_corpus::process;
use auspex_policy::files::create_folder;
use auspex_policy::machine::Machine;
use plan::Plan;
use results::Results;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Sweep<'a> {
    pub compiler: Compiler,
    pub program: Program<'a>,
    /// For each input.
    pub max_runs: Option<u32>,
}

impl Sweep<'_> {
    /// `data` are the files that the program reads.
    pub fn write_bundle(&self, file: &Path, data: &[PathBuf]) -> Result<()> {
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let folder = scratch.path().join(folder_name(file)?);
        create_folder(&folder)?;
        bundle::add_data(&folder, data)?;
        self.prepare(&folder, Path::new(bundle::DATA))?;
        probe::build_probe(self.compiler.clang(), &folder.join(plan::PROBE))?;
        bundle::pack(&folder, file)
    }

    pub fn run_here(&self, archive: &Archive) -> Result<()> {
        let staged = stage(archive.folder())?;
        self.prepare(staged.path(), &std::env::current_dir()?)?;

        let [program, script, plan] = [PROGRAM, plan::SCRIPT, plan::DESCRIPTION]
            .map(|file| std::fs::read(staged.path().join(file)));
        let folder = Unfinished::take_up(staged, "unfinished", &[&program?, &script?, &plan?])?;
        let mut runner = Command::new("/bin/sh");
        runner.arg(folder.path.join(plan::RUNNER)).stdin(folder.lock.try_clone()?);
        process::announce(&runner);
        let status = runner.status().context("cannot run /bin/sh")?;
        // With status 1 the results say which inputs failed. Otherwise the table's old rows must stay.
        ensure!(
            matches!(status.code(), Some(0 | 1)),
            "the runs were cut short ({status}); the same command goes on from here"
        );

        let results = Results::read(&folder.path)?;
        let known = archive.machine_named(&probe::processor_name(), results.cores)?;
        // A launcher may give each rank fewer cores than this process has.
        let measure = || probe::measure_team(self.compiler.clang(), Some(results.cores));
        let machine = known.map_or_else(measure, Ok)?;
        archive.add(&results, &machine)?;
        results.check_all_finished()?;
        folder.remove()
    }

    /// Fills `folder` with a sweep whose program runs in `directory`.
    fn prepare(&self, folder: &Path, directory: &Path) -> Result<()> {
        let Sweep { compiler, program, max_runs } = self;
        let mut sources = Vec::new();
        if program.is_built {
            recorder::wrap_built(compiler, program.words, folder)?;
        } else {
            sources = build(compiler, program.words, folder, |driver, scratch| {
                recorder::add_recorder(compiler, driver, scratch)
            })?;
            recorder::check_has_regions(&std::fs::read(folder.join(PROGRAM))?, &sources)?;
        }
        let name = program.name(&sources)?;
        let max_runs = max_runs.unwrap_or_else(|| recorder::runs_for_one_call(program.repeats));
        Plan::new(name, sources, program.inputs.clone(), program.repeats, max_runs)
            .write(folder, directory)
    }
}

pub fn read_bundle(folder: &Path, archive: &Archive) -> Result<()> {
    let results = Results::read(folder)?;
    archive.add(&results, &Machine::read(&folder.join(plan::MACHINE))?)?;
    results.check_all_finished()
}
