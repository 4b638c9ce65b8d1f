//! `auspex train device`.

use crate::arguments::DeviceTable;
use anyhow::Result;
use auspex_policy::device::inputs::DESIGN;
use auspex_training::device::{pretraining::pretrained, train::train};
use auspex_training::fusion::{Recipe, View};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    data: DeviceTable,
    #[command(flatten)]
    destination: super::Destination,
    #[command(flatten)]
    training: Training,
}

#[derive(clap::Args)]
#[group(id = "recipe")]
pub struct Training {
    /// Steps of descent for the network; 0 keeps the starting model
    #[arg(long, value_name = "STEPS", default_value_t = 400)]
    budget: usize,
    /// The same seed gives the same model
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Start from new weights that always say CPU, not from the embedded model
    #[arg(long)]
    from_stock: bool,
    /// Start from the model in this folder, not from the embedded one
    #[arg(long, value_name = "MODELS", conflicts_with = "from_stock")]
    from: Option<PathBuf>,
    /// Any IR, such as a corpus, on which new weights first learn to read code
    #[arg(long, value_name = "DIR", requires = "from_stock")]
    unlabelled: Option<PathBuf>,
}

impl Training {
    pub fn recipe(&self) -> Result<Recipe> {
        let start = super::start(&self.from, self.from_stock);
        Recipe::new(&DESIGN, &start, &View::ALL, self.budget, self.seed)
    }

    /// It is slow, so every other file is read first.
    pub fn pretrain(&self, recipe: Recipe, data: &DeviceTable) -> Result<Recipe> {
        match &self.unlabelled {
            Some(folder) => pretrained(recipe, folder, &data.reader()?),
            None => Ok(recipe),
        }
    }
}

pub fn run(Options { data, destination, training }: &Options) -> Result<()> {
    let (recipe, dataset) = (training.recipe()?, data.read()?);
    let recipe = training.pretrain(recipe, data)?;
    destination.fill_with_one(|later| train(&dataset, &recipe.repeated(later)))
}
