//! `auspex evaluate heat` and `auspex evaluate speed`.

use anyhow::Result;
use auspex_training::surveyed::{Subject, evaluate};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// A folder from `auspex sweep`, or a folder of those. If it has a folder `test`, only that counts
    #[arg(long, value_name = "DIR")]
    runs: PathBuf,
    /// A folder of models [default: the embedded ones]
    #[arg(long)]
    models: Option<PathBuf>,
}

pub fn report<S: Subject>(options: &Options) -> Result<String> {
    evaluate::<S>(&options.runs, options.models.as_deref())
}
