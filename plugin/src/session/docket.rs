//! A step's lines on their way to the log, or to the notes of a trial. The back end may still add to them.

use super::Session;
use super::logbook::Logbook;
use super::run::Step;
use anyhow::Result;
use auspex_policy::decider::Decider;
use auspex_policy::log::{Action, Placed};
use rustc_hash::FxHashMap;
use std::cell::{RefCell, RefMut};

pub struct Docket {
    pub decider: RefCell<Decider>,
    step: Step,
    book: Logbook,
    lines: RefCell<Vec<Placed<Action>>>,
    /// Where each function's lines start.
    starts: FxHashMap<String, usize>,
}

impl Docket {
    pub(super) fn new(
        decider: Decider,
        step: Step,
        book: Logbook,
        lines: Vec<Placed<Action>>,
    ) -> Docket {
        let starts = lines.iter().enumerate().rev().map(|(at, it)| (it.line.function.clone(), at));
        Docket {
            starts: starts.collect(),
            decider: decider.into(),
            step,
            book,
            lines: lines.into(),
        }
    }

    /// `None` where nobody will read it.
    pub fn line(&self, function: &str, action: &str) -> Option<RefMut<'_, Action>> {
        let start = *self.starts.get(function)?;
        let found = RefMut::filter_map(self.lines.borrow_mut(), |lines| {
            let own = lines[start..].iter_mut().map(|it| &mut it.line);
            own.take_while(|line| line.function == function).find(|line| line.action == action)
        });
        found.ok()
    }

    /// It replaces what it filed before.
    pub fn file(&self, session: &Session) -> Result<()> {
        let lines = self.lines.borrow().clone();
        let Some(notes) = &session.run.notes else { return self.book.write(lines) };
        notes.borrow_mut().keep(self.step, lines.into_iter().map(|it| it.line).collect());
        Ok(())
    }
}
