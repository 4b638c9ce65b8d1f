//! Models that have learned nothing, for showing that no weights can break a program.

use super::Config;
use super::inputs::DESIGN;
use crate::fusion::weights::{Dense, SUMMARY, Weights};
use crate::fusion::{MAX_ACTIVATION, UNIT};
use crate::random::Random;
use ndarray::Axis;

const CHOICES: usize = Config::CHOICES.len();
/// The first input of a query is the work. These values of it span about 10 to 10^7.
const WORK_RANGE: (f32, f32) = (-2.1, 1.2);
const BANDS: usize = 4;
const STEEPNESS: f32 = 18.0;
const FAVOUR: f32 = 1.5;

/// Gives each choice this score.
pub fn constant(score: f32) -> Weights {
    let mut weights = Weights::zero(&DESIGN);
    weights.scores.biases_mut().fill(score);
    weights
}

/// Plain random weights would like one choice at any work. So a few units also switch on at random
/// amounts of work, and move a bonus from one random choice to the next.
pub fn random(random: &mut Random) -> Weights {
    let mut weights = Weights::random(&DESIGN, random);
    weights.scores /= 2.0;
    let mut favourite = random.below(CHOICES);
    weights.scores.biases_mut()[favourite] += FAVOUR;
    for unit in 0..BANDS - 1 {
        let place = (unit as f32 + random.uniform()) / (BANDS - 1) as f32;
        let start = WORK_RANGE.0 + (WORK_RANGE.1 - WORK_RANGE.0) * place;
        weights.fused[[SUMMARY, unit]] = STEEPNESS;
        weights.fused.biases_mut()[unit] = -STEEPNESS * start;
        weights.hidden.row_mut(unit).fill(0.0);
        weights.hidden[[unit, unit]] = 2.0;

        let mut bonuses = weights.scores.row_mut(unit);
        bonuses.fill(0.0);
        bonuses[favourite] -= FAVOUR * UNIT / MAX_ACTIVATION;
        favourite = random.below(CHOICES);
        bonuses[favourite] += FAVOUR * UNIT / MAX_ACTIVATION;
    }
    let (expected, mut pessimistic) = weights.scores.view_mut().split_at(Axis(1), CHOICES);
    pessimistic.assign(&expected);
    weights
}
