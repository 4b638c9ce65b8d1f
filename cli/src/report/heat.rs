//! The heat of each function, from the logs of `heat`.

use super::comparison::Comparison;
use super::program::stable_name;
use anyhow::Result;
use auspex_policy::heat::{Line, SCHEMA};
use auspex_policy::log::Log;
use auspex_training::folders::files_ending;
use serde::Serialize;
use std::path::Path;

#[derive(Clone, Serialize)]
pub struct Heat {
    /// Its instructions' runs, over those of the program's mean instruction.
    pub heat: f32,
    pub heat_by: String,
    /// Its instructions, each times its heat.
    #[serde(skip)]
    pub load: f32,
}

/// Each with its module.
pub fn read(folder: &Path) -> Result<Vec<(String, Line)>> {
    let mut lines = Vec::new();
    for file in files_ending(folder, &format!(".{}.jsonl", SCHEMA.policy))? {
        let Log { header, decisions } = Log::<Line>::read(&file, &SCHEMA)?;
        let functions = decisions.into_iter().filter(|line| line.block.is_none());
        lines.extend(functions.map(|line| (header.module.clone(), line)));
    }
    Ok(lines)
}

/// Of a function that several modules define, the hottest copy counts.
pub fn add(comparison: &mut Comparison, lines: &[(String, Line)]) {
    let index = comparison.index();
    let find = |(module, line): &(String, Line)| index.find(module, stable_name(&line.function));
    let rows = Vec::from_iter(lines.iter().map(find));
    for (row, (_, line)) in rows.into_iter().zip(lines) {
        let Some(known) = row.map(|row| &mut comparison.symbols[row].heat) else { continue };
        if known.as_ref().is_none_or(|known| known.heat < line.heat) {
            let load = line.heat * line.instructions as f32;
            *known = Some(Heat { heat: line.heat, heat_by: line.by.clone(), load });
        }
    }
}
