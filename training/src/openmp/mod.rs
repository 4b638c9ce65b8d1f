//! Training and judging the `openmp` policy on tables of run times.

pub mod ablate;
mod card;
pub mod dataset;
mod lesson;
pub mod rules;
pub mod scorecard;
pub mod simulate;
mod simulator;
pub mod train;
