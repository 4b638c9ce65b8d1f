//! `auspex train heat` and `auspex train speed`.

use anyhow::Result;
use auspex_training::surveyed::{Subject, train};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// A folder from `auspex sweep`, or a folder of those, one for each program
    #[arg(long, value_name = "DIR")]
    runs: PathBuf,
    /// The folder for the model and its card
    #[arg(short, long, value_name = "MODELS")]
    output: PathBuf,
    /// The same seed gives the same model
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Start from new weights, not from the embedded model
    #[arg(long)]
    from_stock: bool,
    /// Start from the model in this folder, not from the embedded one
    #[arg(long, value_name = "MODELS", conflicts_with = "from_stock")]
    from: Option<PathBuf>,
}

pub fn run<S: Subject>(options: &Options) -> Result<()> {
    let start = super::start(&options.from, options.from_stock);
    super::train_timed_into(&options.output, || train::<S>(&options.runs, &start, options.seed))
}
