//! The model's weights, and the grid on which `f32` holds all of its arithmetic exactly.
//!
//! Activations are integers and weights are multiples of a power of two. No sum needs more than the
//! 24 bits of an `f32`, so the order of additions and the use of FMA do not matter.

use super::views::{RELATIONS, SLOTS, SYMBOLS, WORDS};
use super::{Design, MAX_ACTIVATION, UNIT};
use crate::random::Random;
use ndarray::{Array2, ArrayViewMut1, Axis};

/// The width of a node's state.
pub const STATE: usize = 16;
/// The width of a seed embedding, and of the code that the autoencoder makes of their sum.
pub const SEED: usize = 32;
pub const CODE: usize = 12;
/// The width of all that is known about the code, whatever the query.
pub const SUMMARY: usize = 32;
const FUSED: usize = 64;
const HIDDEN: usize = 48;
pub const ROUNDS: usize = 2;

const DENSE_STEPS: f32 = 512.0;
const MESSAGE_STEPS: f32 = 256.0;
/// Below 2^24 by enough to absorb the rounding of the weights.
const MAX_STEPS: f32 = 16_000_000.0;

/// In real units: an activation of 1 is [`UNIT`] steps.
pub type Matrix = Array2<f32>;

/// The dense layers, from `encoder` on, have a row for each input and then a row of biases.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// A node's first state is the sum of its symbols' rows.
    pub symbols: Matrix,
    /// For each round, from a state to a message along each relation.
    pub messages: [Matrix; ROUNDS],
    pub seeds: Matrix,
    pub encoder: Matrix,
    /// Reads both pools of the graph, the vector's code, and the facts.
    pub summary: Matrix,
    /// Reads the summary and a query.
    pub fused: Matrix,
    pub hidden: Matrix,
    pub scores: Matrix,
}

pub trait Dense {
    fn biases_mut(&mut self) -> ArrayViewMut1<'_, f32>;
    fn randomise(&mut self, spread: f32, random: &mut Random);
}

impl Dense for Matrix {
    fn biases_mut(&mut self) -> ArrayViewMut1<'_, f32> {
        let last = self.nrows() - 1;
        self.row_mut(last)
    }

    fn randomise(&mut self, spread: f32, random: &mut Random) {
        self.iter_mut().for_each(|value| *value = spread * random.normal());
    }
}

/// Scales down each column of which a sum of `terms` could leave the exact range.
fn bound(matrix: &mut Matrix, steps: f32, terms: usize) {
    let limit = MAX_STEPS / steps / MAX_ACTIVATION / terms as f32;
    let sums = matrix.fold_axis(Axis(0), 0.0, |sum: &f32, weight| sum + weight.abs());
    *matrix *= &sums.mapv_into(|sum| (limit / sum).min(1.0));
}

fn snap(matrix: &mut Matrix, steps: f32) {
    matrix.mapv_inplace(|value| (value * steps).round() / steps);
}

impl Weights {
    pub const PARTS: usize = 7 + ROUNDS;

    /// Every score is zero.
    pub fn zero(design: &Design) -> Weights {
        Weights::sized(design.facts, design.query.len(), design.outputs)
    }

    pub(super) fn sized(facts: usize, queries: usize, outputs: usize) -> Weights {
        let dense = |inputs: usize, outputs| Matrix::zeros((inputs + 1, outputs));
        Weights {
            symbols: Matrix::zeros((SYMBOLS, STATE)),
            messages: [(); ROUNDS].map(|()| Matrix::zeros((STATE, RELATIONS * STATE))),
            seeds: Matrix::zeros((WORDS, SEED)),
            encoder: dense(SEED, CODE),
            summary: dense(2 * STATE + CODE + facts, SUMMARY),
            fused: dense(SUMMARY + queries, FUSED),
            hidden: dense(FUSED, HIDDEN),
            scores: dense(HIDDEN, outputs),
        }
    }

    pub fn random(design: &Design, random: &mut Random) -> Weights {
        let mut weights = Weights::zero(design);
        for part in weights.parts_mut() {
            part.randomise((1.0 / part.nrows() as f32).sqrt(), random);
        }
        weights.symbols.randomise(0.5, random);
        weights.symbols.row_mut(0).fill(0.0);
        weights.messages.iter_mut().for_each(|round| round.randomise(0.15, random));
        weights.seeds.randomise(2.0, random);
        weights
    }

    pub fn parts(&self) -> [&Matrix; Weights::PARTS] {
        let Weights { symbols, messages: [first, second], seeds, encoder, .. } = self;
        let Weights { summary, fused, hidden, scores, .. } = self;
        [symbols, first, second, seeds, encoder, summary, fused, hidden, scores]
    }

    pub fn parts_mut(&mut self) -> [&mut Matrix; Weights::PARTS] {
        let Weights { symbols, messages, seeds, encoder, summary, fused, hidden, scores } = self;
        let [first, second] = messages;
        [symbols, first, second, seeds, encoder, summary, fused, hidden, scores]
    }

    fn dense_layers(&mut self) -> [&mut Matrix; 5] {
        [&mut self.encoder, &mut self.summary, &mut self.fused, &mut self.hidden, &mut self.scores]
    }

    /// Brings the weights within the exact range. Training does so at each step.
    pub fn bound(&mut self) {
        let limit = MAX_ACTIVATION / UNIT;
        for table in [&mut self.symbols, &mut self.seeds] {
            table.mapv_inplace(|value| value.clamp(-limit, limit));
        }
        self.messages.iter_mut().for_each(|round| bound(round, MESSAGE_STEPS, SLOTS));
        self.dense_layers().into_iter().for_each(|layer| bound(layer, DENSE_STEPS, 1));
    }

    /// The nearest weights whose arithmetic is exact.
    pub fn exact(&self) -> Weights {
        let mut exact = self.clone();
        exact.bound();
        snap(&mut exact.symbols, UNIT);
        snap(&mut exact.seeds, UNIT);
        exact.messages.iter_mut().for_each(|round| snap(round, MESSAGE_STEPS));
        exact.dense_layers().into_iter().for_each(|layer| snap(layer, DENSE_STEPS));
        exact
    }
}
