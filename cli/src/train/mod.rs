//! `auspex train`: a model and its card, by the trainer that the policy's row names.

pub mod device;
pub mod numa;
pub mod openmp;
pub mod size;
pub mod surveyed;

use crate::arguments::{Choice, Timed};
use anyhow::Result;
use auspex_policy::files::create_folder;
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

/// Returns what was kept, and why. A folder that cannot be made is found before the training.
fn train_into(folder: &Path, train: impl FnOnce() -> Result<Vec<Model>>) -> Result<String> {
    create_folder(folder)?;
    let models = train()?;
    save(folder, &models)?;
    Ok(models[0].card.as_ref().map(|card| card.verdict.clone()).unwrap_or_default())
}

fn train_timed_into(folder: &Path, train: impl FnOnce() -> Result<Model>) -> Result<()> {
    eprintln!("kept {}", train_into(folder, || Ok(vec![train()?]))?);
    Ok(())
}

/// The cards say how this process was started, for pasting into a shell.
pub fn save(folder: &Path, models: &[Model]) -> Result<()> {
    let arguments = std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned());
    let command = shlex::try_join(Vec::from_iter(arguments).iter().map(String::as_str))?;
    models::save(folder, models, &format!("auspex {command}"))
}
