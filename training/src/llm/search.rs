//! The measured search behind a dataset's answers for `tune`. It does not depend on `tune`'s model.

use super::questions::Piece;
use super::trials::Trials;
use super::unit::Unit;
use anyhow::Result;
use auspex_policy::log::Action;
use auspex_policy::tune::{ACTIONS, SCHEMA, Set};

/// Measures each action alone. Then adds those that saved bytes, best first, and keeps each that
/// still does.
pub fn best_lists(unit: &Unit, pieces: &[&Piece]) -> Result<Vec<Set>> {
    let Unit { bench, module, .. } = unit;
    let setup = crate::size::surveying(&bench.plugin);
    let survey = bench.compiled(module, bench.lab.survey(module, &SCHEMA, &setup)?)?;
    let candidates: Vec<Vec<usize>> =
        pieces.iter().map(|piece| promising(piece, &survey)).collect();

    let (mut trials, mut best) = (Trials::new(unit), vec![Set::default(); pieces.len()]);
    for round in 0..candidates.iter().map(Vec::len).max().unwrap_or(0) {
        let extend = |(list, actions): (&Set, &Vec<usize>)| {
            actions.get(round).map_or(*list, |&action| list.with(action))
        };
        let tries: Vec<Set> = best.iter().zip(&candidates).map(extend).collect();
        trials.measure(pieces.iter().zip(&tries).flat_map(|(piece, &list)| {
            piece.functions.iter().map(move |&function| (function, vec![list]))
        }))?;
        for ((piece, best), tried) in pieces.iter().zip(&mut best).zip(tries) {
            let bytes =
                |list| piece.functions.iter().map(|it| trials.bytes(it, list)).sum::<Option<u64>>();
            if bytes(tried).is_some() && bytes(tried) < bytes(*best) {
                *best = tried;
            }
        }
    }
    Ok(best)
}

fn promising(piece: &Piece, survey: &[Action]) -> Vec<usize> {
    let names = piece.names();
    let lines: Vec<&Action> = survey.iter().filter(|line| names.contains(&line.function)).collect();
    let saved = |index: usize| -> i32 {
        lines
            .iter()
            .filter(|line| line.action == ACTIONS[index].name)
            .filter_map(|it| it.saved)
            .sum()
    };
    let mut actions: Vec<usize> =
        piece.legal().indices().filter(|&index| saved(index) > 0).collect();
    actions.sort_by_key(|&index| -saved(index));
    actions
}
