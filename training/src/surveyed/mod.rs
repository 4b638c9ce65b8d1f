//! The policies that learn from the logs of surveyed builds: `heat` and `speed`.

mod heat;
mod programs;
mod speed;

pub use heat::Heat;
pub use programs::{Program, Selection};
pub use speed::Speed;

use crate::models::card::{Card, NOT_TRAINED};
use crate::models::{Model, Start};
use crate::models::{standing::Standing, worth};
use crate::perceptron::{Example, Perceptron, Scaler};
use crate::statistics::mean;
use crate::table;
use anyhow::Result;
use auspex_policy::Policy;
use auspex_policy::model::{self, Scorer};
use auspex_policy::network::Network;
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use rayon::prelude::*;
use std::ops::Range;
use std::path::Path;

/// Each program is judged by a model that has not seen it, of which there are this many.
const FOLDS: usize = 4;

/// What one policy learns from a program's logs, and how a model fares on them.
pub trait Subject {
    const SCHEMA: &'static Schema;
    /// What a row of figures holds. The first is the model's, and higher is better.
    const COLUMNS: &'static [&'static str];
    /// The column of the strongest plain rule, and what it and the first measure.
    const RULE: (usize, &'static str);
    const CAPTION: &'static str;
    /// How many examples a fit draws.
    const DRAWS: usize;
    type Row: Send + Sync;
    type Sample: Example + Send;

    fn read(folder: &Path) -> Result<Vec<Self::Row>>;
    fn draw(rows: &[Self::Row], count: usize, random: &mut Random) -> Vec<Self::Sample>;
    fn judge(rows: &[Self::Row], scorer: &mut Scorer) -> Result<Vec<f64>>;
}

pub struct Course<S: Subject> {
    programs: Vec<Program<S>>,
    start: Option<(Vec<u8>, Network)>,
}

impl<S: Subject> Course<S> {
    pub fn new(runs: &Path, start: &Start) -> Result<Self> {
        let programs = programs::read::<S>(runs, Selection::ToLearn)?;
        let start = start.read(Policy::of(S::SCHEMA), |it| Network::from_onnx(it, S::SCHEMA))?;
        Ok(Course { programs, start })
    }
}

/// With `ablates`, the card says what each group of features is worth.
pub fn train<S: Subject>(course: &Course<S>, seed: u64, ablates: bool) -> Result<Model> {
    let Course { programs: all, start } = course;
    let weights = start.as_ref().map(|it| &it.1);
    let fit = |taught: &[&Program<S>]| fitted(taught, weights, 0..0, seed);
    let folds = programs::folds(all, FOLDS);
    let mut rows = Vec::new();
    for (taught, judged) in &folds {
        rows.extend(scorecard(judged, &fit(taught))?);
    }
    rows.sort_by(|one, other| one.0.cmp(&other.0));
    let (taught, judged) = &folds[0];
    let without = |hidden| scorecard(judged, &fitted(taught, None, hidden, seed));
    let ablation = ablates.then(|| worth::table(S::SCHEMA, |it| Ok(standing::<S>(&without(it)?))));
    let ablation = ablation.transpose()?.unwrap_or_default();
    let all = Vec::from_iter(all);
    let figure = |rows: &[(String, Vec<f64>)]| mean(rows.iter().map(|row| row.1[0]));
    let (bytes, verdict) = match start {
        Some((bytes, _)) if figure(&scorecard(&all, bytes)?) >= figure(&rows) => {
            (bytes.clone(), NOT_TRAINED)
        }
        _ => (fit(&all), "a model trained on all of the programs"),
    };
    let method = match folds.len() {
        1 => "There is one program, which is judged on the runs that it learnt from.",
        _ => "Each program is judged by a model that was trained on other programs.",
    };
    let names = Vec::from_iter(all.iter().map(|program| program.name.as_str()));
    let card = Card {
        compiler: format!("LLVM {}", auspex_policy::LLVM_VERSION),
        facts: vec![("Training data", names.join(", ")), ("Feature schema", S::SCHEMA.hash())],
        verdict: verdict.into(),
        results: format!("\n{method} {}{ablation}", rendered::<S>(&rows)),
        standing: (folds.len() > 1).then(|| standing::<S>(&rows)),
        ..Card::default()
    };
    Ok(Model { schema: S::SCHEMA, bytes, card: Some(card) })
}

pub fn evaluate<S: Subject>(runs: &Path, models: Option<&Path>) -> Result<String> {
    let model = Policy::of(S::SCHEMA).model_bytes(models)?;
    let all = programs::read::<S>(runs, Selection::ToJudge)?;
    Ok(rendered::<S>(&scorecard(&Vec::from_iter(&all), &model)?))
}

/// Every program weighs the same.
fn fitted<S: Subject>(
    programs: &[&Program<S>],
    start: Option<&Network>,
    hidden: Range<usize>,
    seed: u64,
) -> Vec<u8> {
    let random = &mut Random::new(seed);
    let each = (S::DRAWS / programs.len()).min(S::DRAWS / 8);
    let samples = Vec::from_iter(programs.iter().flat_map(|it| S::draw(&it.rows, each, random)));
    let scaler = Scaler::of(S::SCHEMA, &samples).without(hidden);
    let mut perceptron = match start {
        Some(network) => Perceptron::from_network(S::SCHEMA, scaler, network.clone()),
        None => Perceptron::blank(S::SCHEMA, scaler, random),
    };
    perceptron.fit(&samples, 1, random);
    perceptron.to_onnx().to_vec()
}

fn scorecard<S: Subject>(
    programs: &[&Program<S>],
    model: &[u8],
) -> Result<Vec<(String, Vec<f64>)>> {
    let model: model::Model = Policy::of(S::SCHEMA).load_bytes(model)?;
    let judge = |it: &&Program<S>| Ok((it.name.clone(), S::judge(&it.rows, &mut model.scorer()?)?));
    programs.par_iter().map(judge).collect()
}

fn standing<S: Subject>(rows: &[(String, Vec<f64>)]) -> Standing {
    let (rule, measure) = S::RULE;
    Standing::of(
        measure,
        rows.iter().map(|(name, it)| (&**name, [100.0 * it[0], 100.0 * it[rule]])),
    )
}

fn rendered<S: Subject>(rows: &[(String, Vec<f64>)]) -> String {
    let means = (0..S::COLUMNS.len()).map(|column| mean(rows.iter().map(|row| row.1[column])));
    let cells = |(name, figures): &(String, Vec<f64>)| {
        Vec::from_iter(
            [name.clone()].into_iter().chain(figures.iter().map(|&it| table::percent(it, 1))),
        )
    };
    let rows = Vec::from_iter(rows.iter().chain([&("Mean".into(), means.collect())]).map(cells));
    format!("{}\n\n{}", S::CAPTION, table::with_header(&[&["Program"], S::COLUMNS].concat(), rows))
}
