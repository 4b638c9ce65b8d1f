//! The commands of the `numa` policy.

mod calibration;
mod card;
mod dataset;
pub mod evaluate;
pub mod host;
mod learner;
mod lesson;
mod library;
mod matching;
mod scorecard;
mod simulator;
mod space;
pub mod sweep;
pub mod train;
pub mod untrained;
