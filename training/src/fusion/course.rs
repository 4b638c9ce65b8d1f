//! Fits weights to subjects, hiding some of what is known at each visit.

use super::Subject;
use super::gradient::add_gradient;
use crate::fit::descent::{Decay, Parameters, descend, mean_gradient};
use auspex_policy::fusion::Design;
use auspex_policy::fusion::weights::{CODE, Matrix, STATE, Weights};
use auspex_policy::random::Random;
use ndarray::Array1;
use rayon::prelude::*;

const BATCH: usize = 16;
const SUBJECTS_PER_TASK: usize = 2;
/// The rate rises over this share of the steps, and falls to zero over all of them.
const WARM_UP: f32 = 0.03;
/// The vector view has no gradient, and must not decay either.
const DECAY: Decay = Decay::ToZeroUnlessIdle(0.1);
/// The share of the inputs from the graph and the vector, and of the facts, that a visit hides.
const VIEW_DROPOUT: f32 = 0.3;
const FACT_DROPOUT: f32 = 0.1;

/// A source of knowledge about the code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Graph,
    Vector,
    Facts,
}

impl View {
    pub const ALL: [View; 3] = [View::Graph, View::Vector, View::Facts];
}

#[derive(Clone)]
pub struct Course {
    pub(super) design: &'static Design,
    pub start: Weights,
    pub views: Vec<View>,
    pub(super) steps: usize,
    pub(super) rate: f32,
    pub random: Random,
}

impl Parameters for Weights {
    fn matrices(&mut self) -> Vec<&mut Matrix> {
        self.parts_mut().into()
    }

    fn keep_in_range(&mut self) {
        self.bound();
    }
}

impl Course {
    /// Where each input of the summary comes from.
    fn sources(&self) -> impl Iterator<Item = View> + use<> {
        let widths = View::ALL.into_iter().zip([2 * STATE, CODE, self.design.facts]);
        widths.flat_map(|(view, width)| std::iter::repeat_n(view, width))
    }

    /// Zeroes the starting weights that read `view`.
    pub fn forget(&mut self, view: View) {
        for (source, mut row) in self.sources().zip(self.start.summary.rows_mut()) {
            if source == view {
                row.fill(0.0);
            }
        }
    }

    /// Dropout. A few hundred subjects are easy to tell apart and learn by heart.
    fn gains(&self, random: &mut Random) -> Array1<f32> {
        let gain = |view| {
            let dropout = if view == View::Facts { FACT_DROPOUT } else { VIEW_DROPOUT };
            let is_kept = random.uniform() > dropout && self.views.contains(&view);
            f32::from(is_kept) / (1.0 - dropout)
        };
        self.sources().map(gain).collect()
    }

    pub fn fit(&self, subjects: &[impl Subject]) -> Weights {
        let gradient = |weights: &Weights, step: usize| {
            let task = |task: usize| {
                let random = &mut self.random.stream((step * BATCH + task) as u64);
                let mut slopes = Weights::zero(self.design);
                for _ in 0..SUBJECTS_PER_TASK {
                    let subject = &subjects[random.below(subjects.len())];
                    let (questions, gains) = (subject.questions(random), self.gains(random));
                    add_gradient(weights, &mut slopes, subject, &questions, &gains);
                }
                slopes
            };
            let tasks = (0..BATCH / SUBJECTS_PER_TASK).into_par_iter().map(task);
            mean_gradient(Weights::zero(self.design), tasks, BATCH)
        };
        let rate = |step: usize| {
            let progress = (step as f32 + 0.5) / self.steps as f32;
            self.rate * (progress / WARM_UP).min(1.0 - progress)
        };
        let mut own = self.clone();
        View::ALL.into_iter().filter(|it| !self.views.contains(it)).for_each(|it| own.forget(it));
        descend(&mut own.start, DECAY, (0..self.steps).map(rate), gradient);
        own.start
    }
}
