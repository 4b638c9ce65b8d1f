//! Learns `speed` from what a survey measured of each call.

use super::Subject;
use crate::folders::files_ending;
use crate::perceptron::{Example, inputs};
use anyhow::Result;
use auspex_policy::inline::Features;
use auspex_policy::log::{Action, Log};
use auspex_policy::model::Scorer;
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use auspex_policy::speed::{Effect, SCHEMA};
use std::path::Path;

pub struct Speed;

pub struct Call {
    features: Vec<i32>,
    effect: Effect,
}

pub struct Sample {
    inputs: Box<[i16]>,
    scores: [f32; 2],
}

/// Beyond these, a label is more likely to come from a change in LLVM's estimate of a loop.
const SAVED: (f32, f32) = (-8.0, 64.0);
/// The bytes that are spent, for each call of a program, when models are judged.
const BYTES_PER_CALL: f32 = 4.0;

const FEWEST_CALLS: usize = 25;

impl Example for Sample {
    fn inputs(&self) -> &[i16] {
        &self.inputs
    }

    /// Of Huber's loss.
    fn errors(&self, scores: &[f32]) -> Vec<f32> {
        scores
            .iter()
            .zip(self.scores)
            .map(|(score, wanted)| (score - wanted).clamp(-3.0, 3.0))
            .collect()
    }
}

impl Subject for Speed {
    const SCHEMA: &'static Schema = &SCHEMA;
    const COLUMNS: &'static [&'static str] = &["Model", "Plain rule", "LLVM's cost"];
    const RULE: (usize, &'static str) = (1, "% of the instructions that can be saved");
    const CAPTION: &'static str = "Each inlines the calls that it expects the most of, all being equally \
        hot, until it has spent 4 bytes for each call. This is its share of the instructions that \
        the best choice saves.";
    const DRAWS: usize = 400_000;
    type Row = Call;
    type Sample = Sample;

    fn read(folder: &Path) -> Result<Vec<Call>> {
        let call = |line: Action| {
            let Effect { instructions, bytes } = line.effect?;
            let effect = Effect { instructions: instructions.clamp(SAVED.0, SAVED.1), bytes };
            Some(Call { features: line.features?, effect })
        };
        let mut calls = Vec::new();
        for log in
            files_ending(folder, ".speed.jsonl")?.iter().filter(|it| it.parent() == Some(folder))
        {
            calls.extend(Log::<Action>::read(log, &SCHEMA)?.decisions.into_iter().filter_map(call));
        }
        Ok(calls)
    }

    /// A program with few calls weighs less, or they would be learnt by heart.
    fn draw(calls: &[Call], count: usize, random: &mut Random) -> Vec<Sample> {
        let draw = |_| {
            let call = &calls[random.below(calls.len())];
            Sample {
                inputs: inputs(&call.features),
                scores: call.effect.scores(&Features::from_slice(&call.features)),
            }
        };
        (0..count.min(40 * calls.len())).map(draw).collect()
    }

    fn judge(calls: &[Call], scorer: &mut Scorer) -> Result<Vec<f64>> {
        let by_model = calls.iter().map(|Call { features, .. }| {
            Ok(Effect::predicted(&Features::from_slice(features), &scorer.scores(features)?))
        });
        let features = || calls.iter().map(|call| Features::from_slice(&call.features));
        let by_cost =
            |it: Features| Effect { instructions: 1.0, bytes: (it.cost_estimate + 1000) as f32 };
        let forecasts = [
            by_model.collect::<Result<_>>()?,
            features().map(|it| Effect::estimate(&it)).collect(),
            features().map(by_cost).collect(),
        ];
        let best = saved(calls, calls.iter().map(|call| call.effect).collect()).max(1.0);
        Ok(forecasts.map(|forecasts| saved(calls, forecasts) / best).into())
    }
}

fn saved(calls: &[Call], forecasts: Vec<Effect>) -> f64 {
    let promise = |forecast: &Effect| forecast.instructions / forecast.bytes.max(1.0);
    let mut order = Vec::from_iter(forecasts.iter().map(promise).zip(calls));
    order.sort_by(|one, other| other.0.total_cmp(&one.0));
    let mut left = BYTES_PER_CALL * calls.len().max(FEWEST_CALLS) as f32;
    let is_afforded = |call: &&Call| {
        let bytes = call.effect.bytes.max(1.0);
        (bytes <= left).then(|| left -= bytes).is_some()
    };
    let bought = order.into_iter().map(|it| it.1).filter(is_afforded);
    bought.map(|call| f64::from(call.effect.instructions)).sum()
}
