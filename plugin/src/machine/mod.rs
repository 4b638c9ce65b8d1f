//! What runs in the back end: the actions that `tune` has marked each function with.

pub mod backend;
pub mod finish;
mod fragments;
pub mod registers;
mod save_restore;
