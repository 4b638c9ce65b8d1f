//! Builds the surveyed program, and the bitcode of its sources that training reads.

use crate::measure::Compiler;
use anyhow::{Context, Result, bail, ensure};
use auspex_corpus::{process, without_side_outputs};
use auspex_policy::files::create_folder;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// `run.sh` has this name too.
pub const PROGRAM: &str = "program";
/// Before the user's flags, which so override them.
pub const COMPILE_FLAGS: [&str; 2] = ["-O2", "-fopenmp"];

#[derive(Serialize, Deserialize)]
pub struct Source {
    /// Without its folder, as in the name of a region.
    pub file_name: String,
    /// Within the sweep's folder.
    pub bitcode: PathBuf,
}

impl Source {
    pub fn stem(&self) -> &str {
        self.file_name.rsplit_once('.').map_or(&self.file_name, |(stem, _)| stem)
    }
}

/// One source, with the arguments of the front end that compiles it.
struct Job {
    arguments: Vec<String>,
    language: String,
    path: String,
}

/// Writes the program and `ir/` in `folder`, and returns at least one source. `add_recorder` adds
/// what times the program to the command that links it, and is given a folder for its own files.
pub fn build(
    compiler: &Compiler,
    arguments: &[String],
    folder: &Path,
    add_recorder: impl FnOnce(&mut Command, &Path) -> Result<()> + Send,
) -> Result<Vec<Source>> {
    let arguments = &without_side_outputs(arguments, ".".as_ref())?;
    let driver = || {
        let mut clang = compiler.clang();
        clang.args(COMPILE_FLAGS).args(arguments);
        clang
    };
    let jobs = list_jobs(compiler, driver())?;
    create_folder(&folder.join("ir"))?;
    let (linked, sources) = rayon::join(
        || link(compiler, driver(), &jobs, &folder.join(PROGRAM), add_recorder),
        || {
            let jobs = jobs.par_iter().enumerate();
            jobs.map(|(index, job)| write_bitcode(compiler, job, folder, index)).collect()
        },
    );
    linked.and(sources)
}

pub fn load_plugin(compiler: &Compiler, driver: &mut Command) {
    driver.arg(OsString::from_iter(["-fpass-plugin=".as_ref(), compiler.plugin.as_os_str()]));
}

/// Returns what clang printed. A failure shows all of it, as a linker gives its reason first.
fn run(compiler: &Compiler, clang: &mut Command) -> Result<String> {
    let (status, messages) = process::capture(clang, compiler.timeout)?;
    ensure!(status.success(), "cannot build the program:\n{}", messages.trim_end());
    Ok(messages)
}

/// Only the driver knows which of its arguments are sources.
fn list_jobs(compiler: &Compiler, mut driver: Command) -> Result<Vec<Job>> {
    let (_, listing) = process::capture(driver.arg("-###"), compiler.timeout)?;
    if let Some(error) = process::first_error(&listing) {
        bail!("cannot build the program:\n{error}");
    }
    let lines = listing.lines().filter(|line| line.starts_with(" \""));
    let commands: Vec<_> = lines.filter_map(shlex::split).collect();
    let links = commands.last().is_some_and(|last| !last[1].starts_with("-cc1"));
    ensure!(links, "the arguments for clang must link a program: leave out -c, -S and -E");
    let job = |command: &Vec<String>| match &command[1..] {
        [mode, .., option, language, path]
            if mode == "-cc1" && option == "-x" && !language.starts_with("assembler") =>
        {
            let (language, path) = (language.clone(), path.clone());
            Some(Job { arguments: command[1..].to_vec(), language, path })
        }
        _ => None,
    };
    let jobs: Vec<Job> = commands.iter().filter_map(job).collect();
    ensure!(!jobs.is_empty(), "the arguments for clang name no C or C++ source");
    Ok(jobs)
}

fn write_bitcode(compiler: &Compiler, job: &Job, folder: &Path, index: usize) -> Result<Source> {
    let file_name = job.path.rsplit('/').next().unwrap_or_default().to_owned();
    let source = Source { file_name, bitcode: format!("ir/{index}.bc").into() };
    let mut clang = compiler.clang();
    clang.args(job.arguments.iter().filter(|&argument| argument != "-emit-obj"));
    clang.args(["-emit-llvm-bc", "-disable-llvm-passes", "-o"]).arg(folder.join(&source.bitcode));
    run(compiler, &mut clang).map(|_| source)
}

fn link(
    compiler: &Compiler,
    mut driver: Command,
    jobs: &[Job],
    program: &Path,
    add_recorder: impl FnOnce(&mut Command, &Path) -> Result<()>,
) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    add_recorder(&mut driver, scratch.path())?;
    driver.arg("-o").arg(program);
    if jobs.iter().any(|job| job.language.starts_with("c++")) {
        // The driver turns this into the library that -stdlib names.
        driver.arg("-lstdc++");
    }
    eprint!("{}", run(compiler, &mut driver)?);
    Ok(())
}
