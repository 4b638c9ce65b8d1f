//! Evolution strategies: the weights are nudged both ways along random directions, and then move
//! the way that made the code smaller.

use super::workshop::{Learner, Workshop};
use crate::fit::descent::{Adam, zeros_like};
use crate::perceptron::Perceptron;
use anyhow::Result;
use auspex_corpus::Module;
use auspex_policy::fusion::weights::{Dense, Matrix};
use auspex_policy::random::Random;
use rayon::prelude::*;

const DIRECTIONS: usize = 16;
const NUDGE: f32 = 0.1;
const RATE: f32 = 1e-2;
/// One direction that ruins a module should not drown the others.
const MAX_CONTRAST: f32 = 0.02;

#[derive(Default)]
pub struct Evolution(Adam);

impl Learner<'_> for Evolution {
    fn round(
        &mut self,
        workshop: &Workshop,
        student: &mut Perceptron,
        compiles: usize,
        random: &mut Random,
    ) -> Result<()> {
        for _ in 0..compiles / (2 * DIRECTIONS) {
            let modules = workshop.sample(DIRECTIONS, random);
            let trial = |&module| {
                let mut direction = zeros_like(&student.layers);
                direction.iter_mut().for_each(|layer| layer.randomise(1.0, random));
                (module, direction)
            };
            let trials = Vec::from_iter(modules.iter().cycle().take(DIRECTIONS).map(trial));
            let measure = |(module, direction): &(&Module, Vec<Matrix>)| {
                contrast(workshop, student, module, direction)
            };
            let contrasts: Vec<f32> = trials.par_iter().map(measure).collect::<Result<_>>()?;

            let mut gradient = zeros_like(&student.layers);
            for ((_, direction), contrast) in trials.iter().zip(contrasts) {
                let contrast = contrast.clamp(-MAX_CONTRAST, MAX_CONTRAST);
                gradient
                    .iter_mut()
                    .zip(direction)
                    .for_each(|(it, way)| it.scaled_add(contrast, way));
            }
            self.0.step(student, gradient, RATE);
        }
        Ok(())
    }
}

/// How much larger `module` is along `direction` than against it, as a share of its size.
fn contrast(
    workshop: &Workshop,
    student: &Perceptron,
    module: &Module,
    direction: &[Matrix],
) -> Result<f32> {
    let bytes = |step: f32| {
        let measured =
            workshop.lab.measure(module, &workshop.setup_of(&student.moved(direction, step)))?;
        anyhow::Ok(measured.map(|measured| measured.bytes as f32))
    };
    let sizes = bytes(NUDGE)?.zip(bytes(-NUDGE)?);
    Ok(sizes.map_or(0.0, |(along, against)| 2.0 * (along - against) / (along + against).max(1.0)))
}
