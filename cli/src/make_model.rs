//! `auspex make-model`: untrained models, for showing that no weights can break a build.

use auspex_policy::{POLICIES, Policy, Trainer, heat};
use auspex_training::make_model::untrained;
use std::path::PathBuf;

/// As a score, past all that counts.
const EXTREME_HEAT: f32 = 8.0;

#[derive(clap::Args)]
pub struct Options {
    /// What the model decides wherever it is asked
    kind: Kind,
    /// The seed of a random model
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The folder to write each policy's model in
    #[arg(short, long, value_name = "MODELS")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Always,
    Never,
    Random,
    /// Scores everything zero, which leaves tune and merge to their plain rules and openmp to the default
    Neutral,
    /// Only a model of heat, which takes all code for hot
    Hot,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let score = match options.kind {
        Kind::Always => Some(1.0),
        Kind::Never => Some(-1.0),
        Kind::Neutral => Some(0.0),
        Kind::Random => None,
        Kind::Hot => {
            let model = untrained(Policy::of(&heat::SCHEMA), Some(EXTREME_HEAT), options.seed);
            return crate::train::save(&options.output, &[model]);
        }
    };
    // All code is cold, so that no toll sways what the other models choose.
    let score = |policy: &Policy| {
        score.map(|it| if policy.trainer == Trainer::Counts { -EXTREME_HEAT } else { it })
    };
    let models = POLICIES.iter().map(|policy| untrained(policy, score(policy), options.seed));
    crate::train::save(&options.output, &Vec::from_iter(models))
}
