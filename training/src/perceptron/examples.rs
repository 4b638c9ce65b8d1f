//! What a perceptron learns from.

use auspex_policy::decider::sigmoid;
use auspex_policy::schema::compand;

/// Inputs, and how wrong any scores for them are.
pub trait Example: Sync {
    fn inputs(&self) -> &[i16];
    /// The slope of the loss along each score.
    fn errors(&self, scores: &[f32]) -> Vec<f32>;
}

impl<E: Example> Example for &E {
    fn inputs(&self) -> &[i16] {
        E::inputs(self)
    }

    fn errors(&self, scores: &[f32]) -> Vec<f32> {
        E::errors(self, scores)
    }
}

/// Pulls the score of one site towards `target`, the probability of inlining.
#[derive(Clone)]
pub struct Sample {
    pub inputs: Box<[i16]>,
    pub target: f32,
    pub weight: f32,
}

impl Sample {
    pub fn new(features: &[i32], target: f32, weight: f32) -> Sample {
        Sample { inputs: inputs(features), target, weight }
    }
}

impl Example for Sample {
    fn inputs(&self) -> &[i16] {
        &self.inputs
    }

    /// Of weighted cross-entropy.
    fn errors(&self, scores: &[f32]) -> Vec<f32> {
        vec![self.weight * (sigmoid(scores[0]) - self.target)]
    }
}

pub fn inputs(features: &[i32]) -> Box<[i16]> {
    features.iter().map(|&value| compand(value) as i16).collect()
}
