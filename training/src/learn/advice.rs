//! Learns the advice of `regalloc` by evolution strategies. A survey gives each function pairs of
//! opposite advice. The better side of each is a label, the further out the more bytes it saved.

use super::general::Measured;
use super::logged;
use super::workshop::{Learner, Workshop};
use crate::fit::folds::OfProgram;
use crate::measure::survey_cost;
use crate::models::standing::family;
use crate::perceptron::{self, Example, Perceptron, Scaler};
use anyhow::Result;
use auspex_corpus::Module;
use auspex_policy::log::Action;
use auspex_policy::random::Random;
use auspex_policy::regalloc::{Advice, Features, TERMS};
use auspex_policy::schema::Schema;
use rayon::prelude::*;
use std::ops::Range;
use std::path::Path;

/// How far a label lies along its direction, for a saving of the usual size.
const STEP: f32 = 6.0;
/// That saving, in bytes for each root of an instruction, and the most that counts.
const USUAL_SAVING: f32 = 0.7;
const MOST_SAVINGS: f32 = 3.0;
/// In labels of the usual weight, which is that of a function of this many instructions.
const PENALTY: f32 = 4000.0;
const USUAL_INSTRUCTIONS: f32 = 200.0;

type Scores = [f32; TERMS.len()];

pub struct Label {
    family: String,
    inputs: Box<[i16]>,
    /// The advice that the function had, and the way from it to the side that was tried.
    centre: Scores,
    direction: Scores,
    saved: f32,
    root_of_instructions: f32,
}

#[derive(Default)]
pub struct Exploration {
    pub labels: Vec<Label>,
}

impl Label {
    fn all(project: &str, line: &Action) -> Vec<Label> {
        let (Some(features), Some(centre)) = (&line.features, &line.advice) else {
            return Vec::new();
        };
        let centre = Advice::of(centre);
        let label = |(tried, saved): &(_, i32)| Label {
            family: family(project).into(),
            inputs: perceptron::inputs(features),
            centre: centre.scores_from(Advice::plain_rule()),
            direction: Advice::of(tried).scores_from(centre),
            saved: *saved as f32,
            root_of_instructions: (Features::from_slice(features).instructions.max(1) as f32)
                .sqrt(),
        };
        line.tries.iter().map(label).collect()
    }
}

impl Example for Label {
    fn inputs(&self) -> &[i16] {
        &self.inputs
    }

    fn errors(&self, scores: &[f32]) -> Vec<f32> {
        let savings = self.saved / (USUAL_SAVING * self.root_of_instructions);
        let length = STEP * savings.clamp(-MOST_SAVINGS, MOST_SAVINGS);
        let targets =
            self.centre.iter().zip(self.direction).map(|(centre, way)| centre + length * way);
        scores.iter().zip(targets).map(|(score, target)| score - target).collect()
    }
}

impl OfProgram for Label {
    fn program(&self) -> &str {
        &self.family
    }
}

impl Measured for Label {
    /// By which side of the pair the scores are on. Only pairs around the plain rule tell.
    fn gains(&self, scores: &[f32]) -> [f32; 2] {
        let side: f32 = scores.iter().zip(self.direction).map(|(score, way)| score * way).sum();
        let is_around_rule = self.centre.iter().all(|&score| score == 0.0);
        [self.saved * side.signum(), self.saved.abs()].map(|it| it * f32::from(is_around_rule))
    }

    fn fit(
        schema: &'static Schema,
        labels: &[&Self],
        hidden: Range<usize>,
        _: &mut Random,
    ) -> Perceptron {
        let weighted =
            labels.iter().map(|&it| (it, it.root_of_instructions / USUAL_INSTRUCTIONS.sqrt()));
        let scaler = Scaler::of(schema, labels).without(hidden);
        Perceptron::by_ridge(schema, scaler, &Vec::from_iter(weighted), PENALTY)
    }
}

impl Learner<'_> for Exploration {
    fn study(&mut self, folder: &Path, schema: &Schema) -> Result<()> {
        let logs = logged::read(folder, schema, |line: &Action| !line.tries.is_empty())?;
        self.labels.extend(logs.iter().flatten().flat_map(|line| Label::all("", line)));
        Ok(())
    }

    fn round(
        &mut self,
        workshop: &Workshop,
        student: &mut Perceptron,
        compiles: usize,
        random: &mut Random,
    ) -> Result<()> {
        let (schema, setup) = (student.schema, workshop.setup_of(student));
        let modules = workshop.sample(compiles / survey_cost(schema), random);
        let seeds = Vec::from_iter(modules.iter().map(|_| random.next_u64()));
        let survey = |(&module, seed): (&&Module, u64)| {
            // Under `small`, each instruction also costs what its heat is worth.
            let goal = if seed % 3 == 0 { "small" } else { "smallest" };
            let setup = setup.clone().setting("AUSPEX_SEED", seed).setting("AUSPEX_GOAL", goal);
            let lines = workshop.lab.survey(module, schema, &setup)?.unwrap_or_default();
            let project = &workshop.project_of(module).name;
            Ok(Vec::from_iter(lines.iter().flat_map(|line| Label::all(project, line))))
        };
        let labels: Vec<_> =
            modules.par_iter().zip(seeds).with_max_len(1).map(survey).collect::<Result<_>>()?;
        self.labels.extend(labels.into_iter().flatten());
        if !self.labels.is_empty() {
            *student = Label::fit(schema, &Vec::from_iter(&self.labels), 0..0, random);
        }
        Ok(())
    }
}
