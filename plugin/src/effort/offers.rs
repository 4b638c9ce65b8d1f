//! Searches over the offers of a policy such as `merge`. Each trial flips offers that
//! touch different functions.

use super::bench::{Bench, LATE, Trial, WHOLE};
use crate::session::run::{Findings, Plan, Step};
use anyhow::Result;
use auspex_llvm::Emission;
use auspex_policy::Policy;
use auspex_policy::log::Action;
use std::collections::HashSet;

/// A survey of more trials than this finds few new labels.
const SURVEY_TRIALS: usize = 12;

fn flipped(plan: &Plan, sites: &[&Action]) -> Plan {
    let mut plan = plan.clone();
    sites.iter().for_each(|site| plan.give(Some(&site.function), &site.action, !site.decision));
    plan
}

/// Packs the sites into trials, those that the model is least sure of first.
fn batches(sites: &[Action]) -> Vec<Vec<&Action>> {
    let mut order: Vec<&Action> =
        sites.iter().filter(|site| matches!(&*site.by, "model" | "rule")).collect();
    let doubt = |site: &Action| site.score.unwrap_or(0.0).abs();
    order.sort_by(|one, other| doubt(one).total_cmp(&doubt(other)));
    let mut batches: Vec<(Vec<&Action>, HashSet<&String>)> =
        vec![Default::default(); SURVEY_TRIALS];
    for site in order {
        let is_free = |(_, taken): &&mut (_, HashSet<&String>)| {
            !site.touches.iter().any(|name| taken.contains(name))
        };
        if let Some((batch, taken)) = batches.iter_mut().find(is_free) {
            batch.push(site);
            taken.extend(&site.touches);
        }
    }
    batches.into_iter().map(|(batch, _)| batch).filter(|batch| !batch.is_empty()).collect()
}

/// The bytes that flipping each site added. What changed elsewhere, as in the functions that the
/// machine outliner makes, is shared out evenly.
fn growth(base: &Trial, trial: &Trial, sites: &[&Action]) -> Vec<i64> {
    let bytes =
        |run: &Trial, name: &str| run.functions.get(name).map_or(0, |size| size.bytes as i64);
    let own = |site: &&Action| {
        let touched: HashSet<&String> = site.touches.iter().collect();
        touched.into_iter().map(|name| bytes(trial, name) - bytes(base, name)).sum::<i64>()
    };
    let total = |run: &Trial| run.functions.values().map(|size| size.bytes as i64).sum::<i64>();
    let rest = total(trial) - total(base) - sites.iter().map(own).sum::<i64>();
    sites.iter().map(|site| own(site) + rest / sites.len() as i64).collect()
}

/// Measures flips for as long as `goes_on`, and returns the plan with the best of them.
fn explore(
    bench: &mut Bench,
    step: Step,
    plan: &Plan,
    findings: &mut Findings,
    goes_on: impl Fn(&Bench) -> bool,
) -> Result<Option<(Plan, Trial)>> {
    let Some(base) = bench.whole(plan, Some(step), Emission::ByFunction)? else {
        return Ok(None);
    };
    let mut winners = Vec::new();
    for batch in batches(base.notes.actions(step)) {
        if !goes_on(bench) {
            break;
        }
        let trial = bench.late(
            &base.notes.snapshot,
            step,
            flipped(plan, &batch),
            Emission::ByFunction,
            |_| true,
        )?;
        let Some(trial) = trial else { continue };
        let happened: HashSet<_> =
            trial.notes.actions(step).iter().map(|site| (&site.function, &site.action)).collect();
        for (site, growth) in batch.iter().zip(growth(&base, &trial, &batch)) {
            if happened.contains(&(&site.function, &site.action)) {
                let saved = if site.decision { growth } else { -growth };
                findings.actions.insert((site.function.clone(), site.action.clone()), saved as i32);
                winners.extend((growth < 0).then_some(*site));
            }
        }
    }
    let better = (!winners.is_empty()).then(|| flipped(plan, &winners));
    Ok(better.map(|plan| (plan, base)))
}

pub fn survey(bench: &mut Bench, policy: &Policy, findings: &mut Findings) -> Result<()> {
    explore(bench, Step::Of(policy.name), &Plan::default(), findings, |_| true).map(drop)
}

pub fn search(
    bench: &mut Bench,
    policy: &Policy,
    plan: &mut Plan,
    findings: &mut Findings,
) -> Result<()> {
    let step = Step::Of(policy.name);
    let goes_on = |bench: &Bench| bench.affords(2 * LATE);
    if bench.affords(WHOLE + 2 * LATE)
        && let Some((together, base)) = explore(bench, step, plan, findings, goes_on)?
        && let Some(trial) = bench.late(
            &base.notes.snapshot,
            step,
            together.clone(),
            Emission::ByFunction,
            |_| true,
        )?
        && trial.bytes < base.bytes
    {
        *plan = together;
    }
    Ok(())
}
