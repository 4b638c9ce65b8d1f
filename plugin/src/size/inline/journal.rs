//! Names the sites of one module, and notes each decision.

use super::Site;
use crate::analysis::call_graph::FunctionId;
use crate::session::Session;
use crate::session::logbook::{Logbook, place_of};
use anyhow::Result;
use auspex_llvm::Module;
use auspex_policy::decider::Choice;
use auspex_policy::inline::SCHEMA;
use auspex_policy::log::{Decision, Place, Placed};
use auspex_policy::replay;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub struct Journal {
    pub book: Logbook,
    session: Session,
    ordinals: FxHashMap<(FunctionId, FunctionId), u32>,
    decisions: Vec<Placed<Decision>>,
}

pub struct Name<'ir> {
    caller: Cow<'ir, str>,
    callee: Cow<'ir, str>,
    ordinal: u32,
    at: Option<Place>,
}

impl Name<'_> {
    pub fn borrow(&self) -> replay::Site<'_> {
        replay::Site::Call { caller: &self.caller, callee: &self.callee, ordinal: self.ordinal }
    }
}

impl Journal {
    pub fn new(session: &Session, module: Module, phase: &str) -> Result<Journal> {
        let book = Logbook::new(session, &SCHEMA, module, phase)?;
        Ok(Journal {
            book,
            session: session.clone(),
            ordinals: FxHashMap::default(),
            decisions: Vec::new(),
        })
    }

    pub fn name<'ir>(&mut self, site: &Site<'ir>) -> Name<'ir> {
        let seen = self.ordinals.entry((site.caller_id, site.callee_id)).or_default();
        *seen += 1;
        let [caller, callee] =
            [site.caller, site.callee].map(|function| String::from_utf8_lossy(function.name()));
        let at = self.book.is_kept().then(|| place_of(*site.call)).flatten();
        Name { caller, callee, ordinal: *seen - 1, at }
    }

    pub fn add(&mut self, name: Name, stock: bool, choice: Choice, features: Option<Vec<i32>>) {
        if self.book.is_kept() || self.session.is_trial() {
            let site = (name.caller.into_owned(), name.callee.into_owned(), name.ordinal);
            let saved = self.session.run.findings.calls.get(&site).copied();
            let line = Decision {
                caller: site.0,
                callee: site.1,
                ordinal: name.ordinal,
                stock,
                decision: choice.decision,
                by: choice.by.to_owned(),
                score: choice.score,
                features: features.filter(|_| !self.session.is_trial()),
                saved,
            };
            self.decisions.push(Placed { line, at: name.at });
        }
    }

    pub fn write(&mut self) -> Result<()> {
        let decisions = std::mem::take(&mut self.decisions);
        let Some(notes) = &self.session.run.notes else { return self.book.write(decisions) };
        notes.borrow_mut().calls = decisions.into_iter().map(|placed| placed.line).collect();
        Ok(())
    }
}
