//! REINFORCE: each module is compiled a few times with decisions drawn from the model's scores,
//! and the decisions of the smaller results are made more likely.

use super::workshop::{Learner, Workshop};
use crate::fit::descent::Adam;
use crate::measure::{Measurement, Setup};
use crate::perceptron::{Perceptron, Sample};
use anyhow::Result;
use auspex_corpus::Module;
use auspex_policy::random::Random;
use rayon::prelude::*;

const EPISODES: usize = 4;
const MODULES_PER_STEP: usize = 4;
const RATE: f32 = 3e-3;

#[derive(Default)]
pub struct PolicyGradient(Adam);

impl Learner<'_> for PolicyGradient {
    fn round(
        &mut self,
        workshop: &Workshop,
        student: &mut Perceptron,
        compiles: usize,
        random: &mut Random,
    ) -> Result<()> {
        for _ in 0..compiles / (EPISODES * MODULES_PER_STEP) {
            let setup = workshop.setup_of(student).setting("AUSPEX_EXPLORE", 1).logged();
            let seeded: Vec<_> = workshop
                .sample(MODULES_PER_STEP, random)
                .into_iter()
                .map(|module| (module, random.next_u64() >> 1))
                .collect();
            let play = |(module, seed)| {
                episodes(workshop, module, &setup, seed).map(|episodes| reinforce(&episodes))
            };
            let samples: Vec<Vec<Sample>> =
                seeded.into_par_iter().map(play).collect::<Result<_>>()?;
            let gradient = student.gradient(&samples.iter().flatten().collect::<Vec<_>>());
            self.0.step(student, gradient, RATE);
        }
        Ok(())
    }
}

fn episodes(
    workshop: &Workshop,
    module: &Module,
    setup: &Setup,
    seed: u64,
) -> Result<Vec<Measurement>> {
    let play = |episode| {
        workshop.lab.measure(module, &setup.clone().setting("AUSPEX_SEED", seed + episode as u64))
    };
    (0..EPISODES).into_par_iter().map(play).filter_map(Result::transpose).collect()
}

/// With the action as its target and the advantage as its weight, a sample's cross-entropy
/// gradient is the policy gradient. The baseline is the module's own mean.
fn reinforce(episodes: &[Measurement]) -> Vec<Sample> {
    let count = episodes.len() as f32;
    let mean = episodes.iter().map(|episode| episode.bytes as f32).sum::<f32>() / count;
    let gains: Vec<f32> = episodes.iter().map(|episode| mean - episode.bytes as f32).collect();
    let spread = (gains.iter().map(|gain| gain * gain).sum::<f32>() / count).sqrt().max(1.0);
    let mut samples = Vec::new();
    for (episode, gain) in episodes.iter().zip(gains) {
        for site in &episode.decisions {
            let action = f32::from(u8::from(site.decision));
            samples.extend(
                site.features.as_ref().map(|features| Sample::new(features, action, gain / spread)),
            );
        }
    }
    samples
}
