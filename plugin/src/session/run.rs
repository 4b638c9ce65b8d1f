//! One run of the host's pipeline over one module: the plan that it follows, and for a trial run,
//! what it reports back.

use anyhow::{Error, Result};
use auspex_policy::Policy;
use auspex_policy::log::{Action, Decision};
use auspex_policy::regalloc::NamedAdvice;
use auspex_policy::replay::Replay;
use std::cell::RefCell;
use std::collections::HashMap;

/// The places in a pipeline where choices are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// `tune`'s choices before the optimiser.
    Early,
    /// A policy at its place, by its name.
    Of(&'static str),
}

/// How to depart from the models. The default leaves everything to them.
#[derive(Clone, Default)]
pub struct Plan {
    /// These steps do just what stock does.
    pub as_stock: Vec<Step>,
    pub given: Replay,
    pub bound: Bound,
    /// What `speed` may spend, in percent of what the module is expected to earn.
    pub spending: Option<u32>,
    /// A trial that takes `-Os` for `-Oz`, to learn how large `balanced` may be.
    pub at_minimum_size: bool,
}

/// The functions that are inlined and simplified as in stock, because the build may depend on it.
#[derive(Clone)]
pub enum Bound {
    /// The symbols with these names, and all that they use.
    Below(Vec<Vec<u8>>),
    /// The same, and all that use them.
    Around(Vec<Vec<u8>>),
    All,
}

/// What was measured on the way to a plan, for the logs.
#[derive(Default)]
pub struct Findings {
    /// Bytes saved, by caller, callee and ordinal.
    pub calls: HashMap<(String, String, u32), i32>,
    /// Bytes saved, by function and action.
    pub actions: HashMap<(String, String), i32>,
    /// The size of each function with no action taken.
    pub bytes: HashMap<String, u64>,
    /// By function: advice to the allocator, with the bytes that it saves over its opposite.
    pub tries: HashMap<String, Vec<(NamedAdvice, i32)>>,
}

#[derive(Default)]
pub struct Notes {
    pub calls: Vec<Decision>,
    actions: HashMap<Step, Vec<Action>>,
    /// The module just before the step that the trial asked for.
    pub snapshot: Vec<u8>,
    /// In a survey, a hash of each function's machine code before any is shared.
    pub prints: HashMap<String, u64>,
    error: Option<Error>,
}

#[derive(Default)]
pub struct Run {
    pub plan: Plan,
    pub findings: Findings,
    /// The plan is what `verify` or `search` chose.
    pub is_measured: bool,
    pub snapshot_before: Option<Step>,
    /// Only a trial has notes. It writes no log.
    pub notes: Option<RefCell<Notes>>,
}

impl Step {
    pub const INLINE: Step = Step::Of("inline");
    pub const TUNE: Step = Step::Of("tune");
    pub const REGALLOC: Step = Step::Of("regalloc");

    /// Those of the policies that pass `test`.
    pub fn all(test: impl Fn(&Policy) -> bool) -> Vec<Step> {
        Policy::in_order().filter(|policy| test(policy)).map(|it| Step::Of(it.name)).collect()
    }
}

impl Notes {
    pub fn keep(&mut self, step: Step, actions: Vec<Action>) {
        self.actions.insert(step, actions);
    }

    pub fn actions(&self, step: Step) -> &[Action] {
        self.actions.get(&step).map_or(&[], Vec::as_slice)
    }
}

impl Default for Bound {
    fn default() -> Bound {
        Bound::Around(Vec::new())
    }
}

impl Plan {
    pub fn stock() -> Plan {
        let as_stock = [vec![Step::Early], Step::all(Policy::is_for_size)].concat();
        Plan { as_stock, ..Plan::default() }
    }
}

impl Run {
    pub fn is_stock_at(&self, step: Step) -> bool {
        self.plan.as_stock.contains(&step)
    }

    pub fn is_stock(&self) -> bool {
        self.is_stock_at(Step::INLINE) && self.is_stock_at(Step::TUNE)
    }

    /// Ends a trial.
    pub fn take_notes(&self) -> Result<Notes> {
        let mut notes = self.notes.as_ref().map(RefCell::take).unwrap_or_default();
        notes.error.take().map_or(Ok(notes), Err)
    }

    /// A trial's diagnostics go nowhere, so it keeps an error for its caller. Else hands it back.
    pub fn keep_error(&self, error: Error) -> Option<Error> {
        let Some(notes) = &self.notes else { return Some(error) };
        notes.borrow_mut().error.get_or_insert(error);
        None
    }
}
