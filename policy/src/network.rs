//! A small perceptron whose arithmetic `f32` holds exactly, so every CPU gives the same score.
//!
//! Inputs and activations are integers, and weights are multiples of 1/256. Each sum stays below
//! 2^16, so each partial sum fits the 24 bits of an `f32`, in any order and with or without FMA.

use crate::onnx;
use crate::schema::{MAX_INPUT, Schema};
use anyhow::Result;

/// Inputs, activations and the score count in steps of `1 / UNIT`.
pub const UNIT: f32 = 32.0;
pub const MAX_ACTIVATION: f32 = 511.0;
const WEIGHT_STEPS: f32 = 256.0;
/// Below 2^16 by enough to absorb the rounding of the weights.
const MAX_SUM: f32 = 64_000.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// One row per input, one column per output.
    pub weights: Vec<f32>,
    pub biases: Vec<f32>,
}

/// Every layer but the last is followed by rounding and a clipped ReLU.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub layers: Vec<Layer>,
}

impl Layer {
    pub fn outputs(&self) -> usize {
        self.biases.len()
    }

    pub fn inputs(&self) -> usize {
        self.weights.len() / self.outputs()
    }

    /// Rounds to the grid, first scaling down any output whose sum could leave the exact range.
    fn exact(&self, max_input: f32) -> Layer {
        let mut worst: Vec<f32> = self.biases.iter().map(|bias| bias.abs()).collect();
        for (index, weight) in self.weights.iter().enumerate() {
            worst[index % self.outputs()] += weight.abs() * max_input;
        }
        let snap = |values: &[f32]| {
            let scales = worst.iter().map(|sum| (MAX_SUM / sum).min(1.0)).cycle();
            let snapped = values.iter().zip(scales);
            snapped
                .map(|(value, scale)| (value * scale * WEIGHT_STEPS).round() / WEIGHT_STEPS)
                .collect()
        };
        Layer { weights: snap(&self.weights), biases: snap(&self.biases) }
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

    /// The bytes of `POLICY.onnx`. They depend on the weights and the schema alone.
    pub fn to_onnx(&self, schema: &Schema) -> Vec<u8> {
        onnx::encode(&self.exact(), schema)
    }

    /// Reads back what [`Network::to_onnx`] wrote, for further training.
    pub fn from_onnx(bytes: &[u8], schema: &Schema) -> Result<Network> {
        onnx::layers(&onnx::decode(bytes, schema)?, schema).map(|layers| Network { layers })
    }
}
