//! Searches over inlining. Each trial flips many calls that cannot affect each other, the ones
//! that the model is least sure of first.

use super::bench::{Bench, WHOLE, blurring_steps};
use crate::session::run::{Findings, Plan};
use anyhow::Result;
use auspex_llvm::Emission;
use auspex_policy::decider::is_given;
use auspex_policy::log::Decision;
use auspex_policy::random::Random;
use auspex_policy::replay::Given;
use auspex_policy::search::attribution::{Sharing, growth};
use auspex_policy::search::{Measurement, flips};
use std::collections::HashSet;

/// Trials between two checks that their winners also win together.
const TRIALS_PER_ROUND: u32 = 4;

fn key(site: &Decision) -> (String, String, u32) {
    (site.caller.clone(), site.callee.clone(), site.ordinal)
}

fn flipped(plan: &Plan, sites: &[&Decision]) -> Plan {
    let mut plan = plan.clone();
    plan.given.flip_calls(sites);
    plan
}

fn measure(bench: &mut Bench, plan: &Plan) -> Result<Option<(f64, Measurement)>> {
    let plan = Plan { as_stock: blurring_steps(), ..plan.clone() };
    Ok(bench.whole(&plan, None, Emission::Independent)?.map(|trial| {
        let cost = trial.linked_bytes();
        (
            cost,
            Measurement {
                bytes: trial.bytes,
                functions: trial.functions,
                decisions: trial.notes.calls,
            },
        )
    }))
}

pub fn search(
    bench: &mut Bench,
    plan: &mut Plan,
    seed: u64,
    findings: &mut Findings,
) -> Result<()> {
    if !bench.affords(3 * WHOLE) {
        return Ok(());
    }
    let Some((mut cost, mut base)) = measure(bench, plan)? else { return Ok(()) };
    let (mut random, mut tried) = (Random::new(seed), HashSet::new());
    while let Some(trials) =
        (1..=TRIALS_PER_ROUND).rfind(|trials| bench.affords((trials + 1) * WHOLE))
    {
        let mut untried = base.clone();
        for site in &mut untried.decisions {
            site.score = site.score.filter(|_| !is_given(&site.by) && !tried.contains(&key(site)));
        }
        let batches = flips::plan(&untried, trials as usize, &mut random);
        if batches.is_empty() {
            break;
        }
        let mut winners = Vec::new();
        for batch in batches {
            let sites: Vec<&Decision> = batch.iter().map(|&index| &base.decisions[index]).collect();
            tried.extend(sites.iter().map(|site| key(site)));
            let Some((_, trial)) = measure(bench, &flipped(plan, &sites))? else { continue };
            for (site, growth) in
                sites.iter().zip(growth(&base, &trial, &sites, &Sharing::default()))
            {
                let Some(growth) = growth else { continue };
                findings
                    .calls
                    .insert(key(site), if site.decision { growth } else { -growth } as i32);
                winners.extend((growth < 0.0).then_some((growth, *site)));
            }
        }

        // Two winners that concern one callee may both be claiming the gain from its deletion.
        winners.sort_by(|one, other| one.0.total_cmp(&other.0));
        let mut callees = HashSet::new();
        let winners: Vec<&Decision> = winners
            .iter()
            .map(|&(_, site)| site)
            .filter(|site| callees.insert(&site.callee))
            .collect();
        if winners.is_empty() {
            continue;
        }
        let together = flipped(plan, &winners);
        if let Some(better) = measure(bench, &together)?.filter(|(new_cost, _)| *new_cost < cost) {
            (*plan, (cost, base)) = (together, better);
        }
    }
    // The later stages change what the model would see, but must not change what is inlined.
    for site in base.decisions.iter().filter(|site| site.score.is_some() && !is_given(&site.by)) {
        plan.given.add_call(Given::at(site, site.decision));
    }
    Ok(())
}
