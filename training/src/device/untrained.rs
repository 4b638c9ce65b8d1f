//! Models that have learned nothing, for showing that any advice is harmless and well formed.

use crate::make_model::Kind;
use crate::models::Model;
use auspex_policy::device::inputs::DESIGN;
use auspex_policy::device::model::{self, Tree};
use auspex_policy::device::{SCHEMA, table::Labels};
use auspex_policy::fusion::weights::Weights;
use auspex_policy::random::Random;

const RANDOM_TREES: usize = 4;
const RANDOM_DEPTH: usize = 4;

pub fn of(kind: Kind, seed: u64) -> Model {
    let (mut network, mut trees) = (Weights::zero(&DESIGN), Vec::new());
    match kind {
        Kind::Always => network.scores.biases_mut().fill(1.0),
        Kind::Never => network.scores.biases_mut().fill(-1.0),
        Kind::Neutral => {}
        Kind::Random => {
            let random = &mut Random::new(seed);
            trees.resize_with(RANDOM_TREES, || random_tree(RANDOM_DEPTH, random));
        }
    }
    Model::untrained(&SCHEMA, model::encode(&network, &trees, 1.0, Labels::Untrained))
}

/// It splits on the query, so that its answer changes with the launch.
fn random_tree(depth: usize, random: &mut Random) -> Tree {
    if depth == 0 {
        return Tree::Leaf(2.0 * random.uniform() - 1.0);
    }
    let (input, cut) = (random.below(DESIGN.query.len()) as u8, (100.0 * random.normal()) as i16);
    Tree::Split { input, cut, sides: Box::new([(); 2].map(|()| random_tree(depth - 1, random))) }
}
