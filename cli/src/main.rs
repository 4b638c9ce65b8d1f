//! The `auspex` command.

#![forbid(unsafe_code)]

mod ablate;
mod archives;
mod arguments;
mod bisect;
mod compressed;
mod corpus;
mod doctor;
mod evaluate;
mod examples;
mod export;
mod features;
mod flags;
mod graph;
mod launch;
mod link;
mod llm;
mod machine;
mod make_model;
mod mistakes;
mod named_output;
mod node;
mod plugin;
mod recipe;
mod report;
mod share;
mod simulate;
mod size;
mod store;
mod sweep;
mod toolchain;
mod train;

use auspex_policy::{diagnostics, heat, speed};
use auspex_training::measure::cluster;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use std::process::ExitCode;

/// Puts the Auspex plugin in your build, shows what it does there, and trains its models
#[derive(Parser)]
#[command(name = "auspex", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check that the compiler, the linker and the plugin work together
    Doctor(doctor::Options),
    /// Print the flags that load the plugin with the current settings, safe under compiler caches
    Flags(flags::Options),
    /// Print a folder of tools that build a GCC firmware project with clang and Auspex
    Toolchain(toolchain::Options),
    /// Extract bitcode and flags from a build, or download the standard corpus
    Corpus(corpus::Options),
    /// Download one project of the standard corpus, and print where its sources are
    Source(corpus::SourceOptions),
    /// Train a model on a corpus, or on a table of run times
    Train(ByPolicy<train::TimedOptions, train::size::Options>),
    /// Compare linked sizes with and without the plugin, or a model's choices with run times
    Evaluate(ByPolicy<evaluate::TimedOptions, evaluate::Options>),
    /// Make this machine the head or a node of a cluster for --ray, until it is stopped
    Node(node::Options),
    /// Convert logs to the format of LLVM's TrainingLogger, or to Parquet
    Export(export::Options),
    /// Let a language model propose passes, emulate them or lift assembly, judged by the compiler
    Llm(llm::Options),
    /// Compare a stock and an Auspex build, and show what each decision did
    Report(report::Options),
    /// Find the one decision that makes a test fail, and write a reproducer
    Bisect(bisect::Options),
    /// Train a model with each of its views left out, and compare them
    #[command(subcommand)]
    Ablate(ablate::Subject),
    /// Check the simulator of larger machines against measured and published run times
    Simulate(simulate::Options),
    /// Export the graph of each function and parallel region, as DOT or JSON
    Graph(graph::Options),
    /// Describe this machine for AUSPEX_MACHINE: cores, caches and the costs of OpenMP
    Machine(machine::Options),
    /// Time a program's parallel regions under every setting, here or on another machine
    Sweep(ByPolicy<SweepOther, sweep::openmp::Options>),
    /// Run a program under its NUMA advice
    Launch(launch::Options),
    /// Print the features of each call in a source, IR or bitcode file
    Features(features::Options),
    /// Predict each function's bytes, as it is and after each action of `tune`
    Size(size::Options),
    /// Write an untrained model, to test that a build survives any decisions
    MakeModel(make_model::Options),
    /// Print the completion script for a shell
    Completions(share::CompletionsOptions),
    /// Write the man pages, the shell completions and the CMake package
    Share(share::Options),
    /// Compile for a driver that runs with --ray
    #[command(hide = true)]
    Worker,
}

/// The size policies share their options. Each policy that learns from run times has its own.
#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(disable_help_subcommand = true, subcommand_value_name = "POLICY")]
#[command(subcommand_help_heading = "Policies that learn from run times")]
struct ByPolicy<Timed: Subcommand, Size: Args> {
    #[command(subcommand)]
    timed: Option<Timed>,
    #[command(flatten)]
    size: Option<Size>,
}

impl<Timed: Subcommand, Size: Args> ByPolicy<Timed, Size> {
    fn size(self) -> Size {
        self.size.expect("clap requires one kind of policy or the other")
    }
}

#[derive(Subcommand)]
enum SweepOther {
    /// Count how often each block runs, in your own build and tests
    Heat(sweep::surveyed::Options),
    /// Measure what inlining does at each call of your own build
    Speed(sweep::surveyed::Options),
    /// Time OpenCL kernels or `omp target` regions on each device
    Device(sweep::device::Options),
    /// Time parallel regions under each NUMA configuration
    Numa(sweep::numa::Options),
}

/// The one definition that parsing, help, man pages and completions all come from.
fn definition() -> clap::Command {
    examples::attach(Cli::command())
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Doctor(options) => doctor::run(&options),
        Command::Flags(options) => flags::run(&options),
        Command::Toolchain(options) => toolchain::run(&options),
        Command::Corpus(options) => corpus::run(&options),
        Command::Source(options) => corpus::source(&options),
        Command::Train(policy) => match &policy.timed {
            Some(options) => train::run_timed(options),
            None => train::size::run(&policy.size()),
        },
        Command::Evaluate(policy) => match &policy.timed {
            Some(options) => evaluate::run_timed(options),
            None => evaluate::run(&policy.size()),
        },
        Command::Node(options) => node::run(&options),
        Command::Export(options) => export::run(&options),
        Command::Llm(options) => llm::run(&options),
        Command::Report(options) => report::run(&options),
        Command::Bisect(options) => bisect::run(&options),
        Command::Ablate(subject) => ablate::run(&subject),
        Command::Simulate(options) => simulate::run(&options),
        Command::Graph(options) => graph::run(&options),
        Command::Machine(options) => machine::run(&options),
        Command::Sweep(policy) => match &policy.timed {
            Some(SweepOther::Heat(options)) => sweep::surveyed::run(&heat::SCHEMA, options),
            Some(SweepOther::Speed(options)) => sweep::surveyed::run(&speed::SCHEMA, options),
            Some(SweepOther::Device(options)) => sweep::device::run(options),
            Some(SweepOther::Numa(options)) => sweep::numa::run(options),
            None => sweep::openmp::run(&policy.size()),
        },
        Command::Launch(options) => launch::run(&options),
        Command::Features(options) => features::run(&options),
        Command::Size(options) => size::run(&options),
        Command::MakeModel(options) => make_model::run(&options),
        Command::Completions(options) => share::completions(&options, definition()),
        Command::Share(options) => share::run(&options, definition()),
        Command::Worker => cluster::work(std::io::stdin().lock(), std::io::stdout().lock()),
    }
}

fn main() -> ExitCode {
    let as_linker = || link::run_if_named().map(|outcome| outcome.map(|never| match never {}));
    if let Some(outcome) = toolchain::wrapper::run_if_named().or_else(as_linker) {
        return outcome.unwrap_or_else(|error| {
            eprintln!("error: auspex: {error:#}");
            ExitCode::FAILURE
        });
    }
    let cli = Cli::from_arg_matches(&definition().get_matches());
    let command = cli.unwrap_or_else(|error| error.exit()).command;
    let reader_left = |error: &std::io::Error| error.kind() == std::io::ErrorKind::BrokenPipe;
    match diagnostics::start().and_then(|()| run(command)) {
        Err(error) if !error.downcast_ref().is_some_and(reader_left) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Property tests try the same cases each time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}

#[cfg(test)]
mod tests {
    fn parses(line: &str) -> bool {
        crate::definition().try_get_matches_from(line.split(' ')).is_ok()
    }

    #[test]
    fn only_commands_that_can_use_a_cluster_offer_one() {
        for (command, is_offered) in [
            ("auspex train inline --corpus c -o m", true),
            ("auspex evaluate --corpus c", true),
            ("auspex features a.c", false),
            ("auspex train openmp --table t --ir i -o m", false),
        ] {
            assert!(parses(command), "{command}");
            assert_eq!(parses(&format!("{command} --ray local")), is_offered, "{command}");
        }
    }
}
