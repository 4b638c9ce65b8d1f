//! Stochastic gradient descent with Adam.

use auspex_policy::fusion::weights::Matrix;
use ndarray::{Array2, Zip};
use rayon::prelude::*;

const MOMENTUM: f32 = 0.9;
const MEMORY: f32 = 0.999;

/// A model's weights, or their slopes.
pub trait Parameters: Send {
    fn matrices(&mut self) -> Vec<&mut Matrix>;
    /// Called after each step.
    fn keep_in_range(&mut self) {}
}

/// Where the weights drift at each step, and how fast.
#[derive(Default)]
pub enum Decay {
    #[default]
    None,
    ToZero(f32),
    /// A matrix with no slope at all sits the step out.
    ToZeroUnlessIdle(f32),
    Towards(Vec<Matrix>, f32),
}

#[derive(Default)]
pub struct Adam {
    decay: Decay,
    /// For each matrix, its steps so far, and the running means of its slopes and their squares.
    moments: Vec<(u32, Array2<(f32, f32)>)>,
}

impl Parameters for Vec<Matrix> {
    fn matrices(&mut self) -> Vec<&mut Matrix> {
        self.iter_mut().collect()
    }
}

impl Adam {
    pub fn step(&mut self, model: &mut impl Parameters, mut gradient: impl Parameters, rate: f32) {
        let pairs = model.matrices().into_iter().zip(gradient.matrices());
        for (index, (weights, slopes)) in pairs.enumerate() {
            if index == self.moments.len() {
                self.moments.push((0, Array2::default(weights.dim())));
            }
            match &self.decay {
                Decay::None => {}
                Decay::ToZeroUnlessIdle(_) if slopes.iter().all(|&slope| slope == 0.0) => continue,
                Decay::ToZero(pull) | Decay::ToZeroUnlessIdle(pull) => {
                    *weights *= 1.0 - rate * pull
                }
                Decay::Towards(home, pull) => {
                    *weights *= 1.0 - rate * pull;
                    weights.scaled_add(rate * pull, &home[index]);
                }
            }
            let (steps, moments) = &mut self.moments[index];
            *steps += 1;
            let [first_bias, second_bias] =
                [MOMENTUM, MEMORY].map(|decay| 1.0 - libm::powf(decay, *steps as f32));
            let all = Zip::from(weights).and(&*slopes).and(moments);
            all.for_each(move |weight, &slope, (mean, square)| {
                // The small constants keep a dead unit's moments out of the slow subnormal range.
                *mean = MOMENTUM * *mean + (1.0 - MOMENTUM) * slope + 1e-30;
                *square = MEMORY * *square + (1.0 - MEMORY) * slope * slope + 1e-30;
                *weight -= rate * (*mean / first_bias) / ((*square / second_bias).sqrt() + 1e-8);
            });
        }
        model.keep_in_range();
    }
}

/// Takes a step at each of the rates. `gradient` is told the step's number.
pub fn descend<Model: Parameters, Slopes: Parameters>(
    model: &mut Model,
    decay: Decay,
    rates: impl Iterator<Item = f32>,
    mut gradient: impl FnMut(&Model, usize) -> Slopes,
) {
    let mut adam = Adam { decay, moments: Vec::new() };
    for (step, rate) in rates.enumerate() {
        let slopes = gradient(model, step);
        adam.step(model, slopes, rate);
    }
}

/// From `rate` towards zero.
pub fn falling(rate: f32, steps: usize) -> impl Iterator<Item = f32> {
    (0..steps).map(move |step| rate * (1.0 - step as f32 / steps as f32))
}

/// The mean gradient of `count` examples, given each task's sum. The tasks are added in their order.
pub fn mean_gradient<Slopes: Parameters>(
    mut zero: Slopes,
    tasks: impl IndexedParallelIterator<Item = Slopes>,
    count: usize,
) -> Slopes {
    for mut task in tasks.collect::<Vec<_>>() {
        for (mean, slopes) in zero.matrices().into_iter().zip(task.matrices()) {
            mean.scaled_add(1.0 / count as f32, slopes);
        }
    }
    zero
}

pub fn zeros_like(matrices: &[Matrix]) -> Vec<Matrix> {
    matrices.iter().map(|matrix| Matrix::zeros(matrix.dim())).collect()
}
