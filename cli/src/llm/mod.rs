//! `auspex llm`: a language model proposes passes, emulates them or lifts assembly, and the
//! compiler judges its replies.

mod findings;
mod options;
mod report;

use anyhow::Result;
use auspex_corpus::Split;
use auspex_policy::tune::Set;
use auspex_training::llm::dataset;
use auspex_training::llm::emulate::{self, Emulate, late_actions};
use auspex_training::llm::lift::{self, Lift};
use auspex_training::llm::tune::{self, Tune};
use options::{ClientOptions, ExamOptions};

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    task: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Ask for lists of passes, measure them, and keep the winners for replay and training
    Tune(TuneOptions),
    /// Ask for the IR and the size after given passes, and score them against the compiler's
    Emulate(EmulateOptions),
    /// Ask for the IR of x86-64 or AArch64 assembly, and compile it back
    Lift(LiftOptions),
    /// Write the prompts of all three with the compiler's answers, for fine-tuning
    Dataset(DatasetOptions),
}

#[derive(clap::Args)]
struct TuneOptions {
    #[command(flatten)]
    exam: ExamOptions,
    #[command(flatten)]
    client: ClientOptions,
    /// How many lists to ask for with each prompt
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=256))]
    lists: u32,
}

#[derive(clap::Args)]
struct EmulateOptions {
    #[command(flatten)]
    exam: ExamOptions,
    #[command(flatten)]
    client: ClientOptions,
    /// Late actions of `tune`, or their passes [default: up to three recipes, drawn for each prompt]
    #[arg(long, value_name = "LIST", value_parser = late_actions)]
    passes: Option<Set>,
}

#[derive(clap::Args)]
struct LiftOptions {
    #[command(flatten)]
    exam: ExamOptions,
    #[command(flatten)]
    client: ClientOptions,
}

#[derive(clap::Args)]
struct DatasetOptions {
    #[command(flatten)]
    exam: ExamOptions,
    /// Only these tasks
    #[arg(long, value_delimiter = ',', default_value = "tune,emulate,lift", value_parser = dataset::TASKS)]
    tasks: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<()> {
    match &options.task {
        Command::Tune(TuneOptions { exam, client, lists }) => {
            let exam = exam.open(&[Split::Test])?;
            let outcome = tune::run(&exam, client.open(&exam, *lists)?)?;
            report::finish::<Tune>(&outcome, &exam.output, client)
        }
        Command::Emulate(EmulateOptions { exam, client, passes }) => {
            let exam = exam.open(&[Split::Test])?;
            let outcome = emulate::run(&exam, client.open(&exam, 1)?, *passes)?;
            report::finish::<Emulate>(&outcome, &exam.output, client)
        }
        Command::Lift(LiftOptions { exam, client }) => {
            let exam = exam.open(&[Split::Test])?;
            let outcome = lift::run(&exam, client.open(&exam, 1)?)?;
            report::finish::<Lift>(&outcome, &exam.output, client)
        }
        Command::Dataset(DatasetOptions { exam, tasks, json }) => {
            let exam = exam.open(&[Split::Train, Split::Validation])?;
            report::list_dataset(&dataset::run(&exam, tasks)?, *json)
        }
    }
}
