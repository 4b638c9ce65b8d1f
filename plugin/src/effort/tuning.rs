//! Surveys and searches the actions of `tune`. In each trial many functions try a change of their own.

use super::bench::{Bench, LATE, Trial, WHOLE, blurring_steps};
use crate::session::run::{Findings, Plan, Step};
use anyhow::Result;
use auspex_llvm::{Emission, Function};
use auspex_policy::regalloc::ECHO_RUNS;
use auspex_policy::search::climb::Climb;
use auspex_policy::search::expedition::{Expedition, Tries};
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
    findings.bytes.extend(size(climb.plain).map(|bytes| (function.into(), bytes)));
}

fn learn(expedition: &mut Expedition, tries: &Tries, trial: Option<Trial>, findings: &mut Findings) {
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
    let mut plan = Plan::default();
    // With echoes, a change in one function would give other registers to all that follow.
    plan.given.decline_everywhere(ECHO_RUNS);
    let Some(base) = bench.whole(&plan, Some(Step::TUNE), Emission::ByFunction)? else { return Ok(()) };
    let mut expedition = Expedition::of(base.notes.actions(Step::TUNE), &base.functions, bench.settings());
    for number in 0.. {
        // Last, as it changes so much that it spoils the repeats of all the other functions.
        let plain = |climb: &Climb| Some(climb.plain).filter(|it| !climb.sizes.contains_key(it));
        let next = |(function, climb): (&String, &mut Climb)| Some((function.clone(), climb.neighbour()?));
        let mut tries = Tries::from_iter(expedition.climbs.iter_mut().filter_map(next));
        let is_last = tries.is_empty() || number == ACTIONS.len();
        if is_last {
            tries.extend(expedition.climbs.iter().filter_map(|(name, it)| Some((name.clone(), plain(it)?))));
        }
        let plan = with_tries(&plan, &expedition, &tries);
        let trial = bench.late(&base.notes.snapshot, Step::TUNE, plan, Emission::ByFunction, |_| true)?;
        for (function, climb) in &mut expedition.climbs {
            // Where its own code is the same, any change in its share of an outlined body is not its doing.
            let is_same = |it: &Trial| it.notes.prints.get(function).is_some_and(|it| Some(it) == base.notes.prints.get(function));
            let trial = trial.as_ref().map(|trial| if is_same(trial) { &base } else { trial });
            let size = trial.and_then(|trial| trial.functions.get(function));
            climb.sizes.extend(tries.get(function).copied().zip(size.map(|size| size.bytes)));
            note(climb, function, climb.best, findings);
        }
        if is_last {
            break;
        }
    }
    Ok(())
}

pub fn search_early(bench: &mut Bench, plan: &mut Plan, findings: &mut Findings) -> Result<()> {
    let mut apart = independent(plan);
    apart.as_stock.extend(blurring_steps());
    if !bench.affords(2 * WHOLE) {
        return Ok(());
    }
    let Some(base) = bench.whole(&apart, None, Emission::Independent)? else { return Ok(()) };
    let mut expedition = Expedition::of(base.notes.actions(Step::Early), &base.functions, bench.settings());
    while bench.affords(WHOLE) {
        // No model ranks these few, so each gets a turn of its own.
        let tries = expedition.propose(f32::MAX, None);
        if tries.is_empty() {
            break;
        }
        let trial = bench.whole(&with_tries(&apart, &expedition, &tries), None, Emission::Independent)?;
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
    let mut expedition = Expedition::of(lines, &base.functions, bench.settings());
    let shared = lines.iter().filter(|line| line.function == WHOLE_MODULE).count() as u32;
    // One trial for each module-wide action and one to compare them with, unless work is short.
    let reserve = Some((shared + 1) * LATE).filter(|&work| shared > 0 && bench.affords(3 * work) && !bench.settings().is_for_training);
    while let share @ LEAST_SHARE.. = bench.late_share(reserve.unwrap_or(0)) {
        let tries = expedition.propose(bench.late_trials(reserve.unwrap_or(0)), Some(share));
        if tries.is_empty() {
            break;
        }
        let is_wanted = |function: Function| tries.contains_key(&*function.display_name());
        let tried = with_tries(&independent(&Plan::default()), &expedition, &tries);
        let trial = bench.late(&base.notes.snapshot, Step::TUNE, tried, Emission::Independent, is_wanted)?;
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
