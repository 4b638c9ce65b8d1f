//! Splits of a table into rows to learn from and rows to be judged on.

use super::dataset::Case;
use crate::fit::folds::{Fold, by_key};
use auspex_policy::random::Random;

#[derive(Clone, Copy, PartialEq)]
pub enum Split {
    Program,
    Kernel,
    Row,
}

impl Split {
    pub fn name(self) -> &'static str {
        match self {
            Split::Program => "program",
            Split::Kernel => "kernel",
            Split::Row => "row",
        }
    }

    /// A fold that leaves no kernel to learn from is left out.
    pub fn folds<'a>(self, cases: &[&'a Case], seed: u64) -> Vec<Fold<'a, Case>> {
        let key = |(index, Case { row, .. }): (usize, &Case)| match self {
            Split::Program => crc32fast::hash(row.program.as_bytes()) as usize,
            Split::Kernel if row.kernel.is_empty() => {
                crc32fast::hash(row.ir_file.as_bytes()) as usize
            }
            Split::Kernel => crc32fast::hash(row.kernel.as_bytes()) as usize,
            Split::Row => index,
        };
        let mut keys = Vec::from_iter(cases.iter().copied().enumerate().map(key));
        if self == Split::Row {
            Random::new(seed).shuffle(&mut keys);
        }
        let mut folds = by_key(cases, &keys, if self == Split::Program { 5 } else { 10 });
        folds.retain(|(taught, _)| taught.iter().any(|case| case.kernel.is_some()));
        folds
    }
}
