//! Checks each of our changes to machine code, from listings of the code before and after it.
//!
//! Nothing here is shared with the transformations: not their view of an instruction, their tables
//! or their reasons. A check undoes or runs the new code, and compares it with the old.

mod constants;
mod fragments;
mod listing;
mod liveness;
mod registers;
mod routines;
#[cfg(test)]
mod tests;
mod unwind;
mod usage;

pub use constants::constants;
pub use fragments::fragments;
pub use listing::Listing;
pub use registers::{allocation, registers};
pub use routines::routines;
pub use usage::Usage;
