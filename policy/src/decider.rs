//! Who chooses among legal actions. Every policy asks here, and the first answer stands:
//! a search's plan, a replay, exploration, the model, the plain rule.

use crate::load::Trained;
use crate::model::{Model, Scorer};
use crate::models::Models;
use crate::policies::Policy;
use crate::random::Random;
use crate::regalloc::Advice;
use crate::replay::{Replay, Site};
use crate::settings::{Settings, Trusted};
use anyhow::Result;
use std::sync::Arc;

/// The bytes by which a model must overrule the plain rule on an offer.
pub const OFFER_MARGIN: f32 = 0.25;

pub struct Decider {
    policy: &'static Policy,
    /// `None` follows the plain rule.
    models: Option<Arc<Models>>,
    scorer: Option<Scorer>,
    exploration: Option<(f32, Random)>,
    pub replay: Replay,
    pub plan: Replay,
}

/// What a model expects an action to gain.
#[derive(Clone, Copy)]
pub struct Forecast {
    pub gain: f32,
    /// It overrules the plain rule only by more than this.
    pub margin: f32,
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub decision: bool,
    /// As logs and remarks name it.
    pub by: &'static str,
    pub score: Option<f32>,
}

pub fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-log_odds))
}

/// Whether a choice `by` this was handed to the decider.
pub fn is_given(by: &str) -> bool {
    matches!(by, "search" | "replay")
}

impl Decider {
    pub fn new(policy: &'static Policy, settings: &Settings, models: Arc<Models>) -> Decider {
        let asks = match settings.trusted {
            Trusted::AllModels => true,
            Trusted::GivenModels => models.is_given(policy),
            Trusted::NoModel => false,
        };
        Decider {
            policy,
            models: asks.then_some(models),
            scorer: None,
            exploration: settings
                .explore
                .map(|temperature| (temperature, Random::new(settings.seed))),
            replay: Replay::default(),
            plan: Replay::default(),
        }
    }

    /// For a policy without a plain rule, which `AUSPEX_DECIDER=stock` leaves to its model.
    pub fn without_rule(policy: &'static Policy, models: Arc<Models>) -> Decider {
        Decider::new(policy, &Settings::default(), models)
    }

    /// The model's answer, or `None` where the plain rule decides. A module that has no question
    /// never loads the model.
    pub fn ask<M: Trained, T>(&self, question: impl FnOnce(&M) -> Result<T>) -> Result<Option<T>> {
        let Some(models) = &self.models else { return Ok(None) };
        models.of::<M>(self.policy)?.map(question).transpose()
    }

    /// Like [`Decider::ask`], for the many small questions of a size policy.
    pub fn score<T>(
        &mut self,
        question: impl FnOnce(&mut Scorer) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.scorer.is_none() {
            self.scorer = self.ask(Model::scorer)?;
        }
        self.scorer.as_mut().map(question).transpose()
    }

    /// With who gave it.
    pub fn given_advice(&self, function: &str) -> Option<(Advice, &'static str)> {
        let planned = self.plan.advice(function).map(|advice| (advice, "search"));
        planned.or_else(|| Some((self.replay.advice(function)?, "replay")))
    }

    /// Whether to act at `site`, where the plain rule says `rule`.
    pub fn decide(&mut self, site: Site, rule: bool, forecast: Option<Forecast>) -> Choice {
        let is_call = matches!(site, Site::Call { .. });
        let score = forecast.map(|forecast| forecast.gain);
        let (decision, by) = if let Some(decision) = self.plan.decision(site) {
            (decision, "search")
        } else if let Some(decision) = self.replay.decision(site) {
            (decision, "replay")
        } else if let Some((temperature, random)) = self.exploration.as_mut().filter(|_| is_call) {
            // Only a call's score is the log of its odds.
            let log_odds = score.unwrap_or(if rule { 1.0 } else { -1.0 });
            (random.uniform() < sigmoid(log_odds / *temperature), "explore")
        } else if let Some(Forecast { gain, margin }) = forecast {
            (gain > if rule { -margin } else { margin }, "model")
        } else {
            (rule, if is_call { "stock" } else { "rule" })
        };
        Choice { decision, by, score }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SITE: Site = Site::Action { function: "f", action: "outline" };

    fn decider() -> Decider {
        let models = Arc::new(Models::open(None).unwrap());
        Decider::new(Policy::named("merge").unwrap(), &Settings::default(), models)
    }

    #[test]
    fn a_plan_goes_before_a_replay_and_that_before_the_model() {
        let line = |decision| format!(r#"{{"action":"outline","decision":{decision}}}"#);
        let (mut decider, forecast) = (decider(), Some(Forecast { gain: 9.0, margin: 1.0 }));
        let outcome = |choice: Choice| (choice.decision, choice.by);
        assert_eq!(outcome(decider.decide(SITE, false, None)), (false, "rule"));
        assert_eq!(outcome(decider.decide(SITE, false, forecast)), (true, "model"));
        decider.replay = Replay::parse(&line(false)).unwrap();
        assert_eq!(outcome(decider.decide(SITE, false, forecast)), (false, "replay"));
        decider.plan = Replay::parse(&line(true)).unwrap();
        assert_eq!(outcome(decider.decide(SITE, false, forecast)), (true, "search"));
    }

    #[test]
    fn within_its_margin_the_model_follows_the_rule() {
        for (rule, gain) in [(true, -0.5), (false, 0.5)] {
            let choice = decider().decide(SITE, rule, Some(Forecast { gain, margin: 1.0 }));
            assert_eq!(choice.decision, rule);
        }
    }
}
