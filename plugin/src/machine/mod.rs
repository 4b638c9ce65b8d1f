//! What runs in the back end: the actions that `tune` and `regalloc` have marked each function with.

pub mod backend;
pub mod constants;
pub mod finish;
mod fragments;
mod near_calls;
pub mod ranges;
pub mod registers;
mod save_restore;
