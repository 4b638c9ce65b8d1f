//! A small perceptron whose arithmetic `f32` holds exactly, so every CPU gives the same score.
//!
//! Inputs and activations are integers, and weights are multiples of 1/256. Each sum stays below
//! 2^16, so each partial sum fits the 24 bits of an `f32`, in any order and with or without FMA.

mod export;

use crate::schema::MAX_INPUT;
use ndarray::{Array1, Array2};

/// Inputs, activations and the score count in steps of `1 / UNIT`.
pub const UNIT: f32 = 32.0;
pub const MAX_ACTIVATION: f32 = 511.0;
const WEIGHT_STEPS: f32 = 256.0;
/// Below 2^16 by enough to absorb the rounding of the weights.
const MAX_SUM: f32 = 64_000.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// One row per input, one column per output.
    pub weights: Array2<f32>,
    pub biases: Array1<f32>,
}

/// Every layer but the last is followed by rounding and a clipped ReLU.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub layers: Vec<Layer>,
}

impl Layer {
    pub fn outputs(&self) -> usize {
        self.weights.ncols()
    }

    pub fn inputs(&self) -> usize {
        self.weights.nrows()
    }

    /// Rounds to the grid, first scaling down any output whose sum could leave the exact range.
    fn exact(&self, max_input: f32) -> Layer {
        let mut worst = self.biases.abs();
        self.weights.outer_iter().for_each(|row| worst += &(row.abs() * max_input));
        let scales = worst.mapv(|sum| (MAX_SUM / sum).min(1.0));
        let snap = |value: f32| (value * WEIGHT_STEPS).round() / WEIGHT_STEPS;
        Layer {
            weights: (&self.weights * &scales).mapv_into(snap),
            biases: (&self.biases * &scales).mapv_into(snap),
        }
    }
}

impl Network {
    /// The nearest network whose arithmetic is exact.
    pub fn exact(&self) -> Network {
        let limits = std::iter::once(MAX_INPUT as f32).chain(std::iter::repeat(MAX_ACTIVATION));
        Network {
            layers: self.layers.iter().zip(limits).map(|(layer, max)| layer.exact(max)).collect(),
        }
    }
}
