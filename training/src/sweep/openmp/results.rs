//! Reads what `run.sh` left in a sweep's folder.

use super::plan::{Plan, RUNNER, result_file};
use super::{recorder, samples};
use crate::ir::defined_symbols;
use crate::sweep::{build::Source, built};
use anyhow::{Context, Result, bail, ensure};
use auspex_corpus::process::with_end_of_log;
use auspex_policy::timings::Row;
use std::path::{Path, PathBuf};

pub struct Results {
    pub program: String,
    /// The default team of the machine that ran it.
    pub cores: u32,
    pub modules: Vec<Module>,
    /// Why each input that has no samples has none.
    failures: Vec<String>,
}

/// One source's bitcode, and the rows of its regions. Those name no files yet.
pub struct Module {
    pub stem: String,
    pub bitcode: PathBuf,
    pub rows: Vec<Row>,
}

impl Results {
    pub fn read(folder: &Path) -> Result<Results> {
        let mut plan = Plan::read(folder)?;
        let mut hint = String::new();
        if plan.sources.is_empty() {
            plan.sources = built::sources(folder)?;
            hint.extend(plan.sources.is_empty().then(|| format!("\n{}", built::HINT)));
        }
        let (mut bursts, mut failures) = (Vec::new(), Vec::new());
        for (index, input) in plan.inputs.iter().enumerate() {
            let samples = result_file(folder, index, "tsv");
            match failure(folder, index) {
                Some(reason) => failures.push(format!("input '{}' {reason}", input.join(" "))),
                None if samples.metadata().is_ok_and(|file| file.len() > 0) => {
                    bursts.extend(samples::read_bursts(&samples)?);
                }
                None => failures.push(format!(
                    "input '{}' ran no parallel region that may be changed, or ended by _exit",
                    input.join(" ")
                )),
            }
        }
        ensure!(!bursts.is_empty(), "nothing was timed:\n{}{hint}", failures.join("\n"));
        let cores = samples::cores(&bursts)?;
        let rows = samples::summarise(&bursts, plan.repeats)?;
        let module = |source: &Source| Module {
            stem: source.stem().into(),
            bitcode: folder.join(&source.bitcode),
            rows: Vec::new(),
        };
        let mut modules: Vec<_> = plan.sources.iter().map(module).collect();
        for rows in rows.chunk_by(|a, b| a.region == b.region) {
            match source_of(&rows[0].region, &plan.sources, folder) {
                Ok(index) => modules[index].rows.extend_from_slice(rows),
                Err(error) => failures.push(format!("region {}: {error:#}", rows[0].region)),
            }
        }
        Ok(Results { program: plan.program, cores, modules, failures })
    }

    pub fn check_all_finished(&self) -> Result<()> {
        ensure!(
            self.failures.is_empty(),
            "the table lacks some rows:\n{}",
            self.failures.join("\n")
        );
        Ok(())
    }
}

fn failure(folder: &Path, index: usize) -> Option<String> {
    let status = std::fs::read_to_string(result_file(folder, index, "status")).unwrap_or_default();
    let ending = match status.trim().parse::<u8>() {
        Ok(0) => return None,
        Ok(status @ 129..=192) => format!("was killed by signal {}", status - 128),
        Ok(status) => format!("failed with status {status}"),
        Err(_) => return Some(format!("has not been run by '{}'", folder.join(RUNNER).display())),
    };
    Some(with_end_of_log(ending, &result_file(folder, index, "log")))
}

/// A region's name has its file's name without the folder, so several sources can match it.
fn source_of(region: &str, sources: &[Source], folder: &Path) -> Result<usize> {
    let (file_name, function) = recorder::place_of(region).context("its name has no file")?;
    let mut matches: Vec<_> =
        (0..sources.len()).filter(|&index| sources[index].file_name == file_name).collect();
    if matches.len() > 1 {
        for index in std::mem::take(&mut matches) {
            let symbols = defined_symbols([&*folder.join(&sources[index].bitcode)])?;
            if symbols.iter().any(|symbol| symbol == function) {
                matches.push(index);
            }
        }
    }
    match matches[..] {
        [index] => Ok(index),
        [] => bail!("its source is not among the arguments for clang"),
        _ => bail!("several sources named {file_name} define {function}; rename one"),
    }
}
