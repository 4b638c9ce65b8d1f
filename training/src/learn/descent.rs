//! Adam, and supervised fitting with it.

use super::perceptron::{Example, Perceptron, add_scaled};
use crate::measure::on_own_cores;
use auspex_policy::random::Random;

const BATCH: usize = 256;
/// A small set gets more epochs, so that it too takes this many samples' worth of steps.
const MIN_SAMPLES_SEEN: usize = 50_000;
const SAMPLES_SEEN_TO_MEMORISE: usize = 200_000;
const MIN_EPOCHS_TO_MEMORISE: usize = 20;
const FIT_RATE: f32 = 2e-3;
const WEIGHT_DECAY: f32 = 0.6;
const REFINING_EPOCHS: usize = 8;
/// With a weaker pull, a round's labels made the models worse on the projects that they left out.
const PULL_HOME: f32 = 20.0;
const MOMENTUM: f32 = 0.9;
const MEMORY: f32 = 0.999;

#[derive(Default)]
pub struct Adam {
    moments: Vec<(f32, f32)>,
    steps: u32,
}

impl Adam {
    pub fn step(&mut self, parameters: &mut [f32], gradient: &[f32], rate: f32) {
        self.moments.resize(parameters.len(), (0.0, 0.0));
        self.steps += 1;
        let [first_bias, second_bias] =
            [MOMENTUM, MEMORY].map(|decay| 1.0 - libm::powf(decay, self.steps as f32));
        for ((parameter, &slope), (mean, square)) in
            parameters.iter_mut().zip(gradient).zip(&mut self.moments)
        {
            // The small constants keep a dead unit's moments out of the slow subnormal range.
            *mean = MOMENTUM * *mean + (1.0 - MOMENTUM) * slope + 1e-30;
            *square = MEMORY * *square + (1.0 - MEMORY) * slope * slope + 1e-30;
            *parameter -= rate * (*mean / first_bias) / ((*square / second_bias).sqrt() + 1e-8);
        }
    }
}

/// Keeps the weights small, so that what is learnt holds for other code.
pub fn fit<E: Example>(
    perceptron: &mut Perceptron,
    samples: &[E],
    epochs: usize,
    random: &mut Random,
) {
    let epochs = epochs.max(MIN_SAMPLES_SEEN / samples.len().max(BATCH));
    on_own_cores(|| descend(perceptron, samples, epochs, WEIGHT_DECAY, None, random));
}

/// Keeps the weights near those that the model has, which hold what it has learnt elsewhere.
pub fn refine<E: Example>(perceptron: &mut Perceptron, samples: &[E], random: &mut Random) {
    let home = perceptron.parameters.clone();
    on_own_cores(|| descend(perceptron, samples, REFINING_EPOCHS, PULL_HOME, Some(&home), random));
}

/// For a model that will compile the very code that it learns from.
pub fn memorise<E: Example>(perceptron: &mut Perceptron, samples: &[E], random: &mut Random) {
    let epochs = MIN_EPOCHS_TO_MEMORISE.max(SAMPLES_SEEN_TO_MEMORISE / samples.len().max(BATCH));
    on_own_cores(|| descend(perceptron, samples, epochs, 0.0, None, random));
}

/// Minimises the examples' loss, at a rate that falls to zero. Weights decay towards `home` or zero.
fn descend<E: Example>(
    perceptron: &mut Perceptron,
    samples: &[E],
    epochs: usize,
    decay: f32,
    home: Option<&[f32]>,
    random: &mut Random,
) {
    let mut order: Vec<&E> = samples.iter().collect();
    let steps = epochs * order.len().div_ceil(BATCH);
    let mut adam = Adam::default();
    for _ in 0..epochs {
        random.shuffle(&mut order);
        for batch in order.chunks(BATCH) {
            let rate = FIT_RATE * (1.0 - adam.steps as f32 / steps as f32);
            let gradient = perceptron.gradient(batch);
            perceptron.parameters.iter_mut().for_each(|parameter| *parameter *= 1.0 - rate * decay);
            if let Some(home) = home {
                add_scaled(&mut perceptron.parameters, home, rate * decay);
            }
            adam.step(&mut perceptron.parameters, &gradient, rate);
        }
    }
}
