//! Shares a model's score among its features, by the Rescale rule of DeepLIFT.
//!
//! The network is run on a decision and on a reference. Each hidden unit is then replaced by the
//! straight line through its two results. That leaves a linear model which agrees with the network
//! at both points, so its terms add up to the difference of the two scores.

use super::contents::Report;
use super::decisions::Decision;
use anyhow::{Result, ensure};
use auspex_policy::network::{Layer, MAX_ACTIVATION, Network, UNIT};
use auspex_policy::schema::{Schema, bytes_per_score, compand};
use auspex_policy::{Policy, Trainer};
use ndarray::{Array1, Array2};
use rayon::prelude::*;
use serde::Serialize;
use std::path::Path;
use std::sync::Arc;

pub const METHOD: &str = "Effects are computed from the model's weights by DeepLIFT's Rescale rule, \
    against a typical decision: the median of each feature over this report's decisions of the \
    same policy. The typical score and all the effects add up to the score.";
const DRIVERS: usize = 5;
/// Allows for a score's trip through the text of a log.
const TOLERANCE: f32 = 1e-4;

/// What a model was asked.
pub struct Question {
    pub features: Arc<[i32]>,
    pub output: usize,
}

/// In the unit of the score.
#[derive(Serialize)]
pub struct Attribution {
    pub typical_score: f32,
    /// The largest effects, either way.
    pub drivers: Vec<Driver>,
    pub other_effects: f32,
}

#[derive(Serialize)]
pub struct Driver {
    pub feature: &'static str,
    pub value: i32,
    pub typical_value: i32,
    pub effect: f32,
    #[serde(skip)]
    pub index: usize,
}

/// `None` for a model that is not a network of `auspex train`.
pub struct Models(Vec<(&'static Schema, Option<Network>)>);

impl Models {
    pub fn in_folder(folder: Option<&Path>) -> Result<Models> {
        if let Some(folder) = folder {
            ensure!(folder.is_dir(), "there is no folder of models '{}'", folder.display());
        }
        let load = |policy @ &Policy { schema, embedded_model, .. }: &Policy| {
            let folder = folder.filter(|folder| policy.model_file(folder).is_some());
            let own = folder.map(|folder| policy.model_bytes(Some(folder))).transpose()?;
            let model = own.as_deref().or(embedded_model);
            Ok((schema, model.and_then(|model| Network::from_onnx(model, schema).ok())))
        };
        Policy::for_size().map(load).collect::<Result<_>>().map(Models)
    }

    pub fn explain(&self, report: &mut Report) {
        for (schema, network) in &self.0 {
            let is_asked = |it: &&mut Decision| it.policy == schema.policy && it.question.is_some();
            let mut asked: Vec<_> = report.decisions.iter_mut().filter(is_asked).collect();
            if asked.is_empty() {
                continue;
            }
            let policy = schema.policy;
            let Some(network) = network else {
                report.notes.push(format!(
                    "Decisions of {policy} show no features: auspex train did not write its model."
                ));
                continue;
            };
            let explainer = Explainer::new(network, medians(&asked, schema));
            asked.par_iter_mut().for_each(|decision| {
                let asked = decision.question.take().zip(decision.score);
                decision.attribution = asked
                    .and_then(|(question, score)| explainer.attribute(schema, &question, score));
            });
            // Another model may agree on a few scores by chance, but not for the same reasons.
            if asked.iter().any(|decision| decision.attribution.is_none()) {
                asked.iter_mut().for_each(|decision| decision.attribution = None);
                report.notes.push(format!(
                    "Decisions of {policy} show no features: its logs have scores of another model. \
                     Name the build's models with --models, and remove older logs."
                ));
            }
        }
    }
}

fn medians(decisions: &[&mut Decision], schema: &Schema) -> Vec<i32> {
    let questions = decisions.iter().filter_map(|decision| decision.question.as_ref());
    let rows: Vec<&[i32]> = questions.map(|question| &*question.features).collect();
    let median = |feature: usize| {
        let mut values: Vec<i32> = rows.iter().map(|row| row[feature]).collect();
        *values.select_nth_unstable((rows.len() - 1) / 2).1
    };
    (0..schema.names.len()).into_par_iter().map(median).collect()
}

struct Explainer<'a> {
    layers: &'a [Layer],
    /// For each layer, a row of weights per output.
    transposed: Vec<Array2<f32>>,
    typical: Vec<i32>,
    /// The sums of each layer for the typical features.
    reference: Vec<Array1<f32>>,
}

fn activation(sum: f32) -> f32 {
    sum.clamp(0.0, MAX_ACTIVATION).round_ties_even()
}

/// The sums of each layer. They are exact, so they are those of the plugin.
fn forward(layers: &[Layer], features: &[i32]) -> Vec<Array1<f32>> {
    let mut inputs: Vec<f32> = features.iter().map(|&value| compand(value) as f32).collect();
    let run = |layer: &Layer| {
        let mut sums = layer.biases.clone();
        let rows = layer.weights.outer_iter().zip(&inputs);
        rows.filter(|(_, input)| **input != 0.0)
            .for_each(|(row, &input)| sums.scaled_add(input, &row));
        inputs = sums.iter().copied().map(activation).collect();
        sums
    };
    layers.iter().map(run).collect()
}

impl<'a> Explainer<'a> {
    fn new(network: &'a Network, typical: Vec<i32>) -> Explainer<'a> {
        let transpose = |layer: &Layer| layer.weights.t().as_standard_layout().into_owned();
        let layers = &network.layers[..];
        let transposed = layers.iter().map(transpose).collect();
        Explainer { layers, transposed, reference: forward(layers, &typical), typical }
    }

    /// One output of the network, and each feature's part in its distance from the reference's.
    fn effects(&self, features: &[i32], output: usize) -> (f32, Vec<f32>) {
        let (sums, last) = (forward(self.layers, features), self.layers.len() - 1);
        let mut slopes = Array1::<f32>::zeros(sums[last].len());
        slopes[output] = 1.0;
        for (depth, layer) in self.layers.iter().enumerate().rev() {
            let mut earlier = Array1::zeros(layer.inputs());
            for (unit, row) in self.transposed[depth].outer_iter().enumerate() {
                let secant = || secant(self.reference[depth][unit], sums[depth][unit]);
                let slope = slopes[unit] * if depth == last { 1.0 } else { secant() };
                if slope != 0.0 {
                    earlier.scaled_add(slope, &row);
                }
            }
            slopes = earlier;
        }
        for (slope, (&value, &typical)) in slopes.iter_mut().zip(features.iter().zip(&self.typical))
        {
            *slope *= (compand(value) - compand(typical)) as f32;
        }
        (sums[last][output], slopes.to_vec())
    }

    /// `None` if this network did not give the `logged` score.
    fn attribute(&self, schema: &Schema, question: &Question, logged: f32) -> Option<Attribution> {
        let Question { features, output } = question;
        let predicts_bytes = Policy::of(schema).trainer != Trainer::Calls;
        let scale = if predicts_bytes { bytes_per_score(features) } else { 1.0 } / UNIT;
        let (score, effects) = self.effects(features, *output);
        ((score * scale - logged).abs() <= TOLERANCE * (1.0 + logged.abs())).then_some(())?;

        let mut order: Vec<usize> = (0..effects.len()).filter(|&it| effects[it] != 0.0).collect();
        order.sort_by(|&one, &other| effects[other].abs().total_cmp(&effects[one].abs()));
        let (largest, others) = order.split_at(order.len().min(DRIVERS));
        let driver = |&index: &usize| Driver {
            feature: schema.names[index],
            value: features[index],
            typical_value: self.typical[index],
            effect: effects[index] * scale,
            index,
        };
        Some(Attribution {
            typical_score: self.reference[self.layers.len() - 1][*output] * scale,
            drivers: largest.iter().map(driver).collect(),
            other_effects: others.iter().fold(0.0, |sum, &index| sum + effects[index] * scale),
        })
    }
}

/// The slope of a unit between two sums.
fn secant(from: f32, to: f32) -> f32 {
    if from == to { 0.0 } else { (activation(to) - activation(from)) / (to - from) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use auspex_policy::Policy;
    use auspex_policy::model::Model;
    use auspex_policy::random::Random;
    use ndarray::array;

    #[test]
    fn a_feature_counts_only_through_units_that_respond() {
        // The first unit follows the first feature. The second follows the second, but is off.
        let hidden = Layer {
            weights: array![[2.0, 0.0], [0.0, 1.0], [0.0, 0.0]],
            biases: array![0.0, -200.0],
        };
        let last = Layer { weights: array![[-3.0], [5.0]], biases: array![1.0] };
        let network = Network { layers: vec![hidden, last] };
        let (score, effects) = Explainer::new(&network, vec![1, 1, 1]).effects(&[3, 7, 7], 0);
        assert_eq!((score, effects), (-191.0, vec![-96.0, 0.0, 0.0]));
    }

    #[test]
    fn effects_add_up_to_the_scores_of_the_embedded_models() {
        let mut random = Random::new(1);
        for &Policy { schema, embedded_model, .. } in Policy::for_size() {
            let Some(model) = embedded_model else { continue };
            let mut draw = || -> Vec<i32> {
                schema.names.iter().map(|_| (random.uniform().powi(4) * 60.0) as i32).collect()
            };
            let network = Network::from_onnx(model, schema).unwrap();
            let mut scorer = Policy::of(schema).load::<Model>(None).unwrap().scorer().unwrap();
            let explainer = Explainer::new(&network, draw());
            let typical = scorer.scores(&explainer.typical).unwrap();
            for output in (0..schema.outputs.len()).cycle().take(100) {
                let features = draw();
                let expected = scorer.scores(&features).unwrap()[output];
                let (score, effects) = explainer.effects(&features, output);
                assert_eq!(score / UNIT, expected);
                let sum = typical[output] + effects.iter().sum::<f32>() / UNIT;
                assert!((sum - expected).abs() < 0.01, "{sum} is not {expected}");
            }
        }
    }
}
