//! Puts the legal actions of one step in one module to the decider, and logs each choice.

use super::docket::Docket;
use super::logbook::{Logbook, place_of};
use super::run::Step;
use super::{Session, bisect, exclusion, remark};
use crate::analysis::functions::is_optimised_for_size;
use anyhow::Result;
use auspex_llvm::{Function, Module};
use auspex_policy::Policy;
use auspex_policy::decider::{Choice, Decider, Forecast, OFFER_MARGIN};
use auspex_policy::log::{Action, Place, Placed};
use auspex_policy::replay::Site;
use auspex_policy::schema::{Schema, bytes_per_score};
use rustc_hash::FxHashMap;

pub struct Chooser<'a> {
    pub session: &'a Session,
    pub decider: Decider,
    policy: &'static Policy,
    step: Step,
    /// `None` where nobody will read them.
    lines: Option<Vec<Action>>,
    goes_on_in_back_end: bool,
}

/// One legal action with features of its own.
pub struct Offer {
    /// Names the site, in a way that stays the same from one compile to the next.
    pub function: String,
    pub action: &'static str,
    pub features: Vec<i32>,
    /// The plain rule's answer.
    pub rule: bool,
    /// The instructions that it adds, each times its heat.
    pub load: f32,
    /// Every function whose size the action changes, the one that it creates included.
    pub touches: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Verdict {
    pub decision: bool,
    pub by: &'static str,
    pub rule: bool,
    /// The bytes that the model expects to save.
    pub score: Option<f32>,
    /// The bytes that the time it costs is worth.
    pub toll: u32,
}

impl Chooser<'_> {
    /// Runs `work` if the policy is on and the module asks for size. Says whether the module changed.
    pub fn run(
        session: &Session,
        schema: &Schema,
        module: Module,
        work: impl FnOnce(&mut Chooser) -> Result<bool>,
    ) -> Result<bool> {
        let policy = Policy::of(schema);
        exclusion::mark(session, module)?;
        Chooser::run_step(session, policy, Step::Of(policy.name), module, work)
    }

    pub fn run_step(
        session: &Session,
        policy: &'static Policy,
        step: Step,
        module: Module,
        work: impl FnOnce(&mut Chooser) -> Result<bool>,
    ) -> Result<bool> {
        let run = &session.run;
        if let Some(notes) = run.notes.as_ref().filter(|_| run.snapshot_before == Some(step)) {
            notes.borrow_mut().snapshot = module.to_bitcode();
        }
        if !session.enables(policy) || !module.definitions().any(is_optimised_for_size) {
            return Ok(false);
        }
        let phase = if step == Step::Early { "first" } else { "last" };
        let book = Logbook::new(session, policy.schema, module, phase)?;
        let decider = session.replaying_decider(policy, &book)?;
        let lines = (book.is_kept() || session.is_trial()).then(Vec::new);
        // Now, because a merge deletes functions.
        let places = if book.is_kept() { places(module) } else { Places::default() };
        let mut chooser =
            Chooser { session, decider, policy, step, lines, goes_on_in_back_end: false };
        let changed = work(&mut chooser)?;
        chooser.verify(module, None)?;

        let lines = placed(chooser.lines.unwrap_or_default(), &places);
        // Most modules give `speed` nothing to decide.
        if lines.is_empty() && policy.serves_goal() {
            return Ok(changed);
        }
        let docket = Docket::new(chooser.decider, step, book, lines);
        docket.file(session)?;
        if chooser.goes_on_in_back_end {
            module.attach(docket);
        }
        Ok(changed)
    }

    /// Leaves the decider and the lines with the module, as a [`Docket`].
    pub fn leave_to_back_end(&mut self) {
        self.goes_on_in_back_end = true;
    }

    pub fn allows(&self, action: &str) -> bool {
        self.session.settings().allows(action)
    }

    pub fn choose(&mut self, offer: Offer) -> Result<bool> {
        let Offer { function, action, features, rule, load, touches } = offer;
        let toll = self.session.settings().scales().bytes(load);
        // The first feature is the bytes at stake, of which an offer saves a part.
        let rule = rule && toll <= features[0].max(0) as f32 / 4.0;
        let score = self.decider.score(|scorer| scorer.score_offer(action, &features))?;
        let gain = score.map(|score| score * bytes_per_score(&features));
        let forecast = gain.map(|gain| Forecast { gain, margin: OFFER_MARGIN });
        let verdict = self.weigh(&function, action, rule, forecast, toll);
        if let Some(line) = self.note(&function, action, verdict) {
            (line.features, line.touches) = (Some(features), touches);
        }
        Ok(verdict.decision)
    }

    /// Whether a bisection lets the choice be made.
    pub fn admits<'ir>(
        &self,
        module: Module<'ir>,
        choice: impl FnOnce() -> bisect::Choice<'ir>,
    ) -> Result<bool> {
        bisect::admits(self.session, self.policy.name, module, choice)
    }

    pub fn weigh(
        &mut self,
        function: &str,
        action: &str,
        rule: bool,
        forecast: Option<Forecast>,
        toll: f32,
    ) -> Verdict {
        let net = forecast.map(|it| Forecast { gain: it.gain - toll, ..it });
        let Choice { decision, by, .. } =
            self.decider.decide(Site::Action { function, action }, rule, net);
        let (decision, by) = match () {
            () if !self.allows(action) => (false, "disabled"),
            () if self.session.run.is_stock_at(self.step) => (false, "stock-is-smaller"),
            () => (decision, by),
        };
        Verdict { decision, by, rule, score: forecast.map(|it| it.gain), toll: toll as u32 }
    }

    /// The new line of the log, if one is kept.
    pub fn note(&mut self, function: &str, action: &str, verdict: Verdict) -> Option<&mut Action> {
        let (lines, site) = (self.lines.as_mut()?, (function.to_owned(), action.to_owned()));
        let saved = self.session.run.findings.actions.get(&site).copied();
        let (Verdict { decision, by, rule, score, toll }, (function, action)) = (verdict, site);
        lines.push(Action {
            function,
            action,
            rule,
            decision,
            by: by.into(),
            score,
            saved,
            toll,
            ..Action::default()
        });
        lines.last_mut()
    }

    /// Reports an action taken in `function`, which must still have its body.
    pub fn remark(&self, function: Function, text: &str) {
        remark(self.policy.name, function, true, text);
    }

    pub fn remark_missed(&self, function: Function, text: &str) {
        remark(self.policy.name, function, false, text);
    }

    /// Call it after each action.
    pub fn verify(&self, module: Module, part: Option<Function>) -> Result<()> {
        self.session.verify(self.policy, module, part)
    }
}

type Places = FxHashMap<String, Place>;

fn places(module: Module) -> Places {
    let entry = |function: Function| Some((function.display_name().into(), place_of(*function)?));
    module.definitions().filter_map(entry).collect()
}

/// The first line of each function gets its place.
fn placed(lines: Vec<Action>, places: &Places) -> Vec<Placed<Action>> {
    let mut previous = String::new();
    let place = |line: Action| {
        let mut at = None;
        if line.function != previous {
            previous.clone_from(&line.function);
            at = places.get(line.host()).cloned();
        }
        Placed { line, at }
    };
    lines.into_iter().map(place).collect()
}
