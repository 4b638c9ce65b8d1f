//! A folder of surveys: each folder that holds logs is one program.

use super::Subject;
use crate::folders::files_ending;
use crate::models::standing;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::Path;

/// Nothing is learnt from the programs below a folder of this name.
const TEST: &str = "test";

pub struct Program<S: Subject> {
    /// Builds of one program are named like `lua` and `lua@lto`.
    pub name: String,
    pub rows: Vec<S::Row>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Selection {
    ToLearn,
    /// The test programs, or all if there are none.
    ToJudge,
}

pub fn read<S: Subject>(runs: &Path, selection: Selection) -> Result<Vec<Program<S>>> {
    let policy = S::SCHEMA.policy;
    let logs = files_ending(runs, &format!(".{policy}.jsonl"))?;
    let folders = BTreeSet::from_iter(logs.iter().filter_map(|log| log.parent()));
    let (tests, others): (Vec<&Path>, Vec<&Path>) =
        folders.into_iter().partition(|folder| folder.starts_with(runs.join(TEST)));
    let chosen = if selection == Selection::ToJudge && !tests.is_empty() { tests } else { others };
    let read = |folder: &&Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let rows = S::read(folder).with_context(|| format!("in '{}'", folder.display()))?;
        Ok(Program { name, rows })
    };
    let mut programs: Vec<Program<S>> = chosen.par_iter().map(read).collect::<Result<_>>()?;
    programs.retain(|program| !program.rows.is_empty());
    ensure!(
        !programs.is_empty(),
        "'{}' holds no survey of {policy} to use; `auspex sweep {policy}` makes one",
        runs.display()
    );
    Ok(programs)
}

type Fold<'a, S> = (Vec<&'a Program<S>>, Vec<&'a Program<S>>);

/// Those to learn from and those to judge, with all builds of a program on one side.
pub fn folds<S: Subject>(programs: &[Program<S>], most: usize) -> Vec<Fold<'_, S>> {
    let family = |program: &Program<S>| standing::family(&program.name).to_owned();
    let families = Vec::from_iter(BTreeSet::from_iter(programs.iter().map(family)));
    let count = most.min(families.len());
    if count == 1 {
        return vec![(programs.iter().collect(), programs.iter().collect())];
    }
    let place = |program: &Program<S>| families.binary_search(&family(program)).unwrap_or(0);
    (0..count).map(|fold| programs.iter().partition(|it| place(it) % count != fold)).collect()
}
