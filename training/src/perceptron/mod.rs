//! The trainable form of a [`Network`]: real numbers, standardised inputs, and gradients.

mod examples;
mod fitting;
mod ridge;
mod scaler;

pub use examples::{Example, Sample, inputs};
pub use scaler::Scaler;

use crate::fit::dense::{Layers, flat};
use crate::fit::descent::{Parameters, mean_gradient, zeros_like};
use auspex_policy::fusion::weights::Matrix;
use auspex_policy::network::{Layer, MAX_ACTIVATION, Network, UNIT};
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use ndarray::{Array1, Axis};
use rayon::prelude::*;
use std::sync::Arc;

const LAYERS: Layers<1> = Layers { ceiling: MAX_ACTIVATION / UNIT, starts_with_bias: false };
const HIDDEN: [usize; 2] = [96, 32];
const SAMPLES_PER_TASK: usize = 64;

#[derive(Clone)]
pub struct Perceptron {
    pub schema: &'static Schema,
    scaler: Scaler,
    pub layers: Vec<Matrix>,
}

impl Parameters for Perceptron {
    fn matrices(&mut self) -> Vec<&mut Matrix> {
        self.layers.matrices()
    }
}

impl Perceptron {
    pub fn random(schema: &'static Schema, scaler: Scaler, random: &mut Random) -> Perceptron {
        let widths = [&[schema.names.len()], &HIDDEN[..], &[schema.outputs.len()]].concat();
        let layer = |(depth, pair): (usize, &[usize])| {
            let mut layer = Matrix::zeros((pair[0] + 1, pair[1]));
            for ((input, _), weight) in
                layer.slice_axis_mut(Axis(0), (..-1).into()).indexed_iter_mut()
            {
                // Training cannot correct the weights of a feature that it never sees change.
                let is_seen = depth > 0 || scaler.varies[input];
                *weight = f32::from(is_seen) * (1.0 / pair[0] as f32).sqrt() * random.normal();
            }
            layer
        };
        Perceptron { schema, layers: widths.windows(2).enumerate().map(layer).collect(), scaler }
    }

    /// With every score zero, which leaves each choice to the plain rule.
    pub fn blank(schema: &'static Schema, scaler: Scaler, random: &mut Random) -> Perceptron {
        let mut perceptron = Perceptron::random(schema, scaler, random);
        perceptron.layers[HIDDEN.len()].fill(0.0);
        perceptron
    }

    pub fn from_network(schema: &'static Schema, scaler: Scaler, mut network: Network) -> Self {
        scaler.take_out_of(&mut network.layers[0]);
        let layer = |Layer { mut weights, biases }| {
            weights.push_row((biases / UNIT).view()).expect("each output has a bias");
            weights
        };
        Perceptron { schema, scaler, layers: network.layers.into_iter().map(layer).collect() }
    }

    pub fn to_network(&self) -> Network {
        let layer = |layer: &Matrix| Layer {
            weights: layer.slice_axis(Axis(0), (..-1).into()).to_owned(),
            biases: &layer.row(layer.nrows() - 1) * UNIT,
        };
        self.scaler.built_into(Network { layers: self.layers.iter().map(layer).collect() })
    }

    pub fn to_onnx(&self) -> Arc<[u8]> {
        self.to_network().to_onnx(self.schema).into()
    }

    pub fn scores(&self, inputs: &[i16]) -> Vec<f32> {
        let (last, hidden) = self.layers.split_last().expect("there is a layer");
        let next = |values: Array1<f32>, layer| LAYERS.activated(LAYERS.sums(layer, flat(&values)));
        let values = hidden.iter().fold(self.scaler.standardised(inputs), next);
        LAYERS.sums(last, flat(&values)).to_vec()
    }

    /// The gradient of the mean loss.
    pub fn gradient<E: Example>(&self, samples: &[&E]) -> Vec<Matrix> {
        let task = |samples: &[&E]| {
            let mut slopes = zeros_like(&self.layers);
            for sample in samples {
                let inputs = self.scaler.standardised(sample.inputs());
                let loss = |scores: Array1<f32>| sample.errors(flat(&scores)).into();
                LAYERS.add_gradient(self.layers.iter().zip(&mut slopes), flat(&inputs), 0, loss);
            }
            slopes
        };
        let tasks = samples.par_chunks(SAMPLES_PER_TASK.max(samples.len() / 64)).map(task);
        mean_gradient(zeros_like(&self.layers), tasks, samples.len())
    }

    /// Moves the weights along `direction`.
    pub fn moved(&self, direction: &[Matrix], step: f32) -> Perceptron {
        let mut moved = self.clone();
        moved.layers.iter_mut().zip(direction).for_each(|(it, way)| it.scaled_add(step, way));
        moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use auspex_policy::decider::sigmoid;
    use auspex_policy::inline::SCHEMA;
    use auspex_policy::load::Trained;
    use auspex_policy::model::Model;

    fn random_features(random: &mut Random) -> Vec<i32> {
        SCHEMA.names.iter().map(|_| random.below(40) as i32 - 8).collect()
    }

    fn score(perceptron: &Perceptron, sample: &Sample) -> f32 {
        perceptron.scores(&sample.inputs)[0]
    }

    #[test]
    fn the_exported_model_scores_as_the_trained_one_and_can_be_read_back() {
        let mut random = Random::new(1);
        let rows: Vec<Vec<i32>> = (0..50).map(|_| random_features(&mut random)).collect();
        let samples: Vec<Sample> = rows.iter().map(|row| Sample::new(row, 0.0, 1.0)).collect();
        let perceptron = Perceptron::random(&SCHEMA, Scaler::of(&SCHEMA, &samples), &mut random);
        let onnx = perceptron.to_onnx();
        let mut session = Model::parse(&onnx, &SCHEMA).unwrap().scorer().unwrap();
        let network = Network::from_onnx(&onnx, &SCHEMA).unwrap();
        let read_back = Perceptron::from_network(&SCHEMA, Scaler::typical(&SCHEMA), network);
        for (row, sample) in rows.iter().zip(&samples) {
            assert!((session.score(row).unwrap() - score(&perceptron, sample)).abs() < 0.1);
            assert!((score(&read_back, sample) - score(&perceptron, sample)).abs() < 0.1);
        }
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let mut random = Random::new(2);
        let sample = Sample::new(&random_features(&mut random), 1.0, 3.0);
        let perceptron = Perceptron::random(&SCHEMA, Scaler::typical(&SCHEMA), &mut random);
        let gradient = perceptron.gradient(&[&sample]);
        let loss = |step| -3.0 * sigmoid(score(&perceptron.moved(&gradient, step), &sample)).ln();
        let slope = (loss(1e-5) - loss(-1e-5)) / 2e-5;
        let expected: f32 = gradient.iter().flatten().map(|part| part * part).sum();
        assert!((slope / expected - 1.0).abs() < 0.02, "{slope} against {expected}");
    }
}
