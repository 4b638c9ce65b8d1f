//! `auspex train heat` and `auspex train speed`.

use anyhow::Result;
use auspex_training::surveyed::{Course, Subject, train};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// A folder from `auspex sweep`, or a folder of those, one for each program
    #[arg(long, value_name = "DIR")]
    runs: PathBuf,
    #[command(flatten)]
    destination: super::Destination,
    /// The same seed gives the same model
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Start from new weights, not from the embedded model
    #[arg(long)]
    from_stock: bool,
    /// Start from the model in this folder, not from the embedded one
    #[arg(long, value_name = "MODELS", conflicts_with = "from_stock")]
    from: Option<PathBuf>,
    /// Say on the card what each group of features is worth
    #[arg(long)]
    ablate: bool,
}

pub fn run<S: Subject>(options: &Options) -> Result<()> {
    let start = super::start(&options.from, options.from_stock);
    let course = Course::<S>::new(&options.runs, &start)?;
    let seed = |later| options.seed.wrapping_add(later);
    options
        .destination
        .fill_with_one(|later| train(&course, seed(later), options.ablate && later == 0))
}
