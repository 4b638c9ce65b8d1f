//! Learns the bytes that each action or offer saves. The plugin surveys a module: it measures every
//! one against the current model's own choices, and logs the results.

use super::general::Measured;
use super::logged;
use super::workshop::{Learner, Workshop};
use crate::fit::folds::{OfProgram, by_program};
use crate::models::standing::family;
use crate::perceptron::{self, Example, Perceptron, Scaler};
use anyhow::Result;
use auspex_corpus::Module;
use auspex_policy::decider::OFFER_MARGIN;
use auspex_policy::log::Action;
use auspex_policy::random::Random;
use auspex_policy::schema::{Schema, bytes_per_score};
use auspex_policy::tune::{LATE, MARGIN, score_from_bytes, swing_of};
use rayon::prelude::*;
use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

/// Errors beyond this many scores count linearly, so that one odd function cannot steer the fit.
const HUBER: f32 = 3.0;
const EPOCHS: usize = 20;
/// An action is trusted if it gains this many standard errors on projects that are left out in turn.
const LEAST_SURENESS: f32 = 2.0;
const FOLDS: usize = 3;

/// The share of a label's weight that goes to the size of each change.
const SWING_WEIGHT: f32 = 0.3;

/// One function or one offer, with the outputs that were measured for it.
#[derive(Clone)]
pub struct Label {
    family: String,
    /// Its module and its function.
    pub place: (String, String),
    pub inputs: Box<[i16]>,
    /// Each output with its target, and its share of the weight.
    targets: Vec<(usize, f32, f32)>,
    /// Each measured action's output, the bytes that it saves, and the plain rule's answer.
    savings: Vec<(usize, f32, bool)>,
    weight: f32,
    /// The score by which the model must overrule the plain rule.
    margin: f32,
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
        for &(output, target, share) in &self.targets {
            errors[output] = share * self.weight * (scores[output] - target).clamp(-HUBER, HUBER);
        }
        errors
    }
}

impl OfProgram for Label {
    fn program(&self) -> &str {
        &self.family
    }
}

impl Measured for Label {
    fn gains(&self, scores: &[f32]) -> [f32; 2] {
        self.overrulings(scores).fold([0.0; 2], |[gained, most], (_, gain, is_made)| {
            [gained + gain * f32::from(is_made), most + gain.max(0.0)]
        })
    }

    fn fit(
        schema: &'static Schema,
        labels: &[&Self],
        hidden: Range<usize>,
        random: &mut Random,
    ) -> Perceptron {
        let mut model =
            Perceptron::blank(schema, Scaler::of(schema, labels).without(hidden), random);
        model.fit(labels, EPOCHS, random);
        model
    }
}

/// Leaves to the plain rule each action of `tune` on which unseen projects do not bear the model out.
/// Most effects are chaos, and every needless change spoils repeats.
pub fn silence_the_unsure(model: &mut Perceptron, labels: &[Label], random: &mut Random) {
    // For each action, the sum of its gains and of their squares.
    let mut sums = [[0.0; 2]; LATE];
    for (taught, judged) in by_program(&Vec::from_iter(labels), FOLDS, str::to_owned) {
        if taught.is_empty() {
            return;
        }
        let trial = Label::fit(model.schema, &taught, 0..0, random);
        for label in judged {
            let scores = trial.scores(&label.inputs);
            for (action, gain, _) in label.overrulings(&scores).filter(|it| it.2) {
                sums[action] = [sums[action][0] + gain, sums[action][1] + gain * gain];
            }
        }
    }
    let last = model.layers.last_mut().expect("there is a layer");
    for (action, [sum, squares]) in sums.into_iter().enumerate() {
        log::info!("{} gains {sum} ± {:.0} bytes", model.schema.outputs[action], squares.sqrt());
        if sum <= LEAST_SURENESS * squares.sqrt() {
            last.column_mut(action).fill(0.0);
        }
    }
}

impl Label {
    /// For each action: its output, what overruling the plain rule gains, and whether these scores do.
    fn overrulings(&self, scores: &[f32]) -> impl Iterator<Item = (usize, f32, bool)> {
        self.savings.iter().map(move |&(output, saved, rule)| {
            let way = if rule { -1.0 } else { 1.0 };
            (output, way * saved, way * scores[output] > self.margin)
        })
    }

    pub fn with_inputs(&self, inputs: Box<[i16]>) -> Label {
        Label { inputs, ..self.clone() }
    }

    /// `lines` share the features of the first.
    fn of(schema: &Schema, project: &str, module: &str, lines: &[Action]) -> Option<Label> {
        let features = lines[0].features.as_ref()?;
        let unit = bytes_per_score(features);
        let saving =
            |it: &Action| Some((output_for(schema, &it.action)?, it.saved? as f32, it.rule));
        let savings = Vec::from_iter(lines.iter().filter_map(saving));
        let mut targets = Vec::from_iter(savings.iter().map(|it| (it.0, it.1 / unit, 1.0)));
        if !scores_offers(schema) {
            targets
                .extend(savings.iter().map(|it| (swing_of(it.0), it.1.abs() / unit, SWING_WEIGHT)));
        }
        // A search seldom measures the bare function. The old forecast keeps the predictor in place.
        let bytes = lines[0].bytes.or(lines[0].predicted_bytes);
        let output = schema.outputs.iter().position(|&output| output == "bytes");
        let size = output.zip(bytes.map(|bytes| score_from_bytes(bytes, features)));
        targets.extend(size.map(|(output, score)| (output, score, 1.0)));
        (!targets.is_empty()).then(|| Label {
            family: family(project).into(),
            place: (module.into(), lines[0].function.clone()),
            inputs: perceptron::inputs(features),
            targets,
            savings,
            weight: unit,
            margin: margin(schema, unit),
        })
    }
}

/// A label weighs what it can save, but less so in a large project: every project counts alike. Each
/// log comes with the name of its module.
fn project_labels(schema: &Schema, project: &str, logs: &[(&str, Vec<Action>)]) -> Vec<Label> {
    let (mut seen, mut labels) = (HashSet::new(), Vec::new());
    for (module, lines) in logs {
        // The linker keeps one copy of an inline function, however many modules have it.
        let sites = lines.chunk_by(|_, next| next.features.is_none());
        let distinct = sites.filter(|lines| seen.insert((&lines[0].function, &lines[0].features)));
        labels.extend(distinct.filter_map(|lines| Label::of(schema, project, module, lines)));
    }
    let bulk = labels.iter().map(|label| label.weight * label.weight).sum::<f32>().sqrt();
    labels.iter_mut().for_each(|label| label.weight *= 20.0 / bulk.max(20.0));
    labels
}

/// The same for logs whose project and modules are not known.
pub fn unnamed_labels(schema: &Schema, logs: impl IntoIterator<Item = Vec<Action>>) -> Vec<Label> {
    project_labels(schema, "", &Vec::from_iter(logs.into_iter().map(|lines| ("", lines))))
}

/// The score by which a model must overrule the plain rule, where a score is worth `unit` bytes.
pub fn margin(schema: &Schema, unit: f32) -> f32 {
    if scores_offers(schema) { OFFER_MARGIN / unit } else { MARGIN }
}

/// Offers share one score, whatever their actions.
fn scores_offers(schema: &Schema) -> bool {
    schema.outputs.len() == 1
}

/// The place of the score that decides `action`.
pub fn output_for(schema: &Schema, action: &str) -> Option<usize> {
    schema.outputs.iter().position(|&output| scores_offers(schema) || output == action)
}

impl Regression {
    pub fn new(is_blank: bool) -> Regression {
        Regression { labels: Vec::new(), is_blank }
    }

    /// Of a sample of the modules, against the choices of `model`.
    pub fn survey(
        workshop: &Workshop,
        model: &Perceptron,
        compiles: usize,
        random: &mut Random,
    ) -> Result<Vec<Label>> {
        let (lab, schema, setup) = (workshop.lab, model.schema, workshop.setup_of(model));
        let sampled = workshop.sample(compiles / crate::measure::survey_cost(schema), random);
        let sampled: HashSet<&str> = sampled.iter().map(|module| &*module.name).collect();
        let label = |project: &&auspex_corpus::Project| {
            let modules =
                project.modules.par_iter().with_max_len(1).filter(|it| sampled.contains(&*it.name));
            let survey = |module: &Module| {
                // What is learnt for all code must also serve builds with function sections.
                let has_sections = !workshop.is_own_code
                    && crc32fast::hash(module.name.as_bytes()).is_multiple_of(4);
                let flags: &[&str] = if has_sections { &["-ffunction-sections"] } else { &[] };
                lab.survey(module, schema, &setup.clone().flags(flags))
            };
            let logs = modules.map(|it| Ok((&*it.name, survey(it)?.unwrap_or_default())));
            Ok(project_labels(schema, &project.name, &logs.collect::<Result<Vec<_>>>()?))
        };
        let labels = workshop.projects.par_iter().with_max_len(1).map(label);
        Ok(labels.collect::<Result<Vec<_>>>()?.concat())
    }
}

impl Learner<'_> for Regression {
    fn study(&mut self, folder: &Path, schema: &Schema) -> Result<()> {
        let logs = logged::read(folder, schema, |line: &Action| line.saved.is_some())?;
        self.labels.extend(unnamed_labels(schema, logs));
        Ok(())
    }

    fn round(
        &mut self,
        workshop: &Workshop,
        student: &mut Perceptron,
        compiles: usize,
        random: &mut Random,
    ) -> Result<()> {
        let schema = student.schema;
        self.labels.extend(Regression::survey(workshop, student, compiles, random)?);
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
    use auspex_policy::tune::SCHEMA;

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
        let labels = project_labels(&SCHEMA, "", &[("a.c", log.clone()), ("b.c", log)]);
        assert_eq!(labels.len(), 1);
        let targets = Vec::from_iter(labels[0].targets.iter().map(|it| (it.0, it.1)));
        assert_eq!(
            targets,
            [(0, 3.0), (1, -1.0), (swing_of(0), 3.0), (swing_of(1), 1.0), (LATE, 8.0)]
        );
    }
}
