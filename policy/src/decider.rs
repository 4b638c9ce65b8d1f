//! Who chooses among legal actions: given decisions first, then the model or the stock heuristic.

use crate::model::{Model, Session};
use crate::random::Random;
use crate::replay::{Replay, SiteName};
use crate::settings::Settings;
use anyhow::Result;

/// Gives the model on first need, so that a module without sites never loads one.
pub type ModelSource = Box<dyn Fn() -> Result<std::sync::Arc<Model>>>;

pub struct Decider {
    /// `None` follows the stock heuristic.
    model: Option<ModelSource>,
    session: Option<Session>,
    exploration: Option<(f32, Random)>,
    replay: Option<Replay>,
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub decision: bool,
    pub by: &'static str,
    pub score: Option<f32>,
}

pub fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-log_odds))
}

impl Decider {
    pub fn new(settings: &Settings, model: ModelSource, replay: Option<Replay>) -> Decider {
        Decider {
            model: (!settings.follow_stock).then_some(model),
            session: None,
            exploration: settings
                .explore
                .map(|temperature| (temperature, Random::new(settings.seed))),
            replay,
        }
    }

    pub fn decide(&mut self, site: SiteName, features: &[i32], stock: bool) -> Result<Choice> {
        let score = self.score(features)?;
        let log_odds = score.unwrap_or(if stock { 1.0 } else { -1.0 });
        let given = self.replay.as_ref().and_then(|replay| replay.decision(site));
        let (decision, by) = match (given, &mut self.exploration) {
            (Some(decision), _) => (decision, "replay"),
            (None, Some((temperature, random))) => {
                (random.uniform() < sigmoid(log_odds / *temperature), "explore")
            }
            (None, None) => (log_odds > 0.0, if score.is_some() { "model" } else { "stock" }),
        };
        Ok(Choice { decision, by, score })
    }

    fn score(&mut self, features: &[i32]) -> Result<Option<f32>> {
        if let (Some(model), None) = (&self.model, &self.session) {
            self.session = Some(model()?.session()?);
        }
        self.session.as_mut().map(|session| session.score(features)).transpose()
    }
}
