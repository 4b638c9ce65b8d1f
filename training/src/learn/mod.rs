//! Trains the policies for size: rounds of a learner, each judged by linked size. The best model
//! is kept.

mod advice;
mod alone;
mod autotuner;
mod by_heart;
mod evolution;
mod general;
mod history;
mod imitation;
mod judge;
mod logged;
mod policy_gradient;
mod regression;
mod search;
mod specialist;
mod together;
mod views;
mod wholes;
mod workshop;

pub use alone::Method;

use crate::measure::Lab;
use crate::models::{Model, Start};
use crate::perceptron::{Perceptron, Scaler};
use anyhow::{Result, anyhow};
use auspex_corpus::Corpus;
use auspex_policy::Policy;
use auspex_policy::network::Network;
use auspex_policy::random::Random;
use history::History;
use std::path::PathBuf;
use std::sync::Arc;
use workshop::Workshop;

const MAX_ROUNDS: usize = 10;

pub struct Assignment {
    /// Several are trained together, from compiles at the effort `search`.
    pub students: Vec<Student>,
    /// The most compiles to spend, judging included.
    pub budget: usize,
    pub seed: u64,
    /// How one policy of calls is learnt.
    pub method: Option<Method>,
    /// More for one policy to learn from.
    pub logs: Option<PathBuf>,
    /// The most modules to judge on.
    pub judged: Option<usize>,
    /// Whether the card says what each group of features is worth.
    pub ablates: bool,
}

pub struct Student {
    policy: &'static Policy,
    /// The model that it starts from, unless that is to be new.
    start: Option<(Arc<[u8]>, Network)>,
    /// The user asked for new weights.
    is_from_stock: bool,
}

impl Student {
    pub fn new(policy: &'static Policy, start: &Start) -> Result<Student> {
        let is_from_stock = matches!(start, Start::Stock);
        let start = start.read(policy, |bytes| Network::from_onnx(bytes, policy.schema))?;
        Ok(Student {
            policy,
            start: start.map(|(bytes, network)| (bytes.into(), network)),
            is_from_stock,
        })
    }

    /// For a policy that ships without a model, one that follows the plain rule.
    fn untrained_model(&self) -> Option<Arc<[u8]>> {
        self.starting_model().or_else(|| (!self.is_from_stock).then(|| self.blank().to_onnx()))
    }

    fn blank(&self) -> Perceptron {
        let schema = self.policy.schema;
        Perceptron::blank(schema, Scaler::typical(schema), &mut Random::new(0))
    }

    fn starting_model(&self) -> Option<Arc<[u8]>> {
        self.start.as_ref().map(|(model, _)| model.clone())
    }
}

/// A model for each of the students.
pub fn train(lab: &Lab, corpus: &Corpus, assignment: &Assignment) -> Result<Vec<Model>> {
    let students = &assignment.students;
    let sampled = assignment.judged.map(|most| workshop::with_fewer_judged(corpus, most));
    let workshop = Workshop::new(lab, sampled.as_ref().unwrap_or(corpus), students)?;
    let is_general =
        !workshop.is_own_code && assignment.method.is_none() && assignment.logs.is_none();
    let (models, history) = match (obstacle(assignment, &workshop), &students[..]) {
        (Some(reason), _) => {
            let starts: Option<Vec<_>> = students.iter().map(Student::untrained_model).collect();
            let starts = starts.ok_or_else(|| anyhow!(reason.clone()))?;
            eprintln!("warning: {reason}");
            (starts, History::default())
        }
        (None, [student]) if is_general => general::train(&workshop, student, assignment)?,
        (None, [student]) => alone::train(&workshop, student, assignment)?,
        (None, _) => together::train(&workshop, assignment)?,
    };
    let with_card = |(student, model): (&Student, Arc<[u8]>)| Model {
        schema: student.policy.schema,
        bytes: model.to_vec(),
        card: Some(history.card(&workshop, student)),
    };
    Ok(students.iter().zip(models).map(with_card).collect())
}

/// Why nothing can be trained, if that is so.
fn obstacle(assignment: &Assignment, workshop: &Workshop) -> Option<String> {
    let least = match assignment.students.len() {
        // Judging stock, the start and one result, and a little work in between.
        1 => 4 * workshop.judging() + 8,
        students => together::least_budget(students, workshop.judging()),
    };
    if assignment.budget < least {
        return Some(format!(
            "training on this corpus takes a budget of at least {least} compiles"
        ));
    }
    (!workshop.asks_for_size())
        .then(|| "found nothing to learn from: the corpus must be compiled with -Oz or -Os".into())
}
