//! The size predictor's error, beside that of counting instructions.

use super::{FunctionRow, surveying};
use crate::measure::{Lab, Setup};
use anyhow::Result;
use auspex_corpus::Project;
use auspex_policy::tune::SCHEMA;
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;

/// Each error is the sum of absolute errors, as a percentage of the sum of the true values.
#[derive(Serialize)]
pub struct Errors {
    pub functions: usize,
    pub bytes_percent: f64,
    /// Of a straight line through instruction counts, fitted to these very functions.
    pub instruction_count_percent: f64,
    pub after_action_percent: f64,
    pub instruction_count_after_action_percent: f64,
    /// Of the bytes that single actions can save, the share saved by those predicted to save.
    pub gain_found_percent: f64,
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

/// By group of projects. A group with no function to measure is left out.
pub fn by_group<'a>(
    lab: &Lab,
    projects: &[&'a Project],
    setup: &Setup,
) -> Result<BTreeMap<&'a str, Errors>> {
    let survey = |module| {
        let log = lab.actions(module, &SCHEMA, setup)?.unwrap_or_default();
        Ok(FunctionRow::all(
            &log,
            &lab.survey(module, &SCHEMA, &surveying(setup))?.unwrap_or_default(),
        ))
    };
    let mut groups: BTreeMap<&str, Vec<FunctionRow>> = BTreeMap::new();
    for Project { group, name, modules, .. } in projects.iter().copied() {
        let rows: Vec<Vec<FunctionRow>> = modules.par_iter().map(survey).collect::<Result<_>>()?;
        groups
            .entry(if group.is_empty() { name } else { group })
            .or_default()
            .extend(rows.into_iter().flatten());
    }
    lab.progress.finish_and_clear();
    groups.retain(|_, rows| !rows.is_empty());
    Ok(groups.iter().map(|(group, rows)| (*group, Errors::of(rows))).collect())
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
