//! Rounds for one policy, by the learner that its row in the registry calls for.

use super::advice::Exploration;
use super::history::History;
use super::judge::Judge;
use super::regression::Regression;
use super::specialist::Specialist;
use super::workshop::{Learner, Workshop, module_count};
use super::{Assignment, MAX_ROUNDS, Student, evolution, imitation, policy_gradient, search};
use crate::measure::survey_cost;
use crate::perceptron::{Perceptron, Scaler};
use anyhow::Result;
use auspex_policy::Trainer;
use auspex_policy::random::Random;
use std::sync::Arc;

/// A round gets at least this many times the compiles that judging it takes.
const WORK_PER_JUDGING: usize = 6;

/// A way to learn a policy of calls.
#[derive(Clone, Copy)]
pub enum Method {
    Specialist,
    Search,
    PolicyGradient,
    Evolution,
    Imitation,
}

impl Method {
    fn learner<'a>(self) -> Box<dyn Learner<'a> + 'a> {
        match self {
            Method::Specialist => Box::<Specialist>::default(),
            Method::Search => Box::<search::Search>::default(),
            Method::PolicyGradient => Box::<policy_gradient::PolicyGradient>::default(),
            Method::Evolution => Box::<evolution::Evolution>::default(),
            Method::Imitation => Box::<imitation::Imitation>::default(),
        }
    }
}

pub fn train(
    workshop: &Workshop,
    Student { policy, start, .. }: &Student,
    Assignment { budget, seed, method, logs, .. }: &Assignment,
) -> Result<(Vec<Arc<[u8]>>, History)> {
    let (lab, judging, schema) = (workshop.lab, workshop.judging(), policy.schema);
    let (random, (start, network)) = (Random::new(*seed), start.clone().unzip());
    let is_of_calls = policy.trainer == Trainer::Calls;
    let (survey, mut learner, per_round): (_, Box<dyn Learner>, _) = if is_of_calls {
        let survey = imitation::survey(workshop, budget / 32 + 1, &mut random.stream(0))?;
        let usual = if workshop.is_own_code { Method::Specialist } else { Method::Search };
        (survey, method.unwrap_or(usual).learner(), judging * WORK_PER_JUDGING)
    } else {
        let per_round = module_count(&workshop.projects) * survey_cost(schema) + judging;
        let learner: Box<dyn Learner> = match policy.trainer {
            Trainer::Exponents => Box::<Exploration>::default(),
            _ => Box::new(Regression::new(start.is_none())),
        };
        (Vec::new(), learner, per_round)
    };
    let scaler = Scaler::of(schema, &survey);
    let mut student = match network {
        Some(network) => Perceptron::from_network(schema, scaler, network),
        None if is_of_calls => {
            imitation::warm_start(schema, scaler, &survey, &mut random.stream(1))
        }
        None => Perceptron::blank(schema, scaler, &mut random.stream(1)),
    };
    if let Some(folder) = logs {
        learner.study(folder, schema)?;
    }

    let (judge, mut history) = (Judge::new(lab, &workshop.judged)?, History::default());
    let mut best = start.unwrap_or_else(|| student.to_onnx());
    let rounds = (budget / per_round).clamp(1, MAX_ROUNDS);
    // Where no move helps by itself, one may still help by what it lets `merge` do.
    let has_reserve = is_of_calls && method.is_none() && workshop.is_own_code;
    let mut reserve = has_reserve.then(Specialist::with_merging);
    for number in 0..=rounds {
        let mut model = best.clone();
        if number > 0 {
            let before = lab.spent();
            let share = ((budget - before) / (rounds + 1 - number)).saturating_sub(judging);
            let random = &mut random.stream(1 + number as u64);
            learner.round(workshop, &mut student, share, random)?;
            // The first round may learn from logs alone; a later one has nothing left to try.
            if number > 1 && lab.spent() == before {
                let Some(next) = reserve.take() else { break };
                learner = Box::new(next);
                learner.round(workshop, &mut student, share, random)?;
            }
            model = student.to_onnx();
        }
        let round = judge.round(lab, &workshop.setup().model(schema, model.clone()))?;
        lab.progress.suspend(|| eprintln!("round {number} of {rounds}: {round}"));
        if history.add(format!("round {number}"), round) {
            best = model;
            reserve = reserve.filter(|_| number == 0);
        }
    }
    Ok((vec![best], history))
}
