//! `auspex sweep`, for the threads and schedules of parallel loops.

use crate::arguments::CompilerOptions;
use crate::named_output::{self, Kind};
use anyhow::Result;
use auspex_training::sweep::Program;
use auspex_training::sweep::openmp::{Archive, Sweep, folder_name, read_bundle};
use std::path::PathBuf;

const BUNDLE: Kind = Kind { name: "a bundle", endings: &[".tar.gz", ".tgz"], start: b"\x1f\x8b" };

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
    /// After `--` comes a command, such as mpirun, that starts a program built with AUSPEX_RECORD
    #[arg(long, conflicts_with_all = ["bundle", "read"])]
    built: bool,
    #[command(flatten)]
    compiler: CompilerOptions,
    /// The sources and flags that build the program, or the command for --built
    #[arg(last = true, required_unless_present = "read")]
    clang_args: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    if let Some(file) = &options.bundle {
        let sweep = sweep(options)?;
        folder_name(file)?;
        named_output::check(file, &BUNDLE, options.file.iter().map(PathBuf::as_path))?;
        return sweep.write_bundle(file, &options.file);
    }
    let archive = Archive::open(options.output.as_ref().expect("clap requires it"))?;
    match &options.read {
        Some(folder) => read_bundle(folder, &archive),
        None => sweep(options)?.run_here(&archive),
    }
}

fn sweep(options: &Options) -> Result<Sweep<'_>> {
    let compiler = options.compiler.open()?;
    let program = Program {
        words: &options.clang_args,
        is_built: options.built,
        name: options.name.as_deref(),
        inputs: super::split_inputs(&options.input)?,
        repeats: options.repeats,
    };
    Ok(Sweep { compiler, program, max_runs: options.max_runs })
}
