//! Three ways to fit a perceptron to examples.

use super::{Example, Perceptron};
use crate::fit::descent::{Decay, descend, falling};
use crate::measure::on_own_cores;
use auspex_policy::random::Random;

const BATCH: usize = 256;
/// A small set gets more epochs, so that it too takes this many samples' worth of steps.
const MIN_SAMPLES_SEEN: usize = 50_000;
const SAMPLES_SEEN_TO_MEMORISE: usize = 200_000;
const MIN_EPOCHS_TO_MEMORISE: usize = 20;
const RATE: f32 = 2e-3;
const WEIGHT_DECAY: f32 = 0.6;
const REFINING_EPOCHS: usize = 8;
/// With a weaker pull, a round's labels made the models worse on the projects that they left out.
const PULL_HOME: f32 = 20.0;

impl Perceptron {
    /// Keeps the weights small, so that what is learnt holds for other code.
    pub fn fit(&mut self, samples: &[impl Example], epochs: usize, random: &mut Random) {
        let epochs = epochs.max(MIN_SAMPLES_SEEN / samples.len().max(BATCH));
        self.study(samples, epochs, Decay::ToZero(WEIGHT_DECAY), random);
    }

    /// Keeps the weights near those that the model has, which hold what it has learnt elsewhere.
    pub fn refine(&mut self, samples: &[impl Example], random: &mut Random) {
        let decay = Decay::Towards(self.layers.clone(), PULL_HOME);
        self.study(samples, REFINING_EPOCHS, decay, random);
    }

    /// For a model that will compile the very code that it learns from.
    pub fn memorise(&mut self, samples: &[impl Example], random: &mut Random) {
        let epochs = SAMPLES_SEEN_TO_MEMORISE / samples.len().max(BATCH);
        self.study(samples, epochs.max(MIN_EPOCHS_TO_MEMORISE), Decay::None, random);
    }

    fn study(
        &mut self,
        samples: &[impl Example],
        epochs: usize,
        decay: Decay,
        random: &mut Random,
    ) {
        let (mut order, batches) = (Vec::from_iter(samples), samples.len().div_ceil(BATCH));
        let gradient = |model: &Perceptron, step: usize| {
            let first = step % batches * BATCH;
            if first == 0 {
                random.shuffle(&mut order);
            }
            model.gradient(&order[first..samples.len().min(first + BATCH)])
        };
        on_own_cores(|| descend(self, decay, falling(RATE, epochs * batches), gradient));
    }
}
