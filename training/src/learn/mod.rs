//! Trains the policies for size: rounds of a learner, each judged by linked size. The best model
//! is kept.

mod alone;
mod autotuner;
mod evolution;
mod history;
mod imitation;
mod judge;
mod logged;
mod policy_gradient;
mod regression;
mod search;
mod specialist;
mod together;
mod workshop;

pub use alone::Method;

use crate::measure::Lab;
use crate::models::{Model, Start};
use anyhow::{Result, anyhow};
use auspex_corpus::Corpus;
use auspex_policy::Policy;
use auspex_policy::network::Network;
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
}

pub struct Student {
    policy: &'static Policy,
    /// The model that it starts from, unless that is to be new.
    start: Option<(Arc<[u8]>, Network)>,
}

impl Student {
    pub fn new(policy: &'static Policy, start: &Start) -> Result<Student> {
        let start = start.read(policy, |bytes| Network::from_onnx(bytes, policy.schema))?;
        Ok(Student { policy, start: start.map(|(bytes, network)| (bytes.into(), network)) })
    }

    fn starting_model(&self) -> Option<Arc<[u8]>> {
        self.start.as_ref().map(|(model, _)| model.clone())
    }
}

/// A model for each of the students.
pub fn train(lab: &Lab, corpus: &Corpus, assignment: &Assignment) -> Result<Vec<Model>> {
    let (workshop, students) = (Workshop::new(lab, corpus)?, &assignment.students);
    let (models, history) = match (obstacle(assignment, &workshop), &students[..]) {
        (Some(reason), _) => {
            let starts: Option<Vec<_>> = students.iter().map(Student::starting_model).collect();
            let starts = starts.ok_or_else(|| anyhow!(reason.clone()))?;
            eprintln!("warning: {reason}");
            (starts, History::default())
        }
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
