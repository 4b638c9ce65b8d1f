//! `auspex sweep`: times a program's regions under every setting, and adds them to a table.
//!
//! A sweep is a folder that holds the program, its plan and `run.sh`. It is run where it was
//! built, or packed and run elsewhere, and then read. What is particular to OpenMP is in `openmp`.

mod archive;
pub mod build;
mod bundle;
mod openmp;
pub mod plan;
mod results;
pub mod unfinished;

pub use archive::add_bitcode;
pub use results::with_end_of_log;

use crate::arguments::CompilerOptions;
use crate::machine;
use crate::measure::Compiler;
use crate::named_output;
use anyhow::{Context, Result, ensure};
use archive::Archive;
use auspex_policy::files::create_folder;
use auspex_policy::machine::Machine;
use plan::{Plan, Source};
use results::Results;
use std::path::{Path, PathBuf};
use std::process::Command;
use unfinished::Unfinished;

#[derive(clap::Args)]
#[group(id = "openmp", args = ["output", "bundle"])]
pub struct Options {
    /// The folder for timings.csv, machine.json and ir/. Other programs' rows in it stay
    #[arg(short, long, value_name = "DIR", required_unless_present = "bundle")]
    output: Option<PathBuf>,
    /// The arguments of one run of the program, quoted as for a shell. Repeat it for each input
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    input: Vec<String>,
    /// How many samples to take of each setting
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    repeats: u32,
    /// Run the program at most this often for each input [default: enough for a region that it calls once]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_runs: Option<u32>,
    /// The program's name in the table [default: that of its first source]
    #[arg(long, value_name = "PROGRAM", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Pack the sweep to run on another machine, instead of running it
    #[arg(long, value_name = "FILE.tar.gz")]
    bundle: Option<PathBuf>,
    /// A file or folder that the bundled program reads
    #[arg(long, value_name = "DATA", requires = "bundle")]
    file: Vec<PathBuf>,
    /// Add the results of a bundle that has been run
    #[arg(long, value_name = "FOLDER")]
    #[arg(conflicts_with_all = ["input", "repeats", "max_runs", "name", "bundle", "clang_args"])]
    read: Option<PathBuf>,
    #[command(flatten)]
    compiler: CompilerOptions,
    /// The sources and flags that build the program
    #[arg(last = true, required_unless_present = "read")]
    clang_args: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    if let Some(file) = &options.bundle {
        return write_bundle(options, file);
    }
    let archive = Archive::open(options.output.as_ref().expect("clap requires it"))?;
    match &options.read {
        Some(folder) => read_bundle(folder, &archive),
        None => sweep_here(options, &archive),
    }
}

fn write_bundle(options: &Options, file: &Path) -> Result<()> {
    let compiler = options.compiler.open()?;
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let folder = scratch.path().join(bundle::folder_name(file)?);
    named_output::check(file, &bundle::KIND, options.file.iter().map(PathBuf::as_path))?;
    create_folder(&folder)?;
    bundle::add_data(&folder, &options.file)?;
    prepare(options, &compiler, &folder, Path::new(bundle::DATA))?;
    machine::build_probe(compiler.clang(), &folder.join(plan::PROBE))?;
    bundle::pack(&folder, file)
}

fn read_bundle(folder: &Path, archive: &Archive) -> Result<()> {
    let results = Results::read(folder)?;
    archive.add(&results, &Machine::read(&folder.join(plan::MACHINE))?)?;
    results.check_all_finished()
}

fn sweep_here(options: &Options, archive: &Archive) -> Result<()> {
    let compiler = options.compiler.open()?;
    let staged = unfinished::stage(archive.folder())?;
    prepare(options, &compiler, staged.path(), &std::env::current_dir()?)?;

    let [program, script, plan] = [plan::PROGRAM, plan::SCRIPT, plan::DESCRIPTION]
        .map(|file| std::fs::read(staged.path().join(file)));
    let folder = Unfinished::take_up(staged, "unfinished", &[&program?, &script?, &plan?])?;
    let mut runner = Command::new("/bin/sh");
    runner.arg(folder.path.join(plan::RUNNER)).stdin(folder.lock.try_clone()?);
    let status = runner.status().context("cannot run /bin/sh")?;
    // With status 1 the results say which inputs failed. Otherwise the table's old rows must stay.
    ensure!(
        matches!(status.code(), Some(0 | 1)),
        "the runs were cut short ({status}); the same command goes on from here"
    );

    let results = Results::read(&folder.path)?;
    let known = archive.machine_named(&machine::processor_name(), results.cores)?;
    let machine = known.map_or_else(|| machine::measure(compiler.clang()), Ok)?;
    archive.add(&results, &machine)?;
    results.check_all_finished()?;
    folder.remove()
}

/// The arguments of each run. With no `--input` there is one run, without any.
pub fn split_inputs(inputs: &[String]) -> Result<Vec<Vec<String>>> {
    let split = |input: &String| {
        shlex::split(input).with_context(|| format!("--input has an unclosed quote: {input}"))
    };
    if inputs.is_empty() { Ok(vec![Vec::new()]) } else { inputs.iter().map(split).collect() }
}

pub fn program_name(given: Option<&str>, sources: &[Source]) -> Result<String> {
    let name = given.unwrap_or(sources[0].stem()).trim();
    ensure!(!name.is_empty(), "the program needs a --name");
    Ok(name.to_owned())
}

/// Fills `folder` with a sweep whose program runs in `directory`.
fn prepare(options: &Options, compiler: &Compiler, folder: &Path, directory: &Path) -> Result<()> {
    let inputs = split_inputs(&options.input)?;
    let sources = build::build(compiler, &options.clang_args, folder, |driver, scratch| {
        openmp::add_recorder(compiler, driver, scratch)
    })?;
    openmp::check_has_regions(&std::fs::read(folder.join(plan::PROGRAM))?, &sources)?;
    let program = program_name(options.name.as_deref(), &sources)?;
    let max_runs = options.max_runs.unwrap_or_else(|| openmp::runs_for_one_call(options.repeats));
    Plan::new(program, sources, inputs, options.repeats, max_runs).write(folder, directory)
}
