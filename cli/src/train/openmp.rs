//! `auspex train openmp`.

use crate::arguments::{OpenmpTables, one_of};
use anyhow::Result;
use auspex_policy::openmp::inputs::DESIGN;
use auspex_training::fusion::{Recipe, View};
use auspex_training::openmp::train::train;
use std::path::PathBuf;

pub const DEFAULT_STEPS: usize = 3000;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    data: OpenmpTables,
    #[command(flatten)]
    destination: super::Destination,
    /// Steps of descent, for the trial and again for the model that is kept
    #[arg(long, value_name = "STEPS", default_value_t = DEFAULT_STEPS)]
    budget: usize,
    /// The same seed gives the same model
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Start from new weights that always keep the default, not from the embedded model
    #[arg(long)]
    from_stock: bool,
    /// Start from the model in this folder, not from the embedded one
    #[arg(long, value_name = "MODELS", conflicts_with = "from_stock")]
    from: Option<PathBuf>,
    /// Any IR, from which new weights learn their vector view [default: the folder of --ir]
    #[arg(long, value_name = "DIR", requires = "from_stock")]
    unlabelled: Option<PathBuf>,
    /// What the model may know about a region
    #[arg(long, value_delimiter = ',', default_value = "graph,vector,facts")]
    #[arg(value_parser = one_of(super::VIEWS))]
    views: Vec<View>,
}

pub fn run(options: &Options) -> Result<()> {
    let start = super::start(&options.from, options.from_stock);
    let recipe = Recipe::new(&DESIGN, &start, &options.views, options.budget, options.seed)?;
    let (reader, dataset) = options.data.read()?;
    let unlabelled = options.unlabelled.as_ref().unwrap_or(&options.data.ir);
    options
        .destination
        .fill_with_one(|later| train(&dataset, &recipe.repeated(later), &reader, unlabelled))
}
