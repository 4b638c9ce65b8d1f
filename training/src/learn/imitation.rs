//! Imitation of the stock heuristic: the warm start of the other learners.

use super::workshop::{Learner, Workshop};
use crate::measure::Setup;
use crate::perceptron::{Perceptron, Sample, Scaler};
use anyhow::Result;
use auspex_policy::log::Decision;
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use rayon::prelude::*;

/// Short of certainty, so that a learner that explores from here still tries the other action.
const DOUBT: f32 = 0.03;
const EPOCHS: usize = 8;

#[derive(Default)]
pub struct Imitation(Vec<Sample>);

/// The sites of a sample of modules, each labelled with the stock decision.
pub fn survey(workshop: &Workshop, compiles: usize, random: &mut Random) -> Result<Vec<Sample>> {
    let setup = Setup::for_bytes().setting("AUSPEX_DECIDER", "stock").logged();
    let label = |site: Decision| {
        Some(Sample::new(&site.features?, if site.stock { 1.0 - DOUBT } else { DOUBT }, 1.0))
    };
    let observe = |module| {
        let measured = workshop.lab.measure(module, &setup)?.unwrap_or_default();
        Ok(measured.decisions.into_iter().filter_map(label).collect())
    };
    let samples: Vec<Vec<Sample>> =
        workshop.sample(compiles, random).into_par_iter().map(observe).collect::<Result<_>>()?;
    Ok(samples.concat())
}

pub fn warm_start(
    schema: &'static Schema,
    scaler: Scaler,
    survey: &[Sample],
    random: &mut Random,
) -> Perceptron {
    let mut student = Perceptron::random(schema, scaler, random);
    student.fit(survey, EPOCHS, random);
    student
}

impl Learner<'_> for Imitation {
    fn round(
        &mut self,
        workshop: &Workshop,
        student: &mut Perceptron,
        compiles: usize,
        random: &mut Random,
    ) -> Result<()> {
        self.0.extend(survey(workshop, compiles, random)?);
        student.fit(&self.0, EPOCHS, random);
        Ok(())
    }
}
