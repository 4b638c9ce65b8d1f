//! This machine: describes it, and runs a program on it under a NUMA configuration.

pub mod placement;
pub mod prefetchers;
pub mod probe;
mod supervisor;
mod topology;

pub use placement::{Placement, cannot_start, command_of};
pub use supervisor::Supervisor;
pub use topology::Topology;
