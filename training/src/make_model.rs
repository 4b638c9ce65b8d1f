//! `auspex make-model`: untrained models, for showing that no weights can break a build.

use crate::learn::{Perceptron, Scaler};
use anyhow::Result;
use auspex_policy::files::{create_folder, write_whole};
use auspex_policy::inline::SCHEMA;
use auspex_policy::network::{Layer, Network, UNIT};
use auspex_policy::random::Random;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Options {
    /// What the model decides wherever it is asked
    kind: Kind,
    /// The seed of a random model
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The folder to write inline.onnx in
    #[arg(short, long, value_name = "MODELS")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Always,
    Never,
    Random,
}

pub fn run(options: &Options) -> Result<()> {
    let constant = |score: f32| Network {
        layers: vec![Layer { weights: vec![0.0; SCHEMA.names.len()], biases: vec![score * UNIT] }],
    };
    let network = match options.kind {
        Kind::Always => constant(1.0),
        Kind::Never => constant(-1.0),
        Kind::Random => {
            Perceptron::random(Scaler::typical(), &mut Random::new(options.seed)).to_network()
        }
    };
    save(&options.output, &network.to_onnx(&SCHEMA))
}

pub fn save(folder: &Path, model: &[u8]) -> Result<()> {
    create_folder(folder)?;
    write_whole(&folder.join(SCHEMA.model_file_name()), model)
}
