//! Surveys the advice of `regalloc`. In each pair of trials, every function gets advice on two
//! opposite sides of its own, in a direction that is drawn for it alone.

use super::bench::{Bench, Trial};
use crate::session::run::{Findings, Plan, Step};
use anyhow::Result;
use auspex_llvm::{Emission, Function};
use auspex_policy::log::Action;
use auspex_policy::random::Random;
use auspex_policy::regalloc::{ADVISE_RANGES, Advice, Features};
use std::collections::BTreeMap;

const PAIRS: usize = 6;
/// Advice seldom changes a function with fewer.
const LEAST_INSTRUCTIONS: i32 = 50;

/// The bytes of each function, with those that its time is worth.
fn costs(trial: Trial) -> BTreeMap<String, i32> {
    let lines = trial.notes.actions(Step::REGALLOC).iter().filter(|it| it.action == ADVISE_RANGES);
    let cost = |line: &Action| {
        let bytes = trial.functions.get(&line.function)?.bytes;
        Some((line.function.clone(), (bytes as i32).saturating_add_unsigned(line.toll)))
    };
    lines.filter_map(cost).collect()
}

pub fn survey(bench: &mut Bench, findings: &mut Findings) -> Result<()> {
    let base = bench.whole(&Plan::default(), Some(Step::REGALLOC), Emission::ByFunction)?;
    let Some(Trial { notes, .. }) = base else { return Ok(()) };
    let mut advised = BTreeMap::new();
    for line in notes.actions(Step::REGALLOC) {
        if let (Some(features), Some(advice)) = (&line.features, &line.advice)
            && Features::from_slice(features).instructions >= LEAST_INSTRUCTIONS
        {
            advised.insert(&*line.function, Advice::of(advice));
        }
    }
    let mut random = Random::new(bench.settings().seed);
    for _ in (0..PAIRS).filter(|_| !advised.is_empty()) {
        let pairs =
            Vec::from_iter(advised.iter().map(|(&name, it)| (name, it.opposites(&mut random))));
        let mut measure = |side: usize| {
            let mut plan = Plan::default();
            pairs.iter().for_each(|(name, pair)| plan.given.advise(name, pair[side]));
            let is_wanted = |function: Function| advised.contains_key(&*function.display_name());
            let trial =
                bench.late(&notes.snapshot, Step::REGALLOC, plan, Emission::ByFunction, is_wanted);
            trial.map(|trial| trial.map(costs).unwrap_or_default())
        };
        let (one, other) = (measure(0)?, measure(1)?);
        for (name, [advice, _]) in pairs {
            if let (Some(one), Some(other)) = (one.get(name), other.get(name)) {
                let tries = findings.tries.entry(name.into()).or_default();
                tries.push((advice.named(), other.saturating_sub(*one)));
            }
        }
    }
    Ok(())
}
