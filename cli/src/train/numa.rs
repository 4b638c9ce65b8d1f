//! `auspex train numa`.

use crate::arguments::{NumaTable, one_of};
use anyhow::Result;
use auspex_policy::numa::inputs::DESIGN;
use auspex_training::fusion::{Recipe, View};
use auspex_training::numa::train::train;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    data: NumaTable,
    #[command(flatten)]
    destination: super::Destination,
    #[command(flatten)]
    training: Training,
}

#[derive(clap::Args)]
pub struct Training {
    /// Steps of descent, for each trial and for the model that is kept
    #[arg(long, value_name = "STEPS", default_value_t = 300)]
    budget: usize,
    /// The same seed gives the same model
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Also learn each region as this many random sequences of passes leave it
    #[arg(long, value_name = "N", default_value_t = 12)]
    pub sequences: usize,
    /// The most configurations that the model chooses among
    #[arg(long, value_name = "N", default_value_t = 13, value_parser = clap::value_parser!(u16).range(2..))]
    pub configurations: u16,
    /// Start from new weights that always keep the default, not from the embedded model
    #[arg(long)]
    from_stock: bool,
    /// Start from the model in this folder, not from the embedded one
    #[arg(long, value_name = "MODELS", conflicts_with = "from_stock")]
    from: Option<PathBuf>,
    /// What the model may know about a region
    #[arg(long, value_delimiter = ',', default_value = "graph,vector,facts")]
    #[arg(value_parser = one_of(super::VIEWS))]
    views: Vec<View>,
}

impl Training {
    pub fn recipe(&self) -> Result<Recipe> {
        let start = super::start(&self.from, self.from_stock);
        Recipe::new(&DESIGN, &start, &self.views, self.budget, self.seed)
    }
}

pub fn run(Options { data, destination, training }: &Options) -> Result<()> {
    let recipe = training.recipe()?;
    let dataset = data.read(if recipe.steps > 0 { training.sequences } else { 0 }, recipe.seed)?;
    destination.fill_with_one(|later| {
        train(&dataset, &recipe.repeated(later), training.configurations.into())
    })
}
