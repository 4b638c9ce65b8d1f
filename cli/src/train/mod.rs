//! `auspex train`: a model and its card, by the trainer that the policy's row names.

pub mod device;
pub mod numa;
pub mod openmp;
pub mod size;
pub mod surveyed;

use crate::arguments::{Choice, Timed};
use anyhow::Result;
use auspex_policy::files::create_folder;
use auspex_training::cpu_time;
use auspex_training::fusion::View;
use auspex_training::models::{self, Model, Start};
use auspex_training::surveyed::{Heat, Speed};
use std::path::{Path, PathBuf};

pub type TimedOptions = Timed<openmp::Options, device::Options, numa::Options, surveyed::Options>;

const VIEWS: &[Choice<View>] =
    &[("graph", View::Graph, ""), ("vector", View::Vector, ""), ("facts", View::Facts, "")];

pub fn run_timed(options: &TimedOptions) -> Result<()> {
    match options {
        Timed::Counts(options) => surveyed::run::<Heat>(options),
        Timed::Effects(options) => surveyed::run::<Speed>(options),
        Timed::Schedules(options) => openmp::run(options),
        Timed::Devices(options) => device::run(options),
        Timed::Placements(options) => numa::run(options),
    }
}

fn start(from: &Option<PathBuf>, from_stock: bool) -> Start {
    from.clone().map_or(if from_stock { Start::Stock } else { Start::Embedded }, Start::Folder)
}

#[derive(clap::Args)]
#[group(skip)]
struct Destination {
    /// The folder for the model and its card
    #[arg(short, long, value_name = "MODELS")]
    output: PathBuf,
    /// How many seeds to train with, for the spread on the card; the first gives the model
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=20))]
    seeds: u64,
}

impl Destination {
    /// `train` is told what to add to the seed. Returns what was kept, and why.
    fn fill(&self, mut train: impl FnMut(u64) -> Result<Vec<Model>>) -> Result<String> {
        // A folder that cannot be made is found before the training.
        create_folder(&self.output)?;
        let mut models = train(0)?;
        let seconds: f64 = cpu_time::used().iter().sum();
        let mut cards = Vec::from_iter(models.iter_mut().flat_map(|model| &mut model.card));
        cards.iter_mut().for_each(|card| card.seconds += seconds);
        for later in 1..self.seeds {
            eprintln!("training with seed {} of {}", later + 1, self.seeds);
            for (card, other) in cards.iter_mut().zip(train(later)?) {
                card.other_standings.extend(other.card.and_then(|card| card.standing));
            }
        }
        let verdict = cards.first().map(|card| card.verdict.clone()).unwrap_or_default();
        save(&self.output, &models).map(|()| verdict)
    }

    fn fill_with_one(&self, train: impl Fn(u64) -> Result<Model>) -> Result<()> {
        eprintln!("kept {}", self.fill(|later| Ok(vec![train(later)?]))?);
        Ok(())
    }
}

/// The cards say how this process was started, for pasting into a shell.
pub fn save(folder: &Path, models: &[Model]) -> Result<()> {
    let arguments = std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned());
    let command = shlex::try_join(Vec::from_iter(arguments).iter().map(String::as_str))?;
    models::save(folder, models, &format!("auspex {command}"))
}
