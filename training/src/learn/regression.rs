//! Learns the bytes that each action or offer saves. The plugin surveys a module: it measures every
//! one against the current model's own choices, and logs the results.

use super::logged;
use super::workshop::{Learner, Workshop, setup_of};
use crate::perceptron::{self, Example, Perceptron, Scaler};
use anyhow::Result;
use auspex_corpus::Module;
use auspex_policy::log::Action;
use auspex_policy::random::Random;
use auspex_policy::schema::{Schema, bytes_per_score};
use auspex_policy::tune::score_from_bytes;
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::Path;

/// Errors beyond this many scores count linearly, so that one odd function cannot steer the fit.
const HUBER: f32 = 3.0;
const EPOCHS: usize = 40;

/// One function or one offer, with the outputs that were measured for it.
pub struct Label {
    inputs: Box<[i16]>,
    targets: Vec<(usize, f32)>,
    weight: f32,
}

pub struct Regression {
    labels: Vec<Label>,
    /// The student has learnt nothing yet, so its weights are drawn once the inputs are known.
    is_blank: bool,
}

impl Example for Label {
    fn inputs(&self) -> &[i16] {
        &self.inputs
    }

    fn errors(&self, scores: &[f32]) -> Vec<f32> {
        let mut errors = vec![0.0; scores.len()];
        for &(output, target) in &self.targets {
            errors[output] = self.weight * (scores[output] - target).clamp(-HUBER, HUBER);
        }
        errors
    }
}

impl Label {
    /// `lines` share the features of the first.
    fn of(schema: &Schema, lines: &[Action]) -> Option<Label> {
        let features = lines[0].features.as_ref()?;
        let unit = bytes_per_score(features);
        let output = |name: &str| schema.outputs.iter().position(|&output| output == name);
        // Offers share one score, whatever their actions.
        let shared = (schema.outputs.len() == 1).then_some(0);
        let saved =
            |line: &Action| Some((shared.or(output(&line.action))?, line.saved? as f32 / unit));
        // A search seldom measures the bare function. The old forecast keeps the predictor in place.
        let bytes = lines[0].bytes.or(lines[0].predicted_bytes);
        let size = output("bytes").zip(bytes.map(|bytes| score_from_bytes(bytes, features)));
        let targets: Vec<_> = lines.iter().filter_map(saved).chain(size).collect();
        (!targets.is_empty()).then(|| Label {
            inputs: perceptron::inputs(features),
            targets,
            weight: unit,
        })
    }
}

/// A label weighs what it can save, but less so in a large project: every project counts alike.
pub fn project_labels(schema: &Schema, logs: &[Vec<Action>]) -> Vec<Label> {
    let mut seen = HashSet::new();
    let sites = logs.iter().flat_map(|lines| lines.chunk_by(|_, next| next.features.is_none()));
    // The linker keeps one copy of an inline function, however many modules have it.
    let distinct = sites.filter(|lines| seen.insert((&lines[0].function, &lines[0].features)));
    let mut labels: Vec<Label> = distinct.filter_map(|lines| Label::of(schema, lines)).collect();
    let bulk = labels.iter().map(|label| label.weight * label.weight).sum::<f32>().sqrt();
    labels.iter_mut().for_each(|label| label.weight *= 20.0 / bulk.max(20.0));
    labels
}

impl Regression {
    pub fn new(is_blank: bool) -> Regression {
        Regression { labels: Vec::new(), is_blank }
    }
}

impl Learner<'_> for Regression {
    fn study(&mut self, folder: &Path, schema: &Schema) -> Result<()> {
        let logs = logged::read(folder, schema, |line: &Action| line.saved.is_some())?;
        self.labels.extend(project_labels(schema, &logs));
        Ok(())
    }

    fn round(
        &mut self,
        workshop: &Workshop,
        student: &mut Perceptron,
        compiles: usize,
        random: &mut Random,
    ) -> Result<()> {
        let (lab, schema, setup) = (workshop.lab, student.schema, setup_of(student));
        let sampled = workshop.sample(compiles / crate::measure::survey_cost(schema), random);
        let sampled: HashSet<&str> = sampled.iter().map(|module| &*module.name).collect();
        let survey = |module: &Module| Ok(lab.survey(module, schema, &setup)?.unwrap_or_default());
        let label = |project: &&auspex_corpus::Project| {
            let modules =
                project.modules.par_iter().filter(|module| sampled.contains(&*module.name));
            Ok(project_labels(schema, &modules.map(survey).collect::<Result<Vec<_>>>()?))
        };
        let labels: Vec<Vec<Label>> =
            workshop.projects.par_iter().map(label).collect::<Result<_>>()?;
        self.labels.extend(labels.into_iter().flatten());
        if self.labels.is_empty() {
            return Ok(());
        }
        let scaler = Scaler::of(schema, &self.labels);
        *student = match std::mem::take(&mut self.is_blank) {
            true => Perceptron::blank(schema, scaler, random),
            false => Perceptron::from_network(schema, scaler, student.to_network()),
        };
        match workshop.is_own_code {
            true => student.memorise(&self.labels, random),
            false => student.fit(&self.labels, EPOCHS, random),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use auspex_policy::tune::{LATE, SCHEMA};

    fn line(function: &str, action: &str, saved: Option<i32>, first: bool) -> Action {
        Action {
            function: function.into(),
            action: action.into(),
            saved,
            features: first.then(|| vec![48; SCHEMA.names.len()]),
            bytes: first.then_some(96),
            ..Action::default()
        }
    }

    #[test]
    fn a_function_is_labelled_once_with_what_was_measured() {
        let log = vec![
            line("f", "frame-pointer", Some(6), true),
            line("f", "sink", None, false),
            line("f", "no-jump-tables", Some(-2), false),
        ];
        let labels = project_labels(&SCHEMA, &[log.clone(), log]);
        assert_eq!(labels.len(), 1);
        assert_eq!(labels[0].targets, [(0, 3.0), (1, -1.0), (LATE, 8.0)]);
    }
}
