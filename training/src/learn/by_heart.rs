//! Teaches a model to repeat the actions and offers that searches of the user's own code ended on.
//! Each score moves no further than that takes, so the model still suits the code that changes.

use super::regression::{margin, output_for};
use crate::perceptron::{self, Example, Perceptron};
use auspex_policy::log::Action;
use auspex_policy::random::Random;
use auspex_policy::schema::{Schema, bytes_per_score};

/// A score this far on the right side survives the rounding of the weights.
const CLEARANCE: f32 = 0.25;
/// How hard a score is pushed to its side, and how hard it is held where it was.
const PUSH: f32 = 8.0;
const HOLD: f32 = 0.05;
const REPEATS: usize = 3;

struct Decided {
    inputs: Box<[i16]>,
    /// Those of the model that it starts from.
    scores: Vec<f32>,
    /// Each output with the score that it must pass, and 1 or -1 for the way.
    bounds: Vec<(usize, f32, f32)>,
    weight: f32,
}

impl Example for Decided {
    fn inputs(&self) -> &[i16] {
        &self.inputs
    }

    fn errors(&self, scores: &[f32]) -> Vec<f32> {
        let held = |(score, old): (&f32, &f32)| HOLD * (score - old).clamp(-3.0, 3.0);
        let mut errors = Vec::from_iter(scores.iter().zip(&self.scores).map(held));
        for &(output, bound, way) in &self.bounds {
            errors[output] -= way * PUSH * (way * (bound - scores[output])).clamp(0.0, 0.5);
        }
        errors.into_iter().map(|error| self.weight * error).collect()
    }
}

/// `lines` share the features of the first.
fn decided(schema: &Schema, student: &Perceptron, lines: &[Action]) -> Option<Decided> {
    let features = lines[0].features.as_ref()?;
    let (inputs, unit) = (perceptron::inputs(features), bytes_per_score(features));
    let margin = margin(schema, unit);
    let bound = |line: &Action| {
        let output = output_for(schema, &line.action)?;
        let way = if line.decision { 1.0 } else { -1.0 };
        Some((output, if line.rule { -margin } else { margin } + way * CLEARANCE, way))
    };
    let bounds = lines.iter().filter_map(bound).collect();
    Some(Decided { scores: student.scores(&inputs), inputs, bounds, weight: unit })
}

pub fn teach<'a>(
    student: &mut Perceptron,
    logs: impl Iterator<Item = &'a Vec<Action>>,
    random: &mut Random,
) {
    let sites = logs.flat_map(|lines| lines.chunk_by(|_, next| next.features.is_none()));
    let examples =
        Vec::from_iter(sites.filter_map(|lines| decided(student.schema, student, lines)));
    for _ in (0..REPEATS).filter(|_| !examples.is_empty()) {
        student.memorise(&examples, random);
    }
}
