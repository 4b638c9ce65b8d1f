//! Stands between LLVM's inliner and the `inline` policy. It follows excluded code into its
//! callers, with the policy on or off, and keeps the stock decision where a bisection says so.

use super::Inliner;
use crate::session::{Session, bisect, exclusion};
use anyhow::Result;
use auspex_llvm::{Analyses, Function, Instruction, Module, plugin};
use auspex_policy::bisect::Step;
use auspex_policy::inline::SCHEMA;
use rustc_hash::FxHashMap;

struct Advisor {
    session: Session,
    inliner: Option<Inliner>,
    has_exclusions: bool,
    step: Step,
    /// The calls met so far, by caller and callee. Only a bisection counts them.
    calls: Option<FxHashMap<(String, String), u32>>,
    is_overruled: bool,
}

/// `None` leaves the whole module to LLVM's own advisor.
pub fn advisor(
    session: &Session,
    module: Module,
    phase: &str,
) -> Result<Option<Box<dyn plugin::Advisor>>> {
    exclusion::mark(session, module)?;
    let has_exclusions = module.definitions().any(exclusion::is_excluded);
    let inliner = Inliner::new(session, module, phase)?;
    if inliner.is_none() && !has_exclusions {
        return Ok(None);
    }
    Ok(Some(Box::new(Advisor {
        session: session.clone(),
        inliner,
        has_exclusions,
        step: if phase.starts_with("postlink") { Step::InlineAtLink } else { Step::Inline },
        calls: bisect::gate(session).map(|_| FxHashMap::default()),
        is_overruled: false,
    })))
}

impl Advisor {
    fn is_held_back<'ir>(
        &mut self,
        analyses: &Analyses,
        call: Instruction<'ir>,
        callee: Function<'ir>,
        inlines: bool,
    ) -> Result<bool> {
        let Some(calls) = &mut self.calls else { return Ok(false) };
        let names = (bisect::name_of(call.function()), bisect::name_of(callee));
        let ordinal = *calls.entry(names).and_modify(|seen| *seen += 1).or_default();
        let choice = || bisect::call(self.step, call, callee, ordinal, inlines);
        Ok(inlines != analyses.stock_inlines(call)
            && !bisect::admits(&self.session, SCHEMA.policy, callee.module(), choice)?)
    }
}

impl plugin::Advisor for Advisor {
    fn enter_pass(&mut self) {
        self.inliner.iter_mut().for_each(Inliner::enter_pass);
    }

    fn decide(&mut self, analyses: &Analyses, call: Instruction) -> Result<Option<bool>> {
        let decide = |inliner: &mut Inliner| inliner.decide(analyses, call);
        let mut answer = self.inliner.as_mut().map_or(Ok(None), decide)?;
        let Some(callee) = call.callee() else { return Ok(answer) };
        if let Some(inlines) = &mut answer {
            self.is_overruled = self.is_held_back(analyses, call, callee, *inlines)?;
            *inlines ^= self.is_overruled;
        }
        if self.has_exclusions
            && exclusion::is_excluded(callee)
            && answer.unwrap_or_else(|| analyses.stock_inlines(call))
        {
            exclusion::follow(callee, call.function());
        }
        Ok(answer)
    }

    fn reason(&self) -> String {
        match self.is_overruled {
            true => "stock decision kept (a bisection leaves the other out)".to_owned(),
            false => self.inliner.as_ref().map(Inliner::reason).unwrap_or_default(),
        }
    }

    fn record(&mut self, inlined: bool) {
        self.inliner.iter_mut().for_each(|inliner| inliner.record(inlined));
    }

    fn finish(&mut self) -> Result<()> {
        self.inliner.as_mut().map_or(Ok(()), Inliner::finish)
    }
}
