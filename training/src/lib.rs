//! What the `auspex` command computes: measurements by the real compiler, and the models that are
//! learnt from them.

#![forbid(unsafe_code)]

pub mod arguments;
pub mod curve;
pub mod device;
pub mod evaluate;
pub mod export;
pub mod folders;
pub mod fusion;
pub mod host;
pub mod ir;
pub mod learn;
pub mod llm;
pub mod make_model;
pub mod measure;
pub mod models;
pub mod numa;
pub mod openmp;
pub mod size;
pub mod statistics;
pub mod sweep;
pub mod table;

use auspex_policy::{inline, merge, schema::Schema, tune};

#[derive(Clone, Copy)]
enum Policy {
    Inline,
    Tune,
    Merge,
}

impl Policy {
    fn schema(self) -> &'static Schema {
        match self {
            Policy::Inline => &inline::SCHEMA,
            Policy::Tune => &tune::SCHEMA,
            Policy::Merge => &merge::SCHEMA,
        }
    }
}
