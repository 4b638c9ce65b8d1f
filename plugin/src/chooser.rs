//! Chooses among the legal actions of `tune` or `merge` in one module, and logs each choice.

use crate::environment::Environment;
use crate::inline::is_optimised_for_size;
use crate::llvm::{Function, Module};
use crate::logbook::Logbook;
use anyhow::{Result, ensure};
use auspex_policy::log::Action;
use auspex_policy::model::Session;
use auspex_policy::replay::Replay;
use auspex_policy::schema::{Schema, bytes_per_score};
use std::ffi::CStr;
use std::sync::Arc;

pub struct Chooser {
    schema: &'static Schema,
    pass: &'static CStr,
    environment: Arc<Environment>,
    session: Option<Session>,
    replay: Option<Replay>,
    lines: Vec<Action>,
}

/// One legal action with features of its own.
pub struct Offer {
    /// Names the site, in a way that stays the same from one compile to the next.
    pub function: String,
    pub action: &'static str,
    pub features: Vec<i32>,
    /// The plain rule's answer.
    pub rule: bool,
    /// Every function whose size the action changes, the one that it creates included.
    pub touches: Vec<String>,
}

impl Chooser {
    /// Runs `policy` if it is on and the module asks for size. Says whether the module changed.
    pub fn run(
        schema: &'static Schema,
        pass: &'static CStr,
        module: Module,
        parameters: &str,
        policy: impl FnOnce(&mut Chooser) -> Result<bool>,
    ) -> Result<bool> {
        let environment = Environment::get(parameters)?;
        let settings = &environment.settings;
        if !settings.enables(schema.policy) || !module.definitions().any(is_optimised_for_size) {
            return Ok(false);
        }
        let book = Logbook::new(schema, module, settings, "last")?;
        let replay = book.replay(settings)?;
        let mut chooser =
            Chooser { schema, pass, environment, session: None, replay, lines: Vec::new() };
        let changed = policy(&mut chooser)?;
        chooser.verify(module, None)?;
        book.write(chooser.lines)?;
        Ok(changed)
    }

    pub fn allows(&self, action: &str) -> bool {
        self.environment.settings.allows(action)
    }

    pub fn choose(&mut self, offer: Offer) -> Result<bool> {
        let Offer { function, action, features, rule, touches } = offer;
        let score = self.scores(&features)?.map(|scores| scores[0] * bytes_per_score(&features));
        let (action, features) = (action.to_owned(), Some(features));
        Ok(self.settle(Action {
            function,
            action,
            rule,
            score,
            features,
            touches,
            ..Action::default()
        }))
    }

    /// `None` where the plain rule decides.
    pub fn scores(&mut self, features: &[i32]) -> Result<Option<Vec<f32>>> {
        if self.session.is_none() && !self.environment.settings.follow_stock {
            self.session = Some(self.environment.model(self.schema)?.session()?);
        }
        self.session.as_mut().map(|session| session.scores(features)).transpose()
    }

    /// Fills in the decision of a scored line.
    pub fn settle(&mut self, mut line: Action) -> bool {
        let given =
            self.replay.as_ref().and_then(|replay| replay.action(&line.function, &line.action));
        let (decision, by) = match (given, line.score) {
            _ if !self.allows(&line.action) => (false, "disabled"),
            (Some(decision), _) => (decision, "replay"),
            (None, Some(score)) => (score > 0.0, "model"),
            (None, None) => (line.rule, "rule"),
        };
        (line.decision, line.by) = (decision, by.to_owned());
        self.lines.push(line);
        decision
    }

    /// Reports an action taken in `function`, which must still have its body.
    pub fn remark(&self, function: Function, text: &str) {
        function.remark(self.pass, true, &format!("auspex {}: {text}", self.schema.policy));
    }

    /// Under `AUSPEX_VERIFY_IR`, checks one function or the module. Call it after each action.
    pub fn verify(&self, module: Module, part: Option<Function>) -> Result<()> {
        let broken = self.environment.settings.verify_ir && module.is_broken(part);
        ensure!(!broken, "{} left invalid IR; please report it", self.schema.policy);
        Ok(())
    }
}
