//! The policies that make IR smaller, and weigh that against time.

pub mod heat;
pub mod inline;
pub mod merge;
pub mod regalloc;
pub mod speed;
pub mod tune;
