//! What the searches of a compile, a link and the trainer share: measuring many flips at once.

pub mod attribution;
pub mod climb;
pub mod expedition;
pub mod flips;
pub mod offers;
pub mod spending;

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
