//! Untrained models, for showing that no weights can break a build.

use crate::models::Model;
use crate::numa;
use crate::perceptron::{Perceptron, Scaler};
use auspex_policy::device::model::Tree;
use auspex_policy::device::{self, table::Labels};
use auspex_policy::fusion::Design;
use auspex_policy::fusion::weights::{Dense, Weights};
use auspex_policy::network::{Layer, Network, UNIT};
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use auspex_policy::{Policy, Trainer, openmp};
use ndarray::{Array1, Array2};

const RANDOM_TREES: usize = 4;
const RANDOM_DEPTH: usize = 4;

/// It gives `score` to everything, or without one its weights are random.
pub fn untrained(policy: &Policy, score: Option<f32>, seed: u64) -> Model {
    let (schema, random) = (policy.schema, &mut Random::new(seed));
    let constant_fusion = |design: &Design| {
        let mut weights = Weights::zero(design);
        weights.scores.biases_mut().fill(score?);
        Some(weights)
    };
    let bytes = match policy.trainer {
        Trainer::Calls
        | Trainer::Actions
        | Trainer::Offers
        | Trainer::Exponents
        | Trainer::Counts
        | Trainer::Effects => match score {
            Some(score) => constant(schema, score).to_onnx(schema),
            None => Perceptron::random(schema, Scaler::typical(schema), random).to_onnx().to_vec(),
        },
        Trainer::Schedules => {
            let weights = score.map(openmp::untrained::constant);
            let weights = weights.unwrap_or_else(|| openmp::untrained::random(random));
            weights.to_onnx(&openmp::inputs::DESIGN)
        }
        Trainer::Devices => {
            let (design, mut trees) = (&device::inputs::DESIGN, Vec::new());
            let network = constant_fusion(design).unwrap_or_else(|| {
                trees.resize_with(RANDOM_TREES, || random_tree(RANDOM_DEPTH, random));
                Weights::zero(design)
            });
            device::model::encode(&network, &trees, 1.0, Labels::Untrained)
        }
        Trainer::Placements => {
            let design = &auspex_policy::numa::inputs::DESIGN;
            let weights =
                constant_fusion(design).unwrap_or_else(|| Weights::random(design, random));
            numa::menu::untrained().to_onnx(&weights)
        }
    };
    Model { schema, bytes, card: None }
}

/// A network that gives this score to everything.
pub fn constant(schema: &Schema, score: f32) -> Network {
    let weights = Array2::zeros((schema.names.len(), schema.outputs.len()));
    let biases = Array1::from_elem(schema.outputs.len(), score * UNIT);
    Network { layers: vec![Layer { weights, biases }] }
}

/// It splits on the query, so that its answer changes with the launch.
fn random_tree(depth: usize, random: &mut Random) -> Tree {
    if depth == 0 {
        return Tree::Leaf(2.0 * random.uniform() - 1.0);
    }
    let input = random.below(device::inputs::DESIGN.query.len()) as u8;
    let cut = (100.0 * random.normal()) as i16;
    Tree::Split { input, cut, sides: Box::new([(); 2].map(|()| random_tree(depth - 1, random))) }
}
