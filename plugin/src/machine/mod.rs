//! What runs in the back end: the actions that `tune` has marked each function with.

pub mod backend;
pub mod constants;
pub mod finish;
mod fragments;
mod near_calls;
pub mod registers;
mod save_restore;
