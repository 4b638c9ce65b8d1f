//! The commands of the `device` policy.

mod card;
mod dataset;
pub mod evaluate;
mod folds;
mod forest;
mod learner;
mod scorecard;
pub mod train;
pub mod untrained;
