//! What the user asks of a training run, and the weights that it starts from.

use super::{Course, View, autoencoder, seeds};
use crate::fit::dense::{flat, product};
use crate::models::Start;
use anyhow::Result;
use auspex_policy::Policy;
use auspex_policy::fusion::Design;
use auspex_policy::fusion::graph::Graph;
use auspex_policy::fusion::views::Views;
use auspex_policy::fusion::weights::Weights;
use auspex_policy::random::Random;

#[derive(Clone)]
pub struct Recipe {
    design: &'static Design,
    /// The starting model, unless it is new.
    stored: Option<Vec<u8>>,
    weights: Weights,
    /// Of descent, for each model. With none, the starting model is kept.
    pub steps: usize,
    pub seed: u64,
    views: Vec<View>,
    /// Only the trial's figure is wanted, so no model is trained on everything.
    pub is_rehearsal: bool,
}

pub struct Rates {
    pub fresh: f32,
    /// For weights that have learned before. If it is low, a small table does not wipe that out.
    pub further: f32,
}

impl Recipe {
    pub fn new(
        design: &'static Design,
        start: &Start,
        views: &[View],
        steps: usize,
        seed: u64,
    ) -> Result<Recipe> {
        let policy = Policy::of(design.schema);
        let (stored, weights) = start.read(policy, |it| Weights::from_onnx(it, design))?.unzip();
        let weights = weights.unwrap_or_else(|| Weights::zero(design));
        Ok(Recipe {
            design,
            stored,
            weights,
            steps,
            seed,
            views: views.to_vec(),
            is_rehearsal: false,
        })
    }

    /// The same under a later seed, for its figure alone.
    pub fn repeated(&self, later: u64) -> Recipe {
        Recipe { seed: self.seed.wrapping_add(later), is_rehearsal: later > 0, ..self.clone() }
    }

    pub fn starting_from(self, weights: Weights) -> Recipe {
        Recipe { stored: None, weights, ..self }
    }

    /// `encode` makes the policy's file of new weights.
    pub fn starting_model(&self, encode: impl FnOnce(&Weights) -> Vec<u8>) -> Vec<u8> {
        self.stored.clone().unwrap_or_else(|| encode(&self.weights))
    }

    /// Gradients do not flow through weights that are all zero.
    pub fn is_blank(&self) -> bool {
        self.weights.hidden.iter().all(|&weight| weight == 0.0)
    }

    /// Blank weights are drawn anew, and learn their vector view from `unlabelled`.
    pub fn course(
        &self,
        rates: Rates,
        unlabelled: impl FnOnce() -> Result<Vec<Graph>>,
        mut random: Random,
    ) -> Result<Course> {
        let (start, rate) = match self.is_blank() {
            true => (pretrained(self.design, &unlabelled()?, &mut random)?, rates.fresh),
            false => (self.weights.clone(), rates.further),
        };
        let (design, views, steps) = (self.design, self.views.clone(), self.steps);
        Ok(Course { design, start, views, steps, rate, random })
    }
}

/// They score everything zero.
fn pretrained(design: &Design, graphs: &[Graph], random: &mut Random) -> Result<Weights> {
    let mut weights = Weights::random(design, random);
    weights.scores.fill(0.0);
    weights.seeds = seeds::learn(graphs, random);
    let mut vectors = ndarray::Array2::zeros((0, weights.seeds.ncols()));
    for graph in graphs {
        vectors.push_row(product(flat(&Views::of(graph)?.words), &weights.seeds).view())?;
    }
    weights.encoder = autoencoder::learn(vectors, random);
    Ok(weights)
}
