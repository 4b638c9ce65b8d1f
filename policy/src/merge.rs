//! The schema of the `merge` policy. Its model predicts the bytes that one merge saves.

use crate::schema::{Schema, features};

pub const ACTIONS: [&str; 4] = ["merge-identical", "merge-similar", "outline", "narrow-tables"];

pub static SCHEMA: Schema = Schema {
    policy: "merge",
    revision: 1,
    names: Features::NAMES,
    descriptions: Features::DESCRIPTIONS,
    outputs: &["merge"],
    embedded_model: include_bytes!("../models/merge.onnx"),
};

features! {
    // First, because it sets the scale of the score.
    /// Estimated bytes of all the copies of the repeated code
    repeated_bytes,
}
