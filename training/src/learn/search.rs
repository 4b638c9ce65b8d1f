//! Imitation of a measured search. It flips single decisions of the current model, lets the model
//! take all the later ones, and measures the bytes. Then it fits the model to the better action,
//! weighted by how much better it was. One compile labels many decisions.

use super::general::Measured;
use super::logged;
use super::workshop::{Learner, Workshop};
use crate::fit::folds::OfProgram;
use crate::measure::{Measurement, Setup};
use crate::models::standing::family;
use crate::perceptron::{Example, Perceptron, Sample, Scaler};
use anyhow::Result;
use auspex_corpus::Module;
use auspex_policy::decider::sigmoid;
use auspex_policy::log::Decision;
use auspex_policy::random::Random;
use auspex_policy::replay::Given;
use auspex_policy::schema::Schema;
use auspex_policy::search::attribution::{self, Sharing};
use auspex_policy::search::flips;
use rayon::prelude::*;
use std::ops::Range;
use std::path::Path;

/// Below this, it is better to leave projects for later rounds than to compile all of them.
const MIN_TRIALS_PER_MODULE: usize = 5;
/// A label is worth its bytes, up to this many.
const MAX_WEIGHT: f32 = 60.0;
/// What it is worth to leave alone a decision that made no difference, or was not measured.
const INERTIA: f32 = 0.5;
/// A label assumed that an older model took the later decisions, so it fades each round.
const FADE: f32 = 0.8;
const EPOCHS: usize = 10;

const FINAL_EPOCHS: usize = 24;

pub struct Call {
    family: String,
    sample: Sample,
    /// The bytes that inlining saves, and whether stock does.
    saved: f32,
    stock: bool,
}

impl Call {
    fn of(project: &str, site: &Decision, saved: f32) -> Option<Call> {
        Some(Call {
            family: family(project).into(),
            sample: measured(site, saved)?,
            saved,
            stock: site.stock,
        })
    }
}

impl Example for Call {
    fn inputs(&self) -> &[i16] {
        &self.sample.inputs
    }

    fn errors(&self, scores: &[f32]) -> Vec<f32> {
        self.sample.errors(scores)
    }
}

impl OfProgram for Call {
    fn program(&self) -> &str {
        &self.family
    }
}

impl Measured for Call {
    fn gains(&self, scores: &[f32]) -> [f32; 2] {
        let gain = self.saved.clamp(-MAX_WEIGHT, MAX_WEIGHT) * if self.stock { -1.0 } else { 1.0 };
        [gain * f32::from((scores[0] > 0.0) != self.stock), gain.max(0.0)]
    }

    fn fit(
        schema: &'static Schema,
        labels: &[&Self],
        hidden: Range<usize>,
        random: &mut Random,
    ) -> Perceptron {
        let mut model =
            Perceptron::random(schema, Scaler::of(schema, labels).without(hidden), random);
        model.fit(labels, FINAL_EPOCHS, random);
        model
    }
}

#[derive(Default)]
pub struct Search {
    labels: Vec<Call>,
    /// A sample of the calls that no flip measured.
    unmeasured: Vec<Call>,
    /// Projects not yet visited in this pass over the corpus.
    queue: Vec<usize>,
}

impl Learner<'_> for Search {
    fn study(&mut self, folder: &Path, schema: &Schema) -> Result<()> {
        let logs = logged::read(folder, schema, |site: &Decision| site.saved.is_some())?;
        self.labels.extend(
            logs.iter().flatten().filter_map(|site| Call::of("", site, site.saved? as f32)),
        );
        Ok(())
    }

    fn round(
        &mut self,
        workshop: &Workshop,
        student: &mut Perceptron,
        compiles: usize,
        random: &mut Random,
    ) -> Result<()> {
        let (lab, setup) = (workshop.lab, workshop.setup_of(student).logged());
        let projects = self.next_projects(workshop, compiles / (1 + MIN_TRIALS_PER_MODULE), random);
        let measure = |module| Ok((module, lab.measure(module, &setup)?.unwrap_or_default()));
        let measure_all = |modules: Vec<_>| modules.into_par_iter().map(measure).collect();
        let bases: Vec<Vec<(&Module, Measurement)>> =
            projects.into_par_iter().map(measure_all).collect::<Result<_>>()?;

        let all = || bases.iter().flatten().map(|(_, base)| base);
        let sites: Vec<usize> = all()
            .map(|base| base.decisions.iter().filter(|site| site.score.is_some()).count())
            .collect();
        let trials = trials_per_module(&sites, compiles - sites.len());
        let sharing: Vec<Sharing> =
            bases.iter().map(|project| Sharing::of(project.iter().map(|(_, base)| base))).collect();
        let mut jobs = Vec::new();
        for (project, sharing) in bases.iter().zip(&sharing) {
            for (module, base) in project {
                jobs.extend(
                    flips::plan(base, trials, random)
                        .into_iter()
                        .map(|flips| (*module, base, flips, sharing)),
                );
            }
        }
        let label = |(module, base, flips, sharing): (_, _, Vec<usize>, _)| {
            label(workshop, module, &setup, base, &flips, sharing)
        };
        let labels: Vec<Vec<Call>> =
            jobs.into_par_iter().with_max_len(1).map(label).collect::<Result<_>>()?;

        self.labels.iter_mut().for_each(|label| label.sample.weight *= FADE);
        let added = labels.iter().map(Vec::len).sum::<usize>();
        self.labels.extend(labels.into_iter().flatten());
        let mut sites = Vec::new();
        for (module, base) in bases.iter().flatten() {
            let project = &workshop.project_of(module).name;
            sites.extend(base.decisions.iter().map(|site| (project, site)));
        }
        random.shuffle(&mut sites);
        let sites = sites.into_iter().filter_map(|(project, site)| Call::of(project, site, 0.0));
        let now = Vec::from_iter(sites.take(self.labels.len() / 4));
        student.fit(&Vec::from_iter(self.labels.iter().chain(&now)), EPOCHS, random);
        self.unmeasured.extend(now.into_iter().take(added / 4));
        Ok(())
    }
}

impl Search {
    /// Calls where nothing was found to be at stake follow the `latest` model.
    pub fn into_labels(mut self, latest: &Perceptron) -> Vec<Call> {
        self.labels.append(&mut self.unmeasured);
        for Call { sample, .. } in self.labels.iter_mut().filter(|it| it.saved.abs() < INERTIA) {
            sample.target = sigmoid(latest.scores(&sample.inputs)[0]);
        }
        self.labels
    }

    /// Whole projects, since sharing is judged within one, up to `limit` modules in all.
    fn next_projects<'a>(
        &mut self,
        workshop: &Workshop<'a>,
        limit: usize,
        random: &mut Random,
    ) -> Vec<Vec<&'a Module>> {
        let (mut projects, mut chosen, mut room) = (Vec::new(), Vec::new(), limit);
        while chosen.len() < workshop.projects.len() {
            if self.queue.is_empty() {
                self.queue =
                    (0..workshop.projects.len()).filter(|index| !chosen.contains(index)).collect();
                random.shuffle(&mut self.queue);
            }
            let index = self.queue[self.queue.len() - 1];
            let mut modules: Vec<&Module> = workshop.usable(workshop.projects[index]).collect();
            if modules.len() > room && !projects.is_empty() {
                break;
            }
            random.shuffle(&mut modules);
            modules.truncate(room);
            room -= modules.len();
            projects.push(modules);
            chosen.extend(self.queue.pop());
        }
        projects
    }
}

/// The most trials that each module can have, given that none needs more than it has sites.
fn trials_per_module(sites: &[usize], compiles: usize) -> usize {
    let cost = |trials: usize| sites.iter().map(|&sites| sites.min(trials)).sum::<usize>();
    (1..=sites.iter().copied().max().unwrap_or(0))
        .take_while(|&trials| cost(trials) <= compiles)
        .last()
        .unwrap_or(0)
}

/// The labels in the logs of a project's searches, with some of the calls that they left alone.
pub fn logged_labels(sites: &[Decision], random: &mut Random) -> Vec<Sample> {
    let mut labels =
        Vec::from_iter(sites.iter().filter_map(|site| measured(site, site.saved? as f32)));
    let mut others = Vec::from_iter(sites.iter().filter(|site| site.saved.is_none()));
    random.shuffle(&mut others);
    let count = labels.len();
    labels.extend(others.into_iter().filter_map(unchanged).take(count));
    labels
}

fn unchanged(site: &Decision) -> Option<Sample> {
    Some(Sample::new(site.features.as_ref()?, sigmoid(site.score?), INERTIA))
}

/// `saved` is the bytes that inlining saves.
fn measured(site: &Decision, saved: f32) -> Option<Sample> {
    if saved.abs() < INERTIA {
        return unchanged(site);
    }
    Some(Sample::new(
        site.features.as_ref()?,
        f32::from(u8::from(saved > 0.0)),
        saved.abs().min(MAX_WEIGHT),
    ))
}

fn label(
    workshop: &Workshop,
    module: &Module,
    setup: &Setup,
    base: &Measurement,
    flips: &[usize],
    sharing: &Sharing,
) -> Result<Vec<Call>> {
    let flipped: Vec<&Decision> = flips.iter().map(|&index| &base.decisions[index]).collect();
    let opposite = |site: &&Decision| Given::at(site, !site.decision);
    let setup = Setup { replay: flipped.iter().map(opposite).collect(), ..setup.clone() };
    let Some(trial) = workshop.lab.measure(module, &setup)? else { return Ok(Vec::new()) };
    let sample = |(site, growth): (&&Decision, Option<f32>)| {
        Call::of(
            &workshop.project_of(module).name,
            site,
            if site.decision { growth? } else { -growth? },
        )
    };
    let growth = attribution::growth(base, &trial, &flipped, sharing);
    Ok(flipped.iter().zip(growth).filter_map(sample).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn small_modules_leave_their_trials_to_large_ones() {
        let trials = |compiles| super::trials_per_module(&[0, 2, 50], compiles);
        assert_eq!([1, 4, 12, 999].map(trials), [0, 2, 10, 50]);
    }
}
