//! The policies for parallel code.

pub mod device;
pub mod graphs;
pub mod numa;
pub mod openmp;
pub mod profile;
