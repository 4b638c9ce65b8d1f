//! Models that have learned nothing, for showing that no weights can break a build.

use super::simulator::DEFAULT;
use crate::make_model::Kind;
use crate::models::Model;
use auspex_policy::fusion::weights::Weights;
use auspex_policy::numa::{Config, Menu, Origin, SCHEMA, inputs::DESIGN, probes};
use auspex_policy::random::Random;

pub fn model(weights: &Weights) -> Vec<u8> {
    let [one_node, hyperthreads, balanced] = probes(DEFAULT);
    let configs = vec![DEFAULT, Config { prefetchers: 3, ..one_node }, hyperthreads, balanced];
    Menu::new(configs, Origin::Untrained).to_onnx(weights)
}

pub fn of(kind: Kind, seed: u64) -> Model {
    let mut weights = Weights::zero(&DESIGN);
    match kind {
        Kind::Always => weights.scores.biases_mut().fill(1.0),
        Kind::Never => weights.scores.biases_mut().fill(-1.0),
        Kind::Neutral => {}
        Kind::Random => weights = Weights::random(&DESIGN, &mut Random::new(seed)),
    }
    Model::untrained(&SCHEMA, model(&weights))
}
