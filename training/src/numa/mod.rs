//! Training and judging the `numa` policy on run times, measured or simulated.

mod calibration;
mod card;
pub mod dataset;
mod learner;
mod lesson;
pub(crate) mod library;
mod matching;
pub(crate) mod menu;
pub mod scorecard;
mod simulator;
pub(crate) mod space;
pub mod train;
