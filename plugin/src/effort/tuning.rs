//! Searches over the actions of `tune`. In each trial every function tries one change of its own,
//! in the order that the size predictor ranks them, and keeps it if it is smaller.

use super::bench::{Bench, LATE, Trial, WHOLE, blurring_steps};
use crate::session::run::{Findings, Plan, Step};
use anyhow::Result;
use auspex_llvm::{Emission, Function};
use auspex_policy::log::Action;
use auspex_policy::search::climb::Climb;
use auspex_policy::tune::{ACTIONS, Set, WHOLE_MODULE};
use std::collections::BTreeMap;

struct Climbs(BTreeMap<String, Climb>);

/// Notes what the sizes so far say of each action.
fn record(climb: &mut Climb, function: &str, set: Set, bytes: u64, findings: &mut Findings) {
    climb.sizes.insert(set, bytes);
    for index in climb.legal.indices() {
        let size = |set| climb.sizes.get(&set).map(|&bytes| bytes as i32);
        if let (Some(without), Some(with)) =
            (size(climb.best.cleared(index)), size(climb.best.with(index)))
        {
            let site = (function.into(), ACTIONS[index].name.into());
            findings.actions.entry(site).or_insert(without - with);
        }
    }
    if set == climb.plain {
        findings.bytes.insert(function.into(), bytes);
    }
}

impl Climbs {
    fn of(lines: &[Action], base: &Trial) -> Climbs {
        let climb = |lines: &[Action]| {
            let function = &lines[0].function;
            Some((function.clone(), Climb::of(lines, base.functions.get(function)?.bytes)))
        };
        Climbs(
            lines.chunk_by(|one, next| one.function == next.function).filter_map(climb).collect(),
        )
    }

    /// `plan` with the best found for each function, but for those that try something else.
    fn plan(&self, plan: &Plan, tries: &BTreeMap<String, Set>) -> Plan {
        let mut plan = plan.clone();
        for (function, climb) in &self.0 {
            climb.give(&mut plan.given, function, *tries.get(function).unwrap_or(&climb.best));
        }
        plan
    }

    fn tries(&mut self, next: impl Fn(&mut Climb) -> Option<Set>) -> Option<BTreeMap<String, Set>> {
        let tries: BTreeMap<_, _> = self
            .0
            .iter_mut()
            .filter_map(|(function, climb)| Some((function.clone(), next(climb)?)))
            .collect();
        (!tries.is_empty()).then_some(tries)
    }

    fn record(
        &mut self,
        tries: &BTreeMap<String, Set>,
        trial: Option<Trial>,
        findings: &mut Findings,
        keeps_gains: bool,
    ) {
        for (function, &set) in tries {
            let size = trial.as_ref().and_then(|trial| trial.functions.get(function));
            let (Some(climb), Some(size)) = (self.0.get_mut(function), size) else {
                self.0.entry(function.clone()).and_modify(|climb| climb.queue.clear());
                continue;
            };
            record(climb, function, set, size.bytes, findings);
            if keeps_gains {
                climb.consider(set);
            }
        }
    }

    fn try_late(
        &self,
        bench: &mut Bench,
        base: &Trial,
        tries: &BTreeMap<String, Set>,
    ) -> Result<Option<Trial>> {
        let mut plan = independent(&Plan::default());
        tries
            .iter()
            .for_each(|(function, &set)| self.0[function].give(&mut plan.given, function, set));
        let is_wanted = |function: Function| tries.contains_key(&*function.display_name());
        bench.late(&base.notes.snapshot, Step::TUNE, plan, Emission::Independent, is_wanted)
    }
}

/// Without the actions that tie the sizes of functions together.
fn independent(plan: &Plan) -> Plan {
    let mut plan = plan.clone();
    plan.given.untie();
    plan
}

/// Measures each action against the model's own choices, and each function with none of them.
pub fn survey(bench: &mut Bench, findings: &mut Findings) -> Result<()> {
    let Some(base) =
        bench.whole(&independent(&Plan::default()), Some(Step::TUNE), Emission::Independent)?
    else {
        return Ok(());
    };
    let mut climbs = Climbs::of(base.notes.actions(Step::TUNE), &base);
    let mut tries = climbs.tries(|climb| Some(climb.plain));
    while let Some(now) = tries {
        let trial = climbs.try_late(bench, &base, &now)?;
        climbs.record(&now, trial, findings, false);
        tries = climbs.tries(Climb::neighbour);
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
    let mut climbs = Climbs::of(base.notes.actions(Step::Early), &base);
    while bench.affords(WHOLE)
        && let Some(tries) = climbs.tries(Climb::neighbour)
    {
        let trial = bench.whole(&climbs.plan(&apart, &tries), None, Emission::Independent)?;
        climbs.record(&tries, trial, findings, true);
    }
    *plan = climbs.plan(plan, &BTreeMap::new());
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
    let mut climbs = Climbs::of(base.notes.actions(Step::TUNE), &base);
    let shared: Vec<&Action> = base
        .notes
        .actions(Step::TUNE)
        .iter()
        .filter(|line| line.function == WHOLE_MODULE)
        .collect();
    // One trial for each module-wide action and one to compare them with, unless work is short.
    let reserve = Some((shared.len() as u32 + 1) * LATE)
        .filter(|&work| !shared.is_empty() && bench.affords(3 * work));
    while bench.affords(LATE + reserve.unwrap_or(0))
        && let Some(tries) = climbs.tries(Climb::neighbour)
    {
        let trial = climbs.try_late(bench, &base, &tries)?;
        climbs.record(&tries, trial, findings, true);
    }
    *plan = climbs.plan(plan, &BTreeMap::new());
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
