//! Sweeps time a program's regions or kernels under every setting, and add the times to a table.

mod build;
mod built;
pub mod device;
mod folder;
pub mod numa;
pub mod openmp;
mod unfinished;

use anyhow::{Result, ensure};
use build::Source;

/// A program with parallel regions, and how to run it.
pub struct Program<'a> {
    /// The arguments with which clang builds it, or else the command that starts it.
    pub words: &'a [String],
    pub is_built: bool,
    /// Its name in the table, if that is not its first source's.
    pub name: Option<&'a str>,
    /// The arguments of each run.
    pub inputs: Vec<Vec<String>>,
    pub repeats: u32,
}

impl Program<'_> {
    fn name(&self, sources: &[Source]) -> Result<String> {
        let own = if self.is_built { built::name(self.words) } else { sources[0].stem().into() };
        let name = self.name.unwrap_or(&own).trim();
        ensure!(!name.is_empty(), "the program needs a --name");
        Ok(name.to_owned())
    }
}
