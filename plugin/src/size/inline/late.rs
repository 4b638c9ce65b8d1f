//! Lends the rules and the features of `inline` to `speed`, which inlines after the optimiser.
//! A call that a rule would leave to stock stays a call, as stock's inliner has had its turn.

use super::features::{self, Target};
use super::ledger::{Change, Ledger};
use super::{Site, Stage, branches, rules};
use crate::session::Session;
use auspex_llvm::{Function, Host, Instruction, Module};
use auspex_policy::inline::Features;

pub struct Referee {
    ledger: Ledger,
    target: Target,
    max_frame_growth: Option<u64>,
}

impl Referee {
    pub fn new(session: &Session, module: Module) -> Referee {
        let stage = if session.host_options.is_link { Stage::AfterLink } else { Stage::WithoutLto };
        Referee {
            ledger: Ledger::new(session, module, stage),
            target: Target::of(module),
            max_frame_growth: session.settings().max_frame_growth,
        }
    }

    /// Whether no rule binds the function to the shape that it has.
    pub fn is_free(&self, function: Function) -> bool {
        let node = self.ledger.find(function);
        node.is_some_and(|it| !it.fragile && !it.stays_stock && it.bound_by.is_none())
    }

    pub fn is_recursive(&self, function: Function) -> bool {
        self.ledger.find(function).is_some_and(|node| node.recursive)
    }

    fn visit<'ir>(&mut self, call: Instruction<'ir>) -> Option<Site<'ir>> {
        let callee = call.callee().filter(|it| it.is_defined() && call.calls_as_declared(*it))?;
        Some(self.ledger.visit(call, call.function(), callee))
    }

    /// `None` unless the call may be inlined.
    pub fn features(&mut self, host: &Host, call: Instruction) -> Option<Features> {
        // The copy of such an argument could need `memcpy`.
        let site = self.visit(call).filter(|_| call.byval_bytes() == 0)?;
        let check = |analyses: &_| rules::check(&site, &self.ledger, analyses, false).ok();
        let costs = host.with_analyses(check).filter(|_| !branches::are_at_stake(&site, false))?;
        let features = features::extract(&site, &self.ledger, &self.target, &costs, false);
        // These follow the caller's level, which `speed` changes as it goes.
        Some(Features { threshold: 0, caller_is_minsize: 0, ..features })
    }

    /// What inlining does, if the stack has room for it. Hand it to [`Self::record`].
    pub fn change(&mut self, call: Instruction, is_stock: bool) -> Option<Change> {
        let site = self.visit(call)?;
        let mut change = Change::of(&site);
        let fits = match self.max_frame_growth {
            Some(cap) => self.ledger.frame_growth_after(&change) <= cap,
            None if is_stock || !self.ledger.build.is_bare => true,
            None => self.ledger.affords_departure(&site, &mut change, true),
        };
        fits.then_some(change)
    }

    pub fn record(&mut self, change: Change) {
        self.ledger.record(change, true);
    }
}
