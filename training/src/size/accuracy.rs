//! The size predictor's error, beside that of counting instructions.

use super::{FunctionRow, surveying};
use crate::arguments::Selection;
use crate::measure::{Compiler, Lab, Setup, survey_cost};
use crate::table;
use anyhow::{Result, ensure};
use auspex_corpus::{Corpus, Project};
use auspex_policy::tune::SCHEMA;
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;

/// Each error is the sum of absolute errors, as a percentage of the sum of the true values.
#[derive(Serialize)]
struct Errors {
    functions: usize,
    bytes_percent: f64,
    /// Of a straight line through instruction counts, fitted to these very functions.
    instruction_count_percent: f64,
    after_action_percent: f64,
    instruction_count_after_action_percent: f64,
    /// Of the bytes that single actions can save, the share saved by those predicted to save.
    gain_found_percent: f64,
}

fn error(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (wrong, all) = pairs.fold((0.0, 0.0), |(wrong, all), (guess, truth)| {
        (wrong + (guess - truth).abs(), all + truth)
    });
    100.0 * wrong / f64::max(all, 1.0)
}

/// Least absolute deviations, by reweighted least squares.
fn straight_line(points: &[(f64, f64)]) -> impl Fn(f64) -> f64 + use<> {
    let (mut slope, mut offset) = (0.0, 0.0);
    for _ in 0..50 {
        let sum = |term: &dyn Fn(f64, f64) -> f64| {
            points
                .iter()
                .map(|&(x, y)| term(x, y) / (slope * x + offset - y).abs().max(1.0))
                .sum::<f64>()
        };
        let total = sum(&|_, _| 1.0);
        let (mean_x, mean_y) = (sum(&|x, _| x) / total, sum(&|_, y| y) / total);
        slope =
            sum(&|x, y| (x - mean_x) * (y - mean_y)) / sum(&|x, _| (x - mean_x).powi(2)).max(1e-9);
        offset = mean_y - slope * mean_x;
    }
    move |x| slope * x + offset
}

impl Errors {
    fn of(rows: &[FunctionRow]) -> Errors {
        let known = || rows.iter().filter_map(|row| Some((row, row.bytes.measured? as f64)));
        let points: Vec<_> =
            known().map(|(row, truth)| (f64::from(row.instructions), truth)).collect();
        let line = straight_line(&points);
        let actions = || {
            known().flat_map(|(row, before)| {
                row.after.values().filter_map(move |after| {
                    Some((row, before, after.predicted, after.measured? as f64))
                })
            })
        };
        let possible: f64 = actions().map(|(_, before, _, truth)| (before - truth).max(0.0)).sum();
        let found: f64 = actions()
            .filter(|(row, _, guess, _)| *guess < row.bytes.predicted)
            .map(|(_, before, _, truth)| before - truth)
            .sum();
        Errors {
            functions: points.len(),
            bytes_percent: error(known().map(|(row, truth)| (row.bytes.predicted as f64, truth))),
            instruction_count_percent: error(
                points.iter().map(|&(count, truth)| (line(count), truth)),
            ),
            after_action_percent: error(
                actions().map(|(_, _, guess, truth)| (guess as f64, truth)),
            ),
            instruction_count_after_action_percent: error(
                actions().map(|(row, _, _, truth)| (line(row.instructions.into()), truth)),
            ),
            gain_found_percent: 100.0 * found / possible.max(1.0),
        }
    }
}

pub fn report(
    compiler: Compiler,
    corpus: &Path,
    selection: &Selection,
    setup: &Setup,
    json: bool,
) -> Result<String> {
    let corpus = Corpus::open(corpus)?;
    let projects = selection.projects(&corpus)?;
    let modules: usize = projects.iter().map(|project| project.modules.len()).sum();
    let scratch = tempfile::tempdir()?;
    let lab = Lab::new(
        compiler,
        selection.cache.as_deref().unwrap_or(scratch.path()),
        modules * (survey_cost(&SCHEMA) + 1),
    )?;
    let survey = |module| {
        let log = lab.actions(module, &SCHEMA, setup)?.unwrap_or_default();
        Ok(FunctionRow::all(
            &log,
            &lab.survey(module, &SCHEMA, &surveying(setup))?.unwrap_or_default(),
        ))
    };
    let mut groups: BTreeMap<&str, Vec<FunctionRow>> = BTreeMap::new();
    for Project { group, name, modules, .. } in projects {
        let rows: Vec<Vec<FunctionRow>> = modules.par_iter().map(survey).collect::<Result<_>>()?;
        groups
            .entry(if group.is_empty() { name } else { group })
            .or_default()
            .extend(rows.into_iter().flatten());
    }
    lab.progress.finish_and_clear();
    for (module, reason) in lab.failures() {
        eprintln!("skipped {}: {}", table::plain(&module), table::plain(&reason));
    }
    groups.retain(|_, rows| !rows.is_empty());
    ensure!(
        !groups.is_empty(),
        "found no function to measure: the corpus must be compiled with -Oz or -Os"
    );

    let errors: BTreeMap<&str, Errors> =
        groups.iter().map(|(group, rows)| (*group, Errors::of(rows))).collect();
    if json {
        return Ok(serde_json::to_string_pretty(&errors)? + "\n");
    }
    let header = [
        "Group",
        "Functions",
        "Error",
        "By count",
        "Error after an action",
        "By count",
        "Gain found",
    ];
    let row = |(group, errors): (&&str, &Errors)| {
        let percents = [
            errors.bytes_percent,
            errors.instruction_count_percent,
            errors.after_action_percent,
            errors.instruction_count_after_action_percent,
            errors.gain_found_percent,
        ];
        [group.to_string(), errors.functions.to_string()]
            .into_iter()
            .chain(percents.map(|percent| format!("{percent:.1}%")))
            .collect()
    };
    Ok(table::render(
        &[header.map(String::from).to_vec()]
            .into_iter()
            .chain(errors.iter().map(row))
            .collect::<Vec<_>>(),
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_line_ignores_an_outlier() {
        let mut points: Vec<_> = (1..20).map(|x| (f64::from(x), f64::from(4 * x + 30))).collect();
        points.push((10.0, 5000.0));
        assert!((super::straight_line(&points)(100.0) - 430.0).abs() < 2.0);
    }
}
