//! What all learners share. It knows no policy.
//!
//! Every sum is taken in a fixed order, so a seed gives the same weights on any CPU and with any
//! number of threads. That rules out ndarray's `dot` and `sum`, whose order is not ours to fix.

pub mod dense;
pub mod descent;
pub mod folds;
pub mod trees;
