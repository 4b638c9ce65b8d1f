//! Surveys and searches the actions of `tune`. In each trial many functions try a change of their own.

use super::bench::{Bench, LATE, Trial, WHOLE, blurring_steps};
use crate::session::run::{Findings, Plan, Step};
use anyhow::Result;
use auspex_llvm::{Emission, Function};
use auspex_policy::regalloc::ECHO_RUNS;
use auspex_policy::search::climb::Climb;
use auspex_policy::search::expedition::{Expedition, Tries};
use auspex_policy::settings::Order;
use auspex_policy::tune::{ACTIONS, Set, WHOLE_MODULE};

/// A trial of less of the code than this is not worth reading the module for.
const LEAST_SHARE: f32 = 0.15;

/// Notes what the sizes so far say of each action, beside the rest of `set`.
fn note(climb: &Climb, function: &str, set: Set, findings: &mut Findings) {
    let size = |set| climb.sizes.get(&set).copied();
    for index in climb.legal.indices() {
        if let (Some(without), Some(with)) = (size(set.cleared(index)), size(set.with(index))) {
            let site = (function.into(), ACTIONS[index].name.into());
            findings.actions.entry(site).or_insert(without as i32 - with as i32);
        }
    }
    if let Some(bytes) = size(climb.plain) {
        findings.bytes.entry(function.into()).or_insert(bytes);
    }
}

fn learn(
    expedition: &mut Expedition,
    tries: &Tries,
    trial: Option<Trial>,
    findings: &mut Findings,
) {
    expedition.learn(tries, trial.as_ref().map(|trial| &trial.functions));
    tries.iter().for_each(|(name, &set)| note(&expedition.climbs[name], name, set, findings));
}

fn with_tries(plan: &Plan, expedition: &Expedition, tries: &Tries) -> Plan {
    let mut plan = plan.clone();
    expedition.give(&mut plan.given, tries);
    plan
}

/// Without the actions that tie the sizes of functions together.
fn independent(plan: &Plan) -> Plan {
    let mut plan = plan.clone();
    plan.given.untie();
    plan
}

/// Measures each action against the model's own choices, and each function with none of them. The
/// outliners are on, so an action is charged for the repeats that it spoils.
pub fn survey(bench: &mut Bench, findings: &mut Findings) -> Result<()> {
    // Only sections tell whose a jump table is, but they also change what is outlined.
    let on_switches = Set::matching(|action| action.group == "switch");
    survey_some(bench, on_switches, Emission::ByFunction, findings)?;
    survey_some(bench, Set::matching(|_| true).without(on_switches), Emission::Exact, findings)
}

fn survey_some(
    bench: &mut Bench,
    actions: Set,
    emission: Emission,
    findings: &mut Findings,
) -> Result<()> {
    let mut plan = Plan::default();
    // With echoes, a change in one function would give other registers to all that follow.
    plan.given.decline_everywhere(ECHO_RUNS);
    let Some(base) = bench.whole(&plan, Some(Step::TUNE), emission)? else { return Ok(()) };
    // A function that changes together with all the others would keep its repeats.
    let lines = base.notes.actions(Step::TUNE);
    let mut expedition =
        Expedition::of(lines, &base.functions, Order::Random, bench.settings().seed);
    expedition.climbs.values_mut().for_each(|climb| climb.queue.retain(|&it| actions.contains(it)));
    let mut measure = |expedition: &mut Expedition, next: fn(&mut Climb) -> Option<Set>| {
        let tries =
            expedition.climbs.iter_mut().filter_map(|(name, it)| Some((name.clone(), next(it)?)));
        let tries = Tries::from_iter(tries);
        if tries.is_empty() {
            return anyhow::Ok(false);
        }
        let plan = with_tries(&plan, expedition, &tries);
        let trial = bench.late(&base.notes.snapshot, Step::TUNE, plan, emission, |_| true)?;
        for (function, set) in tries {
            let climb = expedition.climbs.get_mut(&function).expect("it made the try");
            match trial.as_ref().and_then(|trial| own_bytes(&function, &base, trial)) {
                Some(bytes) => _ = climb.sizes.insert(set, bytes),
                None => climb.queue.clear(),
            }
            note(climb, &function, climb.best, findings);
        }
        Ok(true)
    };
    while measure(&mut expedition, Climb::neighbour)? {}
    if matches!(emission, Emission::ByFunction) {
        measure(&mut expedition, |climb| Some(climb.plain))?;
    }
    Ok(())
}

/// Where a function's code is as it was, any change in what is outlined is not its doing.
fn own_bytes(function: &str, base: &Trial, trial: &Trial) -> Option<u64> {
    let [before, after] = [base, trial].map(|it| it.notes.prints.get(function));
    let counted = if before.is_some() && before == after { base } else { trial };
    counted.functions.get(function).map(|size| size.bytes)
}

pub fn search_early(bench: &mut Bench, plan: &mut Plan, findings: &mut Findings) -> Result<()> {
    let mut apart = independent(plan);
    apart.as_stock.extend(blurring_steps());
    if !bench.affords(2 * WHOLE) {
        return Ok(());
    }
    let Some(base) = bench.whole(&apart, None, Emission::Independent)? else { return Ok(()) };
    let mut expedition = Expedition::of(
        base.notes.actions(Step::Early),
        &base.functions,
        bench.settings().order,
        bench.settings().seed,
    );
    while bench.affords(WHOLE) {
        // No model ranks these few, so each gets a turn of its own.
        let tries = expedition.propose(f32::MAX, None);
        if tries.is_empty() {
            break;
        }
        let trial =
            bench.whole(&with_tries(&apart, &expedition, &tries), None, Emission::Independent)?;
        learn(&mut expedition, &tries, trial, findings);
    }
    expedition.give(&mut plan.given, &Tries::new());
    Ok(())
}

pub fn search_late(bench: &mut Bench, plan: &mut Plan, findings: &mut Findings) -> Result<()> {
    if !bench.affords(WHOLE + LATE) {
        return Ok(());
    }
    let Some(base) = bench.whole(&independent(plan), Some(Step::TUNE), Emission::Independent)?
    else {
        return Ok(());
    };
    let lines = base.notes.actions(Step::TUNE);
    let mut expedition =
        Expedition::of(lines, &base.functions, bench.settings().order, bench.settings().seed);
    let shared = lines.iter().filter(|line| line.function == WHOLE_MODULE).count() as u32;
    // One trial for each module-wide action and one to compare them with, unless work is short.
    let reserve = Some((shared + 1) * LATE)
        .filter(|&work| shared > 0 && bench.affords(3 * work) && !bench.settings().is_for_training);
    while let share @ LEAST_SHARE.. = bench.late_share(reserve.unwrap_or(0)) {
        let tries = expedition.propose(bench.late_trials(reserve.unwrap_or(0)), Some(share));
        if tries.is_empty() {
            break;
        }
        let is_wanted = |function: Function| tries.contains_key(&*function.display_name());
        let tried = with_tries(&independent(&Plan::default()), &expedition, &tries);
        let trial = bench.late(
            &base.notes.snapshot,
            Step::TUNE,
            tried,
            Emission::Independent,
            is_wanted,
        )?;
        learn(&mut expedition, &tries, trial, findings);
    }
    expedition.give(&mut plan.given, &Tries::new());
    if reserve.is_some() {
        search_shared(bench, plan, &base.notes.snapshot, findings)?;
    }
    Ok(())
}

fn search_shared(
    bench: &mut Bench,
    plan: &mut Plan,
    snapshot: &[u8],
    findings: &mut Findings,
) -> Result<()> {
    let mut measure =
        |plan: &Plan| bench.late(snapshot, Step::TUNE, plan.clone(), Emission::Exact, |_| true);
    let Some(Trial { mut bytes, notes, .. }) = measure(plan)? else { return Ok(()) };
    for line in notes
        .actions(Step::TUNE)
        .iter()
        .filter(|line| line.function == WHOLE_MODULE && line.by == "rule")
    {
        let mut toggled = plan.clone();
        toggled.given.give(WHOLE_MODULE, &line.action, !line.decision);
        let Some(trial) = measure(&toggled)? else { continue };
        let growth = trial.bytes as i32 - bytes as i32;
        findings.actions.insert(
            (WHOLE_MODULE.into(), line.action.clone()),
            if line.decision { growth } else { -growth },
        );
        if growth < 0 {
            (*plan, bytes) = (toggled, trial.bytes);
        }
    }
    Ok(())
}
