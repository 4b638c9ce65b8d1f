//! Learns a project's own best inlining by heart. An autotuner improves on the starting model in
//! each module, and the model is fitted to repeat every decision of the result.

use super::autotuner::{Autotuner, CHECKS};
use super::logged;
use super::workshop::{Learner, Workshop};
use crate::perceptron::{self, Example, Perceptron};
use anyhow::Result;
use auspex_policy::log::Decision;
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use auspex_policy::search::attribution::Sharing;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::Path;

const TRIALS_PER_STEP: usize = 8;
/// What a decision is worth beside the bytes that were measured for it.
const BASE_WEIGHT: f32 = 2.0;
const MAX_WEIGHT: f32 = 60.0;
/// A score this far on the right side survives the rounding of the weights, and is left alone.
const MARGIN: f32 = 1.0;

#[derive(Default)]
pub struct Specialist<'a> {
    /// A search's decisions, which make up the first round.
    logged: Vec<Decision>,
    /// Those of each project's modules.
    tuners: Vec<Vec<Autotuner<'a>>>,
    merges: bool,
}

/// What to decide for all calls with the same features.
struct Answer {
    inputs: Box<[i16]>,
    /// Above zero to inline.
    weight: f32,
}

impl Example for Answer {
    fn inputs(&self) -> &[i16] {
        &self.inputs
    }

    fn errors(&self, scores: &[f32]) -> Vec<f32> {
        let shortfall = MARGIN - scores[0] * self.weight.signum();
        vec![-self.weight * shortfall.clamp(0.0, 1.0)]
    }
}

/// Each decision comes with the bytes at stake, if they are known.
pub fn teach<'a>(
    student: &mut Perceptron,
    sites: impl Iterator<Item = (&'a Decision, Option<f32>)>,
    random: &mut Random,
) {
    let mut votes: BTreeMap<Box<[i16]>, f32> = BTreeMap::new();
    for (site, stake) in sites {
        let Some(features) = &site.features else { continue };
        let weight = BASE_WEIGHT + stake.unwrap_or_default();
        *votes.entry(perceptron::inputs(features)).or_default() +=
            if site.decision { weight } else { -weight };
    }
    let answer = |(inputs, weight): (_, f32)| Answer {
        inputs,
        weight: weight.clamp(-MAX_WEIGHT, MAX_WEIGHT),
    };
    student.memorise(&Vec::from_iter(votes.into_iter().map(answer)), random);
}

impl<'a> Learner<'a> for Specialist<'a> {
    fn study(&mut self, folder: &Path, schema: &Schema) -> Result<()> {
        self.logged =
            logged::read(folder, schema, |site: &Decision| site.saved.is_some())?.concat();
        Ok(())
    }

    fn round(
        &mut self,
        workshop: &Workshop<'a>,
        student: &mut Perceptron,
        compiles: usize,
        random: &mut Random,
    ) -> Result<()> {
        let logged = std::mem::take(&mut self.logged);
        if !logged.is_empty() {
            let stake = |site: &Decision| site.saved.map(|saved| saved.abs() as f32);
            teach(student, logged.iter().map(|site| (site, stake(site))), random);
            return Ok(());
        }
        let end = workshop.lab.spent() + compiles;
        if self.tuners.is_empty() {
            self.start(workshop, student, compiles)?;
        }
        while self.step(workshop, end.saturating_sub(workshop.lab.spent()), random)? {}
        let sites =
            self.tuners.iter().flatten().flat_map(|tuner| {
                tuner.best.decisions.iter().map(|site| (site, tuner.stake(site)))
            });
        teach(student, sites, random);
        Ok(())
    }
}

impl<'a> Specialist<'a> {
    pub fn with_merging() -> Self {
        Specialist { merges: true, ..Self::default() }
    }

    fn start(
        &mut self,
        workshop: &Workshop<'a>,
        model: &Perceptron,
        compiles: usize,
    ) -> Result<()> {
        let setup = match self.merges {
            true => workshop.setup().model(model.schema, model.to_onnx()),
            false => workshop.setup_of(model),
        };
        let (setup, mut room) = (setup.logged(), compiles);
        for project in &workshop.projects {
            let modules = Vec::from_iter(workshop.usable(project).take(room));
            room -= modules.len();
            let tuners = modules.into_par_iter().map(|it| Autotuner::new(workshop.lab, it, &setup));
            self.tuners.push(tuners.filter_map(Result::transpose).collect::<Result<_>>()?);
        }
        Ok(())
    }

    /// One step in as many modules as `compiles` allows. Whether any had something to try.
    fn step(&mut self, workshop: &Workshop, compiles: usize, random: &mut Random) -> Result<bool> {
        let bests =
            |project: &Vec<Autotuner>| Vec::from_iter(project.iter().map(|it| it.best.clone()));
        let bests = Vec::from_iter(self.tuners.iter().map(bests));
        let sharing = Vec::from_iter(bests.iter().map(Sharing::of));
        let mut tuners = Vec::new();
        for (project, sharing) in self.tuners.iter_mut().zip(&sharing) {
            tuners.extend(project.iter_mut().map(|tuner| (tuner, sharing)));
        }
        random.shuffle(&mut tuners);

        let (mut jobs, mut room) = (Vec::new(), compiles);
        for (tuner, sharing) in tuners {
            let trials =
                tuner.next_trials(TRIALS_PER_STEP.min(room.saturating_sub(CHECKS)), random);
            if !trials.is_empty() {
                room -= trials.len() + CHECKS;
                jobs.push((tuner, trials, sharing));
            }
        }
        let run = jobs.into_par_iter().with_max_len(1);
        run.try_for_each(|(tuner, trials, sharing)| tuner.step(workshop.lab, &trials, sharing))?;
        Ok(room < compiles)
    }
}
