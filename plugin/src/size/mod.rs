//! The policies that make IR smaller.

pub mod inline;
pub mod merge;
pub mod tune;
