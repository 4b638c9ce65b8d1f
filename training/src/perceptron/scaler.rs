//! Standardises inputs for training. A stored network has that built into its first layer.

use super::Example;
use crate::fit::dense::{flat, product};
use auspex_policy::network::{Layer, Network, UNIT};
use auspex_policy::schema::Schema;
use ndarray::{Array1, Axis, aview1};
use std::ops::Range;

/// Keeps a rarely set feature from being blown up.
const MIN_SPREAD: f32 = 8.0;
const TYPICAL_MEAN: f32 = 16.0;

#[derive(Clone)]
pub struct Scaler {
    means: Array1<f32>,
    spreads: Array1<f32>,
    pub(super) varies: Array1<bool>,
}

impl Scaler {
    /// The typical one if there are no samples.
    pub fn of(schema: &Schema, samples: &[impl Example]) -> Scaler {
        if samples.is_empty() {
            return Scaler::typical(schema);
        }
        let rows = || samples.iter().map(|sample| aview1(sample.inputs()).mapv(f64::from));
        let (zeros, count) = (Array1::<f64>::zeros(schema.names.len()), samples.len() as f64);
        let means = rows().fold(zeros.clone(), |sums, row| sums + row) / count;
        let variances = rows().fold(zeros, |sums, row| sums + (row - &means).pow2()) / count;
        Scaler {
            means: means.mapv(|mean| mean as f32),
            spreads: variances.mapv(|variance| (variance.sqrt() as f32).max(MIN_SPREAD)),
            varies: variances.mapv(|variance| variance > 0.0),
        }
    }

    pub fn typical(schema: &Schema) -> Scaler {
        let each = |value| Array1::from_elem(schema.names.len(), value);
        let varies = Array1::from_elem(schema.names.len(), true);
        Scaler { means: each(TYPICAL_MEAN), spreads: each(UNIT), varies }
    }

    /// New weights under it learn nothing from these inputs, and never read them.
    pub fn without(mut self, hidden: Range<usize>) -> Scaler {
        hidden.for_each(|input| self.spreads[input] = f32::INFINITY);
        self
    }

    pub(super) fn standardised(&self, inputs: &[i16]) -> Array1<f32> {
        (aview1(inputs).mapv(f32::from) - &self.means) / &self.spreads
    }

    /// Makes a stored first layer read standardised inputs.
    pub(super) fn take_out_of(&self, first: &mut Layer) {
        first.biases += &product(flat(&self.means), &first.weights);
        first.weights *= &(&self.spreads / UNIT).insert_axis(Axis(1));
    }

    pub(super) fn built_into(&self, mut network: Network) -> Network {
        network.layers[0].weights *= &(UNIT / &self.spreads).insert_axis(Axis(1));
        // Centring after the weights are rounded cancels most of the rounding error.
        let mut network = network.exact();
        let first = &mut network.layers[0];
        first.biases -= &product(flat(&self.means), &first.weights);
        network
    }
}
