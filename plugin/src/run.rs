//! One run of the host's pipeline over one module: the plan that it follows, and for a trial run,
//! what it reports back. A pipeline stays on its thread, and trials nest inside the real run.

use anyhow::{Error, Result};
use auspex_policy::log::{Action, Decision};
use auspex_policy::replay::{GivenAction, Replay};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// The places in a pipeline where choices are made.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Early,
    Inline,
    Merge,
    Tune,
}

/// How to depart from the models. The default leaves everything to them.
#[derive(Clone, Default)]
pub struct Plan {
    /// These steps do just what stock does.
    pub as_stock: Vec<Step>,
    pub given: Replay,
    pub bound: Bound,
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
}

#[derive(Default)]
pub struct Notes {
    pub calls: Vec<Decision>,
    pub early: Vec<Action>,
    pub merges: Vec<Action>,
    pub tunings: Vec<Action>,
    /// The module just before the step that the trial asked for.
    pub snapshot: Vec<u8>,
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

thread_local! {
    static CURRENT: RefCell<Option<Rc<Run>>> = const { RefCell::new(None) };
}

impl Default for Bound {
    fn default() -> Bound {
        Bound::Around(Vec::new())
    }
}

impl Plan {
    pub fn stock() -> Plan {
        Plan {
            as_stock: vec![Step::Early, Step::Inline, Step::Merge, Step::Tune],
            ..Plan::default()
        }
    }

    pub fn give(&mut self, function: Option<&str>, action: &str, decision: bool) {
        let (function, action) = (function.map(str::to_owned), action.to_owned());
        self.given.add_action(GivenAction { function, action, decision });
    }
}

impl Run {
    /// Outside a default pipeline there is none, and the models decide.
    pub fn current() -> Rc<Run> {
        CURRENT.with_borrow(Clone::clone).unwrap_or_default()
    }

    pub fn is_trial(&self) -> bool {
        self.notes.is_some()
    }

    pub fn is_stock_at(&self, step: Step) -> bool {
        self.plan.as_stock.contains(&step)
    }

    /// The user's replay, with the plan on top.
    pub fn replay(&self, mut users: Option<Replay>) -> Option<Replay> {
        if !self.plan.given.is_empty() {
            users.get_or_insert_default().extend(&self.plan.given);
        }
        users
    }

    /// Starts or ends the real run. Says whether a measured one was under way.
    pub fn set_real(run: Option<Run>) -> bool {
        CURRENT.replace(run.map(Rc::new)).is_some_and(|run| run.is_measured)
    }

    pub fn trial<T>(
        plan: Plan,
        snapshot_before: Option<Step>,
        work: impl FnOnce() -> T,
    ) -> Result<(T, Notes)> {
        let run = Rc::new(Run {
            plan,
            snapshot_before,
            notes: Some(RefCell::default()),
            ..Run::default()
        });
        let outer = CURRENT.replace(Some(run.clone()));
        let outcome = work();
        CURRENT.set(outer);
        let mut notes = run.notes.as_ref().map(RefCell::take).unwrap_or_default();
        notes.error.take().map_or(Ok((outcome, notes)), Err)
    }

    /// A trial's diagnostics go nowhere, so it keeps an error for its caller. Else hands it back.
    pub fn keep_error(&self, error: Error) -> Option<Error> {
        let Some(notes) = &self.notes else { return Some(error) };
        notes.borrow_mut().error.get_or_insert(error);
        None
    }
}
