//! The questions that training asks about one form of one region.

use super::dataset::Case;
use crate::fusion::{Question, Subject};
use anyhow::Result;
use auspex_policy::fusion::views::Views;
use auspex_policy::numa::inputs::{self, DESIGN, PROFILE_GAIN, SPEEDUP};
use auspex_policy::numa::{Config, Profile};
use auspex_policy::random::Random;
use auspex_policy::timings::recording::Measures;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Each visit asks this many about the menu, and as many about any configuration with a time. The
/// many that are not on the menu average out the noise of those that are.
const QUESTIONS: usize = 12;
/// How many lessons a region gets that is alone in its program.
const COPIES: f64 = 16.0;
/// Larger errors count linearly.
const MAX_ERROR: f32 = 1.0;

#[derive(Clone)]
pub struct Lesson<'a> {
    form: Arc<(Views, Vec<f32>)>,
    menu: &'a [Config],
    profile: Profile,
    scores: Arc<[(Config, f32)]>,
    estimated_barriers: f64,
    probe_scores: Option<[f32; 2]>,
}

/// The speedups that the probes added for a model that had not seen the program: to its choice from
/// the code, and to that from one run.
pub type ProbeGains = [f64; 2];

impl<'a> Lesson<'a> {
    /// The regions of one program are near copies, so a program weighs as the root of their number.
    pub fn all(
        cases: &[(&Case, Option<ProbeGains>)],
        menu: &'a [Config],
    ) -> Result<Vec<Lesson<'a>>> {
        let mut sizes: BTreeMap<&str, f64> = BTreeMap::new();
        cases.iter().for_each(|(case, _)| *sizes.entry(&case.program).or_default() += 1.0);
        let mut lessons = Vec::new();
        for (case, probe_gains) in cases {
            let score = |speedup: f64| inputs::score(speedup) as f32;
            let scores: Arc<[_]> = case.speedups.iter().map(|(&it, &by)| (it, score(by))).collect();
            let mut own = Vec::new();
            for form in &case.forms {
                own.push(Lesson {
                    form: Arc::new((Views::of(&form.graph)?, inputs::facts(form)?)),
                    menu,
                    profile: case.profile.completed_by(form),
                    estimated_barriers: form.estimated_barriers(),
                    scores: scores.clone(),
                    probe_scores: probe_gains.map(|gains| gains.map(score)),
                });
            }
            let copies = (COPIES / sizes[case.program.as_str()].sqrt()).ceil() as usize;
            lessons.extend(own.iter().cycle().take(copies.max(own.len() / 2)).cloned());
        }
        Ok(lessons)
    }

    /// A kernel may refuse counters or footprints, and a published table has only times.
    fn draw_run(&self, random: &mut Random) -> Profile {
        let mut seen = self.profile.seen;
        match random.below(8) {
            0 => seen = Measures { barriers: Some(self.estimated_barriers), ..Measures::default() },
            1 | 2 => seen = Measures { barriers: seen.barriers, ..Measures::default() },
            3 => (seen.cache_misses, seen.footprint) = (None, None),
            4 | 5 => seen.cache_misses = None,
            6 => seen.remote_reads = None,
            _ => {}
        }
        Profile { seen, ..self.profile }
    }

    /// A few lack some of the probes, as on a machine without hyperthreads.
    fn draw_profile(&self, random: &mut Random) -> Option<Profile> {
        let mut profile = self.draw_run(random);
        match random.below(8) {
            0..=2 => profile = profile.without_probes(),
            3 => profile.speedups = profile.speedups.map(|it| it.filter(|_| random.below(3) > 0)),
            4 => {}
            _ => return None,
        }
        Some(profile)
    }

    fn question(
        &self,
        config: Config,
        profile: Option<Profile>,
        at: usize,
        answer: f32,
    ) -> Question {
        let mut targets = vec![None; DESIGN.outputs];
        targets[at] = Some(answer);
        Question { query: inputs::query(config, self.menu[0], profile.as_ref()), targets }
    }
}

impl Subject for Lesson<'_> {
    fn code(&self) -> (&Views, &[f32]) {
        (&self.form.0, &self.form.1)
    }

    fn questions(&self, random: &mut Random) -> Vec<Question> {
        let mut questions = Vec::new();
        for _ in 0..QUESTIONS {
            let listed = self.menu[random.below(self.menu.len())];
            let listed = self.scores.binary_search_by_key(&listed, |&(config, _)| config).ok();
            for index in listed.into_iter().chain([random.below(self.scores.len())]) {
                let (config, score) = self.scores[index];
                questions.push(self.question(config, self.draw_profile(random), SPEEDUP, score));
            }
        }
        if let Some([over_code, over_run]) = self.probe_scores {
            questions.push(self.question(self.menu[0], None, PROFILE_GAIN, over_code));
            for _ in 0..3 {
                let run = self.draw_run(random).without_probes();
                questions.push(self.question(self.menu[0], Some(run), PROFILE_GAIN, over_run));
            }
        }
        questions
    }

    fn errors(&self, scores: &[f32], targets: &[Option<f32>]) -> Vec<f32> {
        let error = |(score, target): (&f32, &Option<f32>)| {
            target.map_or(0.0, |target| (score - target).clamp(-MAX_ERROR, MAX_ERROR))
        };
        scores.iter().zip(targets).map(error).collect()
    }
}
