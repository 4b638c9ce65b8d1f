//! What the plugin's search and the trainer's share: measuring many inlining flips in one compile.

pub mod attribution;
pub mod flips;

use crate::log::Decision;
use crate::sizes::FunctionSize;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Measurement {
    pub bytes: u64,
    pub functions: BTreeMap<String, FunctionSize>,
    pub decisions: Vec<Decision>,
}
