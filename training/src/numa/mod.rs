//! The commands of the `numa` policy.

mod calibration;
mod card;
mod dataset;
pub mod evaluate;
mod learner;
mod lesson;
pub(crate) mod library;
mod matching;
mod scorecard;
mod simulator;
pub(crate) mod space;
pub mod train;
pub mod untrained;
