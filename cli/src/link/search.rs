//! Finds the plan under which the user's link gives the smallest image.
//!
//! Each trial flips many decisions that should not affect each other, and a flip is judged by the
//! sizes of the functions that it reaches. The winners are kept if together they shrink the image.
//! Trials run in batches whose sizes depend on the budget alone, so any number of cores agrees.

use super::trials::{Outcome, Sharing, Trials};
use anyhow::Result;
use auspex_policy::decider::is_given;
use auspex_policy::link::Plan;
use auspex_policy::log::{Action, Decision};
use auspex_policy::random::Random;
use auspex_policy::search::expedition::{Expedition, Tries};
use auspex_policy::search::{attribution, flips, offers, spending};
use auspex_policy::settings::{Effort, Goal, Settings};
use auspex_policy::tune::WHOLE_MODULE;
use std::collections::HashSet;

/// The trials that run side by side, between two checks that their winners also win together.
const BATCH: usize = 6;

/// A plan, and the image that it gives.
struct Best {
    plan: Plan,
    outcome: Outcome,
}

impl Best {
    /// Whether it was better. A tie keeps the earlier plan.
    fn consider(&mut self, plan: Plan, outcome: Option<Outcome>) -> bool {
        let better = outcome.filter(|outcome| outcome.rank() < self.outcome.rank());
        better.map(|outcome| *self = Best { plan, outcome }).is_some()
    }

    fn of(trials: &mut Trials, plan: &Plan, sharing: Sharing) -> Result<Option<Best>> {
        Ok(trials.one(plan, sharing)?.map(|outcome| Best { plan: plan.clone(), outcome }))
    }

    fn try_plan(&mut self, trials: &mut Trials, plan: Plan, sharing: Sharing) -> Result<bool> {
        let outcome = trials.one(&plan, sharing)?;
        Ok(self.consider(plan, outcome))
    }
}

/// `None` where there is nothing to choose: the link has no bitcode, or gives no image.
pub fn best_plan(trials: &mut Trials, settings: &Settings) -> Result<Option<Plan>> {
    // Bytes are earned first, and spent last.
    let spending = (settings.goal == Goal::Balanced).then_some(0);
    let models = Plan { spending, ..Plan::default() };
    let stock_inlining = Plan { as_stock: vec!["inline".into()], ..models.clone() };
    let mut plans = vec![Plan::stock(), models, stock_inlining];
    if settings.effort == Effort::Search && settings.is_budget_short() {
        plans.pop();
    }
    // A compressor finds repeats too, and a call to shared code is new to it each time.
    if settings.minimises_compressed && settings.effort == Effort::Search {
        let without = |names: &[&str]| Plan {
            as_stock: names.iter().map(|&it| it.into()).collect(),
            ..plans[1].clone()
        };
        let others = [without(&["merge"]), without(&["tune"]), without(&["merge", "tune"])];
        plans.extend(others.into_iter().take(trials.left.saturating_sub(plans.len())));
    }
    let saved = settings.plan.as_deref().map(Plan::read).transpose()?;
    plans.extend(saved.map(|saved| Plan { spending, ..saved }));
    let outcomes = trials.run(&plans, Sharing::Allowed)?;
    let measured =
        |(plan, outcome): (Plan, Option<Outcome>)| Some(Best { plan, outcome: outcome? });
    let mut all = plans.into_iter().zip(outcomes).map(measured);
    let stock = all.next().flatten();
    let Some(mut best) = all.flatten().min_by_key(|it| it.outcome.rank()) else {
        return Ok(stock.map(|stock| stock.plan));
    };
    if best.outcome.prints.is_empty() {
        return Ok(None);
    }
    if settings.effort == Effort::Search {
        // The lines of an earlier plan that still hold are the start of this one.
        best.plan.given = best.plan.given_for(&best.outcome.prints);
        best.plan.prints.clear();
        search_calls(trials, &mut best, trials.left * 35 / 100, settings.seed)?;
        search_offers(trials, &mut best, trials.left * 25 / 100)?;
        search_actions(trials, &mut best, settings)?;
        best.plan.prints = best.outcome.prints.clone();
    }
    let bytes = |it: &Best| it.outcome.cost;
    log::info!(
        "the best plan gives {} bytes, and stock {:?}",
        bytes(&best),
        stock.as_ref().map(bytes)
    );
    match stock {
        Some(stock) if stock.outcome.rank() <= best.outcome.rank() => return Ok(Some(stock.plan)),
        Some(stock) if spending.is_some() => spend(trials, &mut best, bytes(&stock))?,
        _ => {}
    }
    Ok(Some(best.plan))
}

/// An image that no longer fits its memory counts as larger than stock's.
fn spend(trials: &mut Trials, best: &mut Best, stock: u64) -> Result<()> {
    let at_oz = trials.one(&Plan::stock(), Sharing::AtMinimumSize)?;
    let limit = at_oz.map_or(stock, |it| it.cost.min(stock));
    let measure = |percent| {
        let plan = Plan { spending: Some(percent), ..best.plan.clone() };
        let outcome = trials.one(&plan, Sharing::Allowed)?.filter(|it| !it.has_errors);
        Ok(outcome.map(|outcome| outcome.cost))
    };
    best.plan.spending = Some(spending::most(best.outcome.cost, limit, measure)?);
    Ok(())
}

fn with_calls_flipped(plan: &Plan, sites: &[&Decision]) -> Plan {
    let mut plan = plan.clone();
    plan.given.flip_calls(sites);
    plan
}

fn search_calls(trials: &mut Trials, best: &mut Best, links: usize, seed: u64) -> Result<()> {
    // One link to start from, one to try, one to combine and one to judge.
    if links < 4 || !best.outcome.measured.decisions.iter().any(|site| site.score.is_some()) {
        return Ok(());
    }
    let end = trials.left - links + 1;
    let Some(mut base) = Best::of(trials, &best.plan, Sharing::None)? else { return Ok(()) };
    let (mut random, mut tried, mut has_gained) = (Random::new(seed), HashSet::new(), false);
    let key = |site: &Decision| (site.caller.clone(), site.callee.clone(), site.ordinal);
    while trials.left > end + 1 {
        let before = base.outcome.measured.clone();
        let mut untried = before.clone();
        for site in &mut untried.decisions {
            site.score = site.score.filter(|_| !is_given(&site.by) && !tried.contains(&key(site)));
        }
        let batches = flips::plan(&untried, BATCH.min(trials.left - end - 1), &mut random);
        let sites =
            |batch: &Vec<usize>| Vec::from_iter(batch.iter().map(|&at| &before.decisions[at]));
        let batches = Vec::from_iter(batches.iter().map(sites));
        if batches.is_empty() {
            break;
        }
        tried.extend(batches.iter().flatten().map(|site| key(site)));
        let plans =
            Vec::from_iter(batches.iter().map(|sites| with_calls_flipped(&base.plan, sites)));
        let mut winners = Vec::new();
        for (sites, outcome) in batches.iter().zip(trials.run(&plans, Sharing::None)?) {
            let Some(Outcome { measured, .. }) = outcome else { continue };
            let growth = attribution::growth(&before, &measured, sites, &Default::default());
            let gain =
                |(site, growth): (_, Option<f32>)| Some((growth.filter(|&it| it < 0.0)?, site));
            winners.extend(sites.iter().copied().zip(growth).filter_map(gain));
        }
        // Two winners that concern one callee may both be claiming the gain from its deletion.
        winners.sort_by(|one, other| one.0.total_cmp(&other.0));
        let mut callees = HashSet::new();
        let winners = winners.iter().map(|&(_, site)| site).filter(|it| callees.insert(&it.callee));
        let winners = Vec::from_iter(winners);
        if !winners.is_empty() {
            has_gained |=
                base.try_plan(trials, with_calls_flipped(&base.plan, &winners), Sharing::None)?;
        }
    }
    if has_gained {
        best.try_plan(trials, base.plan, Sharing::Allowed)?;
    }
    Ok(())
}

fn with_flipped(plan: &Plan, sites: &[&Action]) -> Plan {
    let mut plan = plan.clone();
    plan.given.flip(sites);
    plan
}

fn search_offers(trials: &mut Trials, best: &mut Best, links: usize) -> Result<()> {
    let (sites, before) = (best.outcome.offers.clone(), best.outcome.measured.functions.clone());
    let mut batches = offers::batches(&sites);
    batches.truncate(links.saturating_sub(1));
    let plans = Vec::from_iter(batches.iter().map(|sites| with_flipped(&best.plan, sites)));
    let (start, mut winners) = (best.plan.clone(), Vec::new());
    let outcomes = trials.run(&plans, Sharing::Allowed)?;
    for ((sites, plan), outcome) in batches.iter().zip(plans).zip(outcomes) {
        if let Some(Outcome { measured, .. }) = &outcome {
            let growth = offers::growth(&before, &measured.functions, sites);
            winners.extend(
                sites
                    .iter()
                    .zip(growth)
                    .filter(|it| offers::gains(it.0, it.1))
                    .map(|(site, _)| *site),
            );
        }
        best.consider(plan, outcome);
    }
    if !winners.is_empty() {
        best.try_plan(trials, with_flipped(&start, &winners), Sharing::Allowed)?;
    }
    Ok(())
}

/// Each function's own actions, and then those of the whole module.
fn search_actions(trials: &mut Trials, best: &mut Best, settings: &Settings) -> Result<()> {
    let mut shared = best.outcome.actions.clone();
    shared.retain(|line| line.function == WHOLE_MODULE && line.by == "rule");
    shared.sort_by(|one, other| one.action.cmp(&other.action));
    shared.dedup_by(|one, other| one.action == other.action);
    shared.truncate(trials.left / 4);
    // Without a link to spare for sizes that are each function's own, it makes do with those it has.
    let sharing = if trials.left >= shared.len() + 3 { Sharing::None } else { Sharing::Allowed };
    let own = if sharing == Sharing::None { trials.one(&best.plan, sharing)? } else { None };
    if trials.left >= 2 && (own.is_some() || sharing == Sharing::Allowed) {
        let base = own.as_ref().unwrap_or(&best.outcome);
        let expedition =
            Expedition::of(&base.actions, &base.measured.functions, settings.order, settings.seed);
        let plan = climb(trials, &best.plan, expedition, sharing, shared.len() + 1)?;
        best.try_plan(trials, plan, Sharing::Allowed)?;
    }
    let plans = Vec::from_iter(shared.iter().map(|line| with_flipped(&best.plan, &[line])));
    let outcomes = trials.run(&plans, Sharing::Allowed)?;
    plans.into_iter().zip(outcomes).for_each(|(plan, outcome)| _ = best.consider(plan, outcome));
    Ok(())
}

/// In each trial every function tries a change of its own. It spends all but `reserve` links.
fn climb(
    trials: &mut Trials,
    plan: &Plan,
    mut expedition: Expedition,
    sharing: Sharing,
    reserve: usize,
) -> Result<Plan> {
    while let left @ 1.. = trials.left.saturating_sub(reserve) {
        let propose = |index: usize| expedition.propose((left - index) as f32, None);
        let mut batch = Vec::from_iter((0..BATCH.min(left)).map(propose));
        // The winners of the last batch were all measured against one set.
        let combined =
            expedition.climbs.iter().filter_map(|(name, it)| Some((name.clone(), it.combined()?)));
        batch.last_mut().expect("there is a link left").extend(combined);
        batch.retain(|tries| !tries.is_empty());
        if batch.is_empty() {
            break;
        }
        let plan_for = |tries: &Tries| {
            let mut plan = plan.clone();
            expedition.give(&mut plan.given, tries);
            plan
        };
        let outcomes = trials.run(&Vec::from_iter(batch.iter().map(plan_for)), sharing)?;
        for (tries, outcome) in batch.iter().zip(outcomes) {
            expedition.learn(tries, outcome.as_ref().map(|it| &it.measured.functions));
        }
    }
    let mut plan = plan.clone();
    for (function, climb) in expedition.climbs.iter().filter(|(_, it)| it.best != it.first) {
        climb.give(&mut plan.given, function, climb.best);
    }
    Ok(plan)
}
