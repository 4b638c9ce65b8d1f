//! `auspex train numa`.

use super::{card, dataset, learner};
use anyhow::Result;
use auspex_policy::files::create_folder;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    data: dataset::Options,
    /// The folder for the model and its card
    #[arg(short, long, value_name = "MODELS")]
    output: PathBuf,
    #[command(flatten)]
    learner: learner::Options,
}

pub fn run(Options { data, output, learner }: &Options) -> Result<()> {
    let start = learner.start()?;
    let dataset =
        data.read(if learner.budget > 0 { learner.sequences } else { 0 }, learner.seed)?;
    create_folder(output)?;
    let learned = learner.learn(&start, &dataset, &Vec::from_iter(&dataset.cases))?;
    card::write(output, &learned, &dataset)?;
    eprintln!("kept {}", card::verdict(&learned, &dataset));
    Ok(())
}
