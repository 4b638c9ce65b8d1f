//! `auspex make-model`: untrained models, for showing that no weights can break a build.

use crate::learn::{Perceptron, Scaler};
use crate::models::{Model, save};
use crate::{device, numa};
use anyhow::Result;
use auspex_policy::network::{Layer, Network, UNIT};
use auspex_policy::openmp::{inputs::DESIGN, untrained};
use auspex_policy::random::Random;
use auspex_policy::schema::{SIZE_POLICIES, Schema};
use std::path::PathBuf;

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
pub enum Kind {
    Always,
    Never,
    Random,
    /// Scores everything zero, which leaves tune and merge to their plain rules and openmp to the default
    Neutral,
}

pub fn run(options: &Options) -> Result<()> {
    let of_size = |schema| Model::untrained(schema, network(options, schema).to_onnx(schema));
    let mut models = Vec::from(SIZE_POLICIES.map(of_size));
    models.push(device::untrained::of(options.kind, options.seed));
    models.push(numa::untrained::of(options.kind, options.seed));
    let weights = match options.kind {
        Kind::Always => untrained::constant(1.0),
        Kind::Never => untrained::constant(-1.0),
        Kind::Neutral => untrained::constant(0.0),
        Kind::Random => untrained::random(&mut Random::new(options.seed)),
    };
    models.push(Model::untrained(DESIGN.schema, weights.to_onnx(&DESIGN)));
    save(&options.output, &models)
}

/// A model that gives this score to everything.
pub fn constant(schema: &Schema, score: f32) -> Network {
    let (inputs, outputs) = (schema.names.len(), schema.outputs.len());
    Network {
        layers: vec![Layer {
            weights: vec![0.0; inputs * outputs],
            biases: vec![score * UNIT; outputs],
        }],
    }
}

fn network(options: &Options, schema: &'static Schema) -> Network {
    match options.kind {
        Kind::Always => constant(schema, 1.0),
        Kind::Never => constant(schema, -1.0),
        Kind::Neutral => constant(schema, 0.0),
        Kind::Random => {
            let mut random = Random::new(options.seed);
            Perceptron::random(schema, Scaler::typical(schema), &mut random).to_network()
        }
    }
}
