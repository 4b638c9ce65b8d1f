//! Searches over the offers of a policy such as `merge`. Each trial flips offers that
//! touch different functions.

use super::bench::{Bench, LATE, Trial, WHOLE};
use crate::session::run::{Findings, Plan, Step};
use anyhow::Result;
use auspex_llvm::Emission;
use auspex_policy::Policy;
use auspex_policy::log::Action;
use auspex_policy::search::offers::{batches, gains, growth};
use std::collections::HashSet;

fn flipped(plan: &Plan, sites: &[&Action]) -> Plan {
    let mut plan = plan.clone();
    plan.given.flip(sites);
    plan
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
        for (site, growth) in batch.iter().zip(growth(&base.functions, &trial.functions, &batch)) {
            if happened.contains(&(&site.function, &site.action)) {
                let saved = if site.decision { growth } else { -growth };
                findings.actions.insert((site.function.clone(), site.action.clone()), saved as i32);
                winners.extend(gains(site, growth).then_some(*site));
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
