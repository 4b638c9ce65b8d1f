//! `auspex train openmp`: a trial on most programs, judged on the rest. If it beats the starting
//! model there, the same training on all programs gives the model that is kept.

use super::card::{Card, Trial};
use super::dataset::{self, Case, Dataset};
use super::lesson::Lesson;
use super::scorecard::{Briefing, Scorecard, outcomes};
use crate::fusion::{self, Course, View};
use anyhow::{Context, Result, ensure};
use auspex_policy::files::create_folder;
use auspex_policy::fusion::weights::Weights;
use auspex_policy::openmp::inputs::DESIGN;
use auspex_policy::openmp::{SCHEMA, Tuner};
use auspex_policy::random::Random;
use std::path::PathBuf;

pub const DEFAULT_STEPS: usize = 3000;
pub const ALL_VIEWS: [View; 3] = [View::Graph, View::Vector, View::Facts];
pub const FRESH_RATE: f32 = 5e-3;
/// Low, so that a small table does not wipe out what the starting model knows.
const FURTHER_RATE: f32 = 5e-4;
/// One program in this many is kept for judging.
const FOLDS: usize = 5;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    data: dataset::Options,
    /// The folder for the model and its card
    #[arg(short, long, value_name = "MODELS")]
    output: PathBuf,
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
    views: Vec<View>,
}

pub fn run(options: &Options) -> Result<()> {
    let (mut model, mut start) = starting_model(options)?;
    let (reader, dataset) = options.data.read()?;
    let has_regions = dataset.cases.iter().any(|case| case.region.is_some());
    ensure!(has_regions || options.budget == 0, "the IR has none of the table's regions");
    create_folder(&options.output)?;
    let mut card = Card::new(&dataset, &reader.compiler.version);

    if options.budget > 0 {
        let mut random = Random::new(options.seed);
        // Gradients do not flow through weights that are all zero.
        let is_blank = start.hidden.values.iter().all(|&weight| weight == 0.0);
        if is_blank {
            let graphs =
                reader.all_graphs(options.unlabelled.as_ref().unwrap_or(&options.data.ir))?;
            start = fusion::pretrained(&DESIGN, &graphs, &mut random)?;
            card.unlabelled_graphs = Some(graphs.len());
        }
        let rate = if is_blank { FRESH_RATE } else { FURTHER_RATE };
        let course = Course { design: &DESIGN, views: &options.views, steps: options.budget, rate };
        let (taught, judged) = split(&dataset);
        eprintln!("training on {} regions, to be judged on {}", taught.len(), judged.len());
        let candidate = trained(&start, &taught, &course, &random)?;
        let is_apart = taught.len() < dataset.cases.len();
        let scores = [judge(&model, &judged)?, judge(&candidate, &judged)?];
        let trial = Trial { judged, is_apart, scores };
        if trial.wins() && is_apart {
            eprintln!("training on all {} regions", dataset.cases.len());
            model = trained(&start, &dataset.all(), &course, &random)?;
        } else if trial.wins() {
            model = candidate;
        }
        card.trial = Some(trial);
    }
    card.write(&options.output, &model)?;
    eprintln!("kept {}", card.verdict());
    Ok(())
}

fn starting_model(options: &Options) -> Result<(Vec<u8>, Weights)> {
    let with_weights = |bytes: Vec<u8>| {
        Tuner::from_bytes(&bytes)?;
        Weights::from_onnx(&bytes, &DESIGN).map(|weights| (bytes, weights))
    };
    match &options.from {
        Some(folder) => {
            let path = folder.join(SCHEMA.model_file_name());
            let read = || with_weights(std::fs::read(&path)?);
            read().with_context(|| format!("cannot use the model '{}'", path.display()))
        }
        None if options.from_stock => with_weights(Weights::zero(&DESIGN).to_onnx(&DESIGN)),
        None => with_weights(SCHEMA.embedded_model.to_vec()),
    }
}

/// A table that is too small to split is both taught and judged.
fn split(dataset: &Dataset) -> (Vec<&Case>, Vec<&Case>) {
    let has_regions = |cases: &[&Case]| cases.iter().any(|case| case.region.is_some());
    let (taught, judged) = dataset.split(0, FOLDS);
    if has_regions(&taught) && has_regions(&judged) {
        (taught, judged)
    } else {
        (dataset.all(), dataset.all())
    }
}

/// The bytes of the model.
pub fn trained(
    start: &Weights,
    cases: &[&Case],
    course: &Course,
    random: &Random,
) -> Result<Vec<u8>> {
    let mut weights = start.clone();
    fusion::fit(&mut weights, &Lesson::all(cases)?, course, random);
    Ok(weights.to_onnx(&DESIGN))
}

/// With plans for the table's machine, and for the generic one.
fn judge(model: &[u8], cases: &[&Case]) -> Result<[Scorecard; 2]> {
    let tuner = Tuner::from_bytes(model)?;
    let card = |generic| {
        let briefing = Briefing { generic, profile: false };
        outcomes(cases, briefing, |ladder| tuner.climb(ladder)).map(|all| Scorecard::of(&all))
    };
    Ok([card(false)?, card(true)?])
}
