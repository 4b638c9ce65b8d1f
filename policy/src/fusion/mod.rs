//! The model that reads code as a graph and as a vector, and fuses both with plain facts.
//!
//! One run answers a batch of queries about one piece of code. A policy says what its facts,
//! queries and outputs are in a [`Design`].

mod export;
pub mod graph;
mod inference;
pub mod views;
pub mod weights;

pub(crate) use inference::INPUTS;
pub use inference::Model;

use crate::files::digest;
use crate::schema::Schema;
use crate::signature::{Signature, owned};

/// Inputs, activations and scores count in steps of `1 / UNIT`.
pub const UNIT: f32 = 64.0;
/// The largest magnitude of an input or an activation.
pub const MAX_ACTIVATION: f32 = 511.0;
/// Raised when the views or the layers change their meaning.
const REVISION: u32 = 1;

/// Stored models are matched to its inputs and outputs by name.
pub struct Design {
    pub schema: &'static Schema,
    /// How many inputs describe the code, whatever the query.
    pub facts: usize,
    pub fact_names: fn() -> Vec<String>,
    /// The inputs of one query.
    pub query: &'static [&'static str],
    pub outputs: usize,
    pub output_names: fn() -> Vec<String>,
}

impl Design {
    pub fn hash(&self) -> String {
        let Design { schema, facts, query, outputs, .. } = self;
        views_hash(&format!("{} {REVISION} 1 {facts} {query:?} {outputs}", schema.hash()))
    }

    pub fn signature(&self) -> Signature {
        Signature {
            hash: self.hash(),
            policy: self.schema.policy.into(),
            features: (self.fact_names)(),
            outputs: (self.output_names)(),
            actions: Vec::new(),
            queries: owned(self.query),
            views: views_hash(&REVISION.to_string()),
        }
    }
}

fn views_hash(text: &str) -> String {
    digest(&[text.as_bytes(), views::vocabulary().as_bytes()])[..16].to_owned()
}

/// The nearest input to a real number.
pub fn input(value: f64) -> f32 {
    let steps = (value * f64::from(UNIT)).round() as f32;
    if steps.is_nan() { 0.0 } else { steps.clamp(-MAX_ACTIVATION, MAX_ACTIVATION) }
}
