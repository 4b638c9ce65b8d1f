//! Training for the model that fuses a graph, a vector and facts. A policy supplies [`Subject`]s.

mod autoencoder;
mod course;
mod gradient;
mod propagation;
mod recipe;
mod seeds;

pub use course::{Course, View};
pub use recipe::{Rates, Recipe};

use crate::fit::dense::Layers;
use auspex_policy::fusion::views::Views;
use auspex_policy::fusion::{MAX_ACTIVATION, UNIT};
use auspex_policy::random::Random;

const LAYERS: Layers<8> = Layers { ceiling: MAX_ACTIVATION / UNIT, starts_with_bias: true };

/// A piece of code that the model is asked about.
pub trait Subject: Sync {
    /// Its views and its facts.
    fn code(&self) -> (&Views, &[f32]);
    /// A fresh draw at each visit.
    fn questions(&self, random: &mut Random) -> Vec<Question>;
    /// The slope of the loss along each score.
    fn errors(&self, scores: &[f32], targets: &[Option<f32>]) -> Vec<f32>;
}

pub struct Question {
    pub query: Vec<f32>,
    /// `None` where the answer is unknown.
    pub targets: Vec<Option<f32>>,
}
