//! `auspex sweep numa`: times a program's parallel regions under each configuration.

use crate::arguments::{CompilerOptions, SystemOptions};
use anyhow::Result;
use auspex_policy::numa::probes;
use auspex_training::host::{Topology, prefetchers};
use auspex_training::ir::Reader;
use auspex_training::sweep::Program;
use auspex_training::sweep::numa::{self, Sweep};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The folder for numa.csv and ir/. Other programs' rows in it stay
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The arguments of one run of the program, quoted as for a shell. Repeat it for each input
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    input: Vec<String>,
    /// How many runs to take the median of
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    repeats: u32,
    /// The program's name in the table [default: that of its first source]
    #[arg(long, value_name = "PROGRAM")]
    name: Option<String>,
    /// Time only the default and the dynamic model's three probes, and write profile.csv
    #[arg(long, conflicts_with = "prefetchers")]
    profile: bool,
    #[command(flatten)]
    system: SystemOptions,
    /// List the configurations, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// After `--` comes a command, such as mpirun, that starts a program built with AUSPEX_RECORD
    #[arg(long)]
    built: bool,
    #[command(flatten)]
    compiler: CompilerOptions,
    /// The sources and flags that build the program, or the command for --built
    #[arg(last = true, required = true)]
    clang_args: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let program = Program {
        words: &options.clang_args,
        is_built: options.built,
        name: options.name.as_deref(),
        inputs: super::split_inputs(&options.input)?,
        repeats: options.repeats,
    };
    let topology = Topology::here()?;
    if !topology.is_numa() {
        eprintln!(
            "this machine has one NUMA node, so there is nothing to sweep; nothing was changed"
        );
        return Ok(());
    }
    let default = topology.default_config();
    let mut configs = numa::configs(&topology, options.system.prefetchers);
    configs.retain(|it| !options.profile || *it == default || probes(default).contains(it));
    let system_root = options.system.prefetchers.then_some(&*options.system.system_root);
    system_root.map(prefetchers::check_processor).transpose()?;
    let runs = configs.len() * program.inputs.len() * options.repeats as usize;
    eprintln!("{} configurations, {runs} runs", configs.len());
    if options.dry_run {
        return configs.iter().try_for_each(|config| Ok(writeln!(std::io::stdout(), "{config}")?));
    }
    let reader = Reader::new(options.compiler.open()?)?;
    let sweep = Sweep { reader, program, topology, configs, system_root };
    numa::run(sweep, &options.output, if options.profile { "profile.csv" } else { "numa.csv" })
}
