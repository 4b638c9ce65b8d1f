//! Training and judging the `device` policy on tables of run times.

mod card;
pub mod dataset;
pub mod folds;
mod learner;
pub mod pretraining;
pub mod scorecard;
pub mod train;
